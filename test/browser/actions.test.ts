import { expect, test } from 'vitest';
import { targetState } from '../support/environment.ts';
import { pipeline } from '../support/pipeline.ts';
import {
  button,
  chain,
  closeDialog,
  expectFollowed,
  expectPreviewed,
  expectRows,
  expectTables,
  openDialog,
  openWithActions,
  storedRuns,
  TOKEN,
  waitingFor,
} from './actions-support.ts';
import { expectText, node, open, section } from './support.ts';

test('runs a transform alone, with its downstream and with its upstream, and a group', async () => {
  const shop = chain();
  const { page } = await openWithActions(shop, '#/transforms/sales.first');
  const asked: string[] = [];
  page.on('request', (request) => asked.push(request.url()));
  async function run(name: string, id: number, ids: string[]) {
    const dialog = await openDialog(page.getByRole('group', { name: 'Actions' }), name);
    await expectPreviewed(dialog).toEqual(ids);
    await expectText(dialog).toContain('On the target dev');
    expect(await storedRuns(shop)).toHaveLength(id - 1);
    await button(dialog, 'Run').click();
    await expectFollowed(dialog, id, 'success');
    const { transforms } = await shop.json(`history --run ${id}`);
    expect(transforms.map((transform) => transform.id)).toEqual(ids);
    await closeDialog(dialog);
  }

  await run('Run', 1, ['sales.first']);
  await expectTables(shop).toEqual(['first']);
  await run('Run with downstream', 2, ['sales.first', 'sales.second', 'sales.third']);
  await expectRows(shop, 'from third').toEqual([[3]]);

  shop.write({ 'transforms/sales/first.sql': 'select 10 as n' });
  await node(page, 'sales.second: success').click();
  await page.getByRole('heading', { name: 'second' }).waitFor();
  await run('Run with upstream', 3, ['sales.first', 'sales.second']);
  await expectRows(shop, 'from second, third').toEqual([[11, 3]]);

  await page.getByRole('complementary').getByRole('link', { name: 'sales', exact: true }).click();
  await page.getByRole('heading', { name: 'sales' }).waitFor();
  await page.reload();
  await button(page, 'Run').click();
  expect(await page.getByLabel('Token').count()).toBe(0);
  await closeDialog(page.getByRole('dialog'));
  await run('Run', 4, ['sales.first', 'sales.second', 'sales.third']);
  await expectRows(shop, 'from third').toEqual([[12]]);

  expect(JSON.stringify(await shop.json('history --run 4'))).toContain('Ada');
  const kept = await page.evaluate(() => [location.href, document.cookie, JSON.stringify(localStorage)]);
  expect([...asked, ...kept].join()).not.toContain(TOKEN);
});

test('a run takes its options, and the variables of the server', async () => {
  const shop = chain({
    'transforms/misc/other.sql': `select '{{ run_date }}' as day, '{{ vars.region }}' as region`,
    'transforms/misc/log.sql': 'select 1 as n',
    'transforms/misc/log.yml': { materialize: 'incremental' },
    'transforms/misc/spare.sql': 'select 1 as n',
  });
  for (const _ of [1, 2]) await shop.cli('run -s log --var region=none');
  const { page } = await openWithActions(shop, '#/groups/misc', { options: ['--var', 'region=emea'] });
  const dialog = await openDialog(page, 'Run');
  await dialog.getByLabel('Run date').fill('2026-01-05');
  await dialog.getByLabel('--full-refresh').check();
  await dialog.getByText('Leave some out').click();
  await dialog.getByLabel('misc.spare').check();
  await expectPreviewed(dialog).toEqual(['misc.log', 'misc.other']);
  await button(dialog, 'Run').click();
  await expectFollowed(dialog, 3, 'success');
  await expectRows(shop, 'from other, log').toEqual([['2026-01-05', 'emea', 1]]);
  await expectTables(shop).toEqual(['log', 'other']);
});

