import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TOKEN_HEADER } from '../../src/ui/data/actions.ts';
import {
  button,
  chain,
  expectFollowed,
  expectPreviewed,
  expectRows,
  expectTables,
  openDialog,
  openWithActions,
  signIn,
  storedRuns,
  TOKEN,
  waitingFor,
} from './actions-support.ts';
import { expectText, open, PAGES, section } from './support.ts';

const BROKEN = { 'transforms/sales/second.sql': 'select nope from first' };

async function expectUntouched(shop) {
  expect(await storedRuns(shop)).toEqual([]);
  expect(existsSync(join(shop.root, 'warehouse.duckdb'))).toBe(false);
}

/** The dialog says what the command says. */
async function expectRefusalOf(shop, command: string, dialog) {
  const { stderr } = await shop.cli(command);
  const [, message, help] = /error: (.*)\n\s*(?:help: )?(.*)/.exec(stderr.replaceAll('`', ''));
  await expectText(dialog.getByRole('alert')).toContain(message);
  await expectText(dialog.getByRole('alert')).toContain(help);
}

test.each(['ui', 'docs'])('%s alone has no buttons, and keeps the commands', async (kind) => {
  const shop = chain(BROKEN);
  await shop.cli('run');
  const url = await PAGES[kind](shop);
  const page = await open(url);
  for (const [view, command] of [
    ['#/runs/1', 'etlcraft retry 1'],
    ['#/transforms/sales.second', 'etlcraft run -s sales.second'],
    ['#/groups/sales', 'etlcraft run -s group:sales'],
  ]) {
    await page.goto(url + view);
    await expectText(page.getByRole('main')).toContain(command);
    expect(await page.locator('button.action').count()).toBe(0);
  }
});

test('a tab that outlives --actions is refused, and loses its buttons', async () => {
  const shop = chain();
  const { page, port, running } = await openWithActions(shop, '#/groups/misc');
  const dialog = await openDialog(page, 'Run');
  await expectPreviewed(dialog).toEqual(['misc.other']);
  running.signal('SIGTERM');
  await running.done;
  await expectText(page.locator('.banner')).toContain(`etlcraft ui --port ${port} --actions`);
  await shop.spawn(`ui --port ${port}`).printed(/Serving/);
  await expect.poll(() => page.locator('main button.action').count()).toBe(0);
  await button(dialog, 'Run').click({ force: true });
  await expectText(dialog.getByRole('alert')).toContain('--actions');
  await expectUntouched(shop);
});

test('without the token, or with a wrong one, nothing is shown or started', async () => {
  const shop = chain();
  const { page } = await openWithActions(shop, '#/groups/misc');
  const dialog = page.getByRole('dialog');
  await button(page, 'Run').first().click();
  await signIn(dialog, '');
  expect(await dialog.locator('input:invalid').count()).toBe(1);
  await signIn(dialog, 'not-the-token');
  await expectText(dialog.getByRole('alert')).toContain('token');
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain('not-the-token');

  await signIn(dialog);
  await expectPreviewed(dialog).toEqual(['misc.other']);
  // As a proxy that drops the header would.
  await page.route('**/actions/start', (route) => {
    const { [TOKEN_HEADER]: _, ...headers } = route.request().headers();
    return route.continue({ headers });
  });
  await button(dialog, 'Run').click();
  await dialog.getByLabel('Token').waitFor();
  await expectText(dialog.getByRole('alert')).toContain('token');
  await expectUntouched(shop);
});

test('a protected target needs its name', async () => {
  const shop = chain({}, { protected: true });
  const { page } = await openWithActions(shop, '#/groups/misc');
  const dialog = await openDialog(page, 'Run');
  await dialog.getByLabel('The target dev is protected').fill('prod');
  await button(dialog, 'Run').click();
  await expectText(dialog.getByRole('alert')).toContain('not the name of the target');
  await expectUntouched(shop);

  await dialog.getByLabel('The target dev is protected').fill('dev');
  await button(dialog, 'Run').click();
  await expectFollowed(dialog, 1, 'success');
  await expectTables(shop).toEqual(['other']);
});

test('a project that does not compile runs nothing until it is mended', async () => {
  const shop = chain();
  const { page } = await openWithActions(shop, '#/groups/misc');
  await button(page, 'Run').first().waitFor();
  shop.write({ 'transforms/misc/extra.sql': 'select {{ nope }}' });
  const dialog = await openDialog(page, 'Run');
  await expectText(dialog.getByRole('alert')).toContain('the project does not compile: 1 error');
  await button(dialog, 'Run').click({ force: true });
  await expectUntouched(shop);

  shop.write({ 'transforms/misc/extra.sql': 'select 1 as n' });
  await expectPreviewed(dialog).toEqual(['misc.extra', 'misc.other']);
});