test('on call: from the link of a failed run to its cause, a mended file, a retry and green', async () => {
  const shop = chain({ 'transforms/sales/second.sql': 'select m + 1 as n from first' });
  await shop.cli('run');
  const { page } = await openWithActions(shop, '#/runs/1');
  await expectText(section(page, 'Errors')).toMatch(/"m" not found.*transforms\/sales\/second\.sql:1/s);

  const inVain = await openDialog(page, 'Retry');
  await expectPreviewed(inVain).toEqual(['sales.second', 'sales.third']);
  await button(inVain, 'Retry').click();
  await expectFollowed(inVain, 1, 'failed');
  await expectText(inVain).toContain('"m" not found');
  await inVain.getByRole('link', { name: 'sales.second' }).click();

  shop.write({ 'transforms/sales/second.sql': 'select n + 1 as n from first' });
  await expectText(section(page, 'SQL')).toContain('select n + 1');
  await expectText(section(page, 'Why')).toContain('etlcraft retry 1');
  const dialog = await openDialog(section(page, 'Why'), 'Retry');
  await button(dialog, 'Retry').click();
  await expectFollowed(dialog, 1, 'success');
  await expectRows(shop, 'from third').toEqual([[3]]);
  expect(await storedRuns(shop)).toMatchObject([{ run: 1, status: 'success', revision: 2 }]);
  expect((await shop.cli('status')).status).toBe(0);
  await dialog.getByRole('link', { name: 'Open run 1' }).click();
  await expectText(page.getByRole('main')).toContain('4 succeeded');
  expect(await dialog.count()).toBe(0);
});

test('a remedy keeps its options, and a retry repeats what is chosen', async () => {
  const shop = chain({ 'transforms/misc/_group.yml': { depends_on: [{ group: 'sales', type: 'success' }] } });
  await shop.cli('run -s other --gates enforce');
  const { page, url } = await openWithActions(shop, '#/transforms/misc.other');
  const ungated = await openDialog(page.locator('.offer', { hasText: 'retry 1 --gates off' }), 'Retry');
  await button(ungated, 'Retry').click();
  await expectFollowed(ungated, 1, 'success');
  await expectTables(shop).toEqual(['other']);

  shop.write({ 'transforms/sales/third.sql': 'select nope from second' });
  await shop.cli('run -s group:sales');
  shop.write({ 'transforms/sales/first.sql': 'select 7 as n' });
  await page.goto(`${url}#/runs/2`);
  await page.getByRole('heading', { name: 'Run 2' }).waitFor();
  const dialog = await openDialog(page, 'Retry');
  await dialog.getByText('Choose what to repeat').click();
  await dialog.getByLabel('sales.first').check();
  await expectPreviewed(dialog).toEqual(['sales.first']);
  await button(dialog, 'Retry').click();
  await expectText(dialog).toContain('Reopened run 2');
  await expect.poll(() => storedRuns(shop)).toMatchObject([{ status: 'failed' }, { status: 'success' }]);
  await expectRows(shop, 'from first, second').toEqual([[7, 2]]);
});

test('pauses a transform and a group, and resumes them', async () => {
  const shop = chain();
  const { page, url } = await openWithActions(shop, '#/transforms/sales.third');
  const notes = async (name: string) => (await shop.json(`why ${name}`)).notes.join();
  async function stepIn(scope, name: string, ids: string[]) {
    const dialog = await openDialog(scope, name);
    await expectPreviewed(dialog).toEqual(ids);
    await dialog.getByLabel('Reason').fill('<b>late</b> feed');
    await button(dialog, name).click();
    await expectText(dialog).toContain(`${name}d`);
    await closeDialog(dialog);
  }

  await stepIn(page, 'Pause', ['sales.third']);
  expect(await notes('third')).toMatch(/is paused since .*<b>late<\/b> feed/);
  await stepIn(section(page, 'Why'), 'Resume', ['sales.third']);
  expect(await notes('third')).not.toContain('paused');

  await page.goto(`${url}#/groups/sales`);
  await page.getByRole('heading', { name: 'sales' }).waitFor();
  await stepIn(page, 'Pause', ['sales.first', 'sales.second', 'sales.third']);
  expect(await notes('first')).toContain('group sales is paused');
  await stepIn(page.getByRole('group', { name: 'Actions' }), 'Resume', [
    'sales.first',
    'sales.second',
    'sales.third',
  ]);
  expect(await notes('first')).not.toContain('paused');
});

test('follows every run of a backfill, also from another tab', async () => {
  const shop = chain({
    'transforms/daily/gate.yml': waitingFor('go-$ETLCRAFT_RUN_DATE'),
    'transforms/daily/days.sql': `select '{{ run_date }}' as day`,
    'transforms/daily/days.yml': { materialize: 'incremental', unique_key: ['day'] },
    'go-2026-01-01': '',
  });
  const { page, url } = await openWithActions(shop, '#/groups/daily');
  const dialog = await openDialog(page, 'Backfill');
  await dialog.getByLabel('First date').fill('2026-01-01');
  await dialog.getByLabel('Last date').fill('2026-01-03');
  await expectText(dialog.locator('.preview[aria-busy=false]')).toContain('2026-01-012026-01-022026-01-03');
  await button(dialog, 'Backfill').click();
  await expectFollowed(dialog, 2, 'running');
  await expectText(section(dialog, 'Earlier runs')).toMatch(/^run 1for .*2026-01-01.*success$/);
  await page.close();

  const other = await open(url);
  await expectText(other.getByRole('status')).toContain('Ada started has reached 2 of 3 runs');
  await button(other, 'Follow').click();
  shop.write({ 'go-2026-01-02': '', 'go-2026-01-03': '' });
  await expectFollowed(other.getByRole('dialog'), 3, 'success');
  await expectText(other.getByRole('dialog')).toContain('Ended after 3 of 3 runs');
  await expectRows(shop, 'from days order by day').toEqual([['2026-01-01'], ['2026-01-02'], ['2026-01-03']]);
});

test('a backfill that stops says how to go on, without a secret variable', async () => {
  const shop = chain({ 'transforms/misc/other.sql': `select error('no rows') as n` });
  const options = ['--var', 'api_key=hunter22'];
  const { page, ask } = await openWithActions(shop, '#/transforms/misc.other', { options });
  const dialog = await openDialog(page, 'Backfill');
  await dialog.getByLabel('Step').fill('6h');
  await dialog.getByLabel('From').fill('2026-01-01T00:00');
  await dialog.getByLabel('Up to').fill('2026-01-02T00:00');
  await button(dialog, 'Backfill').click();
  await expectText(dialog).toMatch(/Ended after 1 of 4 runs.*retry 1.*06:00.*api_key=\*\*\*/);
  await expectText(section(dialog, 'Progress')).toContain('for 2026-01-01 00:00 to 06:00');
  expect((await ask('/data/actions')).body).not.toContain('hunter22');
  expect(await storedRuns(shop)).toMatchObject([{ kind: 'backfill', status: 'failed' }]);
});

test('the dates that a run passed over are backfilled as its command would', async () => {
  const shop = await pipeline({
    groups: { nightly: { schedule: { at: '04:00' } }, late: {}, misc: {} },
    transforms: {
      'nightly.orders': {},
      'nightly.today': { sql: `select '{{ run_date }}' as day` },
      'late.own': { schedule: { at: '04:00' } },
      'misc.totals': { from: ['orders'] },
      'misc.other': {},
    },
  });
  await shop.tick('00:00');
  await shop.tick('2026-01-07 04:00');
  const { page } = await openWithActions(shop, '#/runs/1');
  await expectText(page.getByRole('main')).toContain('--from 2026-01-05 --to 2026-01-06');
  const dialog = await openDialog(page, 'Backfill');
  await expectPreviewed(dialog).toEqual(['late.own', 'nightly.orders', 'misc.totals']);
  await button(dialog, 'Backfill').click();
  await expectText(dialog).toContain('Ended after 2 of 2 runs');
  expect((await storedRuns(shop)).slice(0, 2)).toMatchObject([
    { kind: 'backfill', run_date: '2026-01-06', status: 'success' },
    { kind: 'backfill', run_date: '2026-01-05', status: 'success' },
  ]);
});