test('a backfill that would append is refused until that is accepted', async () => {
  const shop = chain({
    'transforms/misc/other.sql': `select '{{ run_date }}' as day`,
    'transforms/misc/other.yml': { materialize: 'incremental' },
  });
  const { page } = await openWithActions(shop, '#/transforms/misc.other');
  const dialog = await openDialog(page, 'Backfill');
  await dialog.getByLabel('First date').fill('2026-01-01');
  await dialog.getByLabel('Last date').fill('2026-01-02');
  await expectRefusalOf(shop, 'backfill -s other --from 2026-01-01 --to 2026-01-02', dialog);
  await button(dialog, 'Backfill').click({ force: true });
  await expectUntouched(shop);

  await dialog.getByLabel('Accept transforms that append').check();
  await button(dialog, 'Backfill').click();
  await expectFollowed(dialog, 2, 'success');
  await expectRows(shop, 'from other order by day').toEqual([['2026-01-01'], ['2026-01-02']]);
});

test('there is nothing to retry in a run that someone has mended meanwhile', async () => {
  const shop = chain(BROKEN);
  await shop.cli('run');
  shop.write({ 'transforms/sales/second.sql': 'select n from first' });
  const { page } = await openWithActions(shop, '#/runs/1');
  const dialog = await openDialog(page, 'Retry');
  await expectPreviewed(dialog).toEqual(['sales.second', 'sales.third']);
  await shop.cli('retry 1');
  await button(dialog, 'Retry').click();
  await expectText(dialog.getByRole('alert')).toContain('nothing to retry in run 1');
  expect(await storedRuns(shop)).toMatchObject([{ status: 'success', revision: 2 }]);
});

test('a run that has ended meanwhile is not cancelled', async () => {
  const shop = chain({ 'transforms/misc/slow.yml': waitingFor('go') });
  const running = shop.spawn('run -s slow');
  const { page } = await openWithActions(shop, '#/runs/1');
  const dialog = await openDialog(page, 'Cancel run');
  await expectPreviewed(dialog).toEqual(['misc.slow']);
  shop.write({ go: '' });
  await running.done;
  await button(dialog, 'Cancel run').click();
  await expectRefusalOf(shop, 'cancel 1', dialog);
  expect(await storedRuns(shop)).toMatchObject([{ status: 'success' }]);
});

test("another site's page starts nothing, even with the token and a true request", async () => {
  const shop = chain();
  const { page, url } = await openWithActions(shop, '#/groups/misc');
  await page.route('**/actions/start', (route) => route.abort(), { times: 1 });
  const dialog = await openDialog(page, 'Run');
  const [held] = await Promise.all([page.waitForRequest('**/actions/start'), button(dialog, 'Run').click()]);

  const site = createServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end());
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void site.close());
  // Both servers are on loopback, so that is all that this page may ask for.
  const other = await open('http://127.0.0.1:', `${site.address().port}/`);
  const sent = { url: `${url}actions/start`, body: held.postData(), header: TOKEN_HEADER, token: TOKEN };
  const outcomes = await other.evaluate(async ({ url, body, header, token }) => {
    const headers = { 'content-type': 'application/json', [header]: token };
    const post = (mode) => fetch(url, { method: 'POST', mode, headers, body });
    const settled = await Promise.allSettled([post('cors'), post('no-cors')]);
    return settled.map(({ status }) => status);
  }, sent);
  expect(outcomes).toEqual(['rejected', 'rejected']);
  await expectUntouched(shop);

  await button(dialog, 'Run').click();
  await expectFollowed(dialog, 1, 'success');
});

test('a copied command keeps the variables, but for a secret, and a dropped request is asked again', async () => {
  const shop = chain();
  shop.env.FEED_PASSWORD = 'open-sesame';
  const vars = ['--var', 'region=north east', 'api_key=hunter22', 'feed=open-sesame'];
  const { page, url } = await openWithActions(shop, '#/runs', { options: vars });
  await page.route('**/data/group?*', (route) => route.abort(), { times: 1 });
  await page.goto(`${url}#/groups/misc`);
  await expectText(page.getByRole('main')).toContain('This could not be loaded');
  await expectText(section(page, 'Run it').locator('code')).toBe(
    `etlcraft run -s group:misc --var 'region=north east' --var "api_key=\${VAR_API_KEY:?}" --var "feed=\${VAR_FEED:?}"`,
  );
});