test('a double click starts one run, which goes on when the tab closes', async () => {
  const shop = chain({ 'transforms/misc/slow.yml': waitingFor('go') });
  const { page } = await openWithActions(shop, '#/groups/misc');
  const dialog = await openDialog(page, 'Run');
  await button(dialog, 'Run').dblclick();
  await expectFollowed(dialog, 1, 'running');
  await page.close();
  shop.write({ go: '' });
  await expect.poll(() => storedRuns(shop)).toMatchObject([{ run: 1, status: 'success' }]);
  await expectTables(shop).toEqual(['other']);
});

test('a run is followed although the answer to its start was lost', async () => {
  const shop = chain();
  const { page } = await openWithActions(shop, '#/groups/misc');
  const loseAnswer = async (route) => {
    await route.fetch();
    await route.abort();
  };
  await page.route('**/actions/start', loseAnswer, { times: 1 });
  const dialog = await openDialog(page, 'Run');
  await button(dialog, 'Run').click();
  await expectFollowed(dialog, 1, 'success');
  expect(await storedRuns(shop)).toHaveLength(1);
});

test('cancels a run that a command started', async () => {
  const shop = chain({ 'transforms/misc/slow.yml': waitingFor('go') });
  const running = shop.spawn('run -s slow');
  const { page } = await openWithActions(shop, '#/runs/1');
  const dialog = await openDialog(page, 'Cancel run');
  await expectPreviewed(dialog).toEqual(['misc.slow']);
  await dialog.getByLabel('Reason').fill('wrong day');
  await button(dialog, 'Cancel run').click();
  await expectFollowed(dialog, 1, 'cancelled');
  await running.done;
  const stored = await shop.json('history --run 1');
  expect(stored.status).toBe('cancelled');
  expect(JSON.stringify(stored)).toMatch(/Ada.*wrong day/);
});

test('with -e, acts on the environment alone, and does not ask for the protected target', async () => {
  const shop = chain({}, { protected: true });
  await shop.cli('run --yes');
  const before = await targetState(shop);
  shop.write({ 'transforms/sales/second.sql': 'select n + 40 as n from first' });
  const { page } = await openWithActions(shop, '#/transforms/sales.second', { options: ['-e', 'ada'] });
  const dialog = await openDialog(page, 'Run with downstream');
  await expectText(dialog).toContain('In the environment ada of the target dev');
  await button(dialog, 'Run').click();
  await expectFollowed(dialog, 1, 'success');
  await expectRows(shop, 'from main__ada.third').toEqual([[42]]);
  expect(await targetState(shop)).toEqual(before);
  expect(await storedRuns(shop)).toHaveLength(1);
});

test('the dialog works by keyboard alone, and fits 390 px', async () => {
  const name = `a_${'very_'.repeat(9)}long_name`;
  const shop = chain({ [`transforms/misc/${name}.sql`]: 'select 1 as n' });
  const viewport = { width: 390, height: 700 };
  const { page } = await openWithActions(shop, `#/transforms/misc.${name}`, { viewport });
  const dialog = page.getByRole('dialog', { name: `Run misc.${name}`, exact: true });
  const focused = () => page.evaluate(() => document.activeElement.textContent);
  await button(page, 'Run').first().press('Enter');
  await dialog.waitFor();
  await page.keyboard.press('Escape');
  await dialog.waitFor({ state: 'detached' });
  expect(await focused()).toBe('Run');

  await page.keyboard.press('Enter');
  await dialog.waitFor();
  await page.keyboard.type('Ada / on call');
  await page.keyboard.press('Tab');
  await page.keyboard.type(`${TOKEN}\n`);
  await expectPreviewed(dialog).toEqual([`misc.${name}`]);
  const overflows = (root) =>
    [root, ...root.querySelectorAll('*')].some((each) => each.getBoundingClientRect().right > innerWidth);
  expect(await dialog.evaluate(overflows)).toBe(false);
  expect(await storedRuns(shop)).toEqual([]);
  while ((await focused()) !== 'Run') await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expectFollowed(dialog, 1, 'success');
  expect(await dialog.locator(':focus').count()).toBe(1);
  await expectTables(shop).toEqual([`${name}`]);
});
