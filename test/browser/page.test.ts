import { describe, expect, test } from 'vitest';
import { copyOf, project } from '../support/project.ts';
import { brokenShop } from '../ui/support.ts';
import { expectText, node, open, PAGES, section } from './support.ts';

const MARKUP =
  '</script><script>window.ran = 1</script><!-- <img src=x onerror="window.ran = 1"> <b>&amp;</b>';

describe.each(Object.entries(PAGES))('%s', (_, urlOf) => {
  test('from a skipped order_shipping, two clicks reach the error in catalog_items', async () => {
    const page = await open(await urlOf(await brokenShop()));
    await node(page, 'run_next.order_shipping: skipped').click();
    await section(page, 'Why').getByRole('link', { name: 'run_1st.catalog_items' }).click();

    await expectText(page.locator('h1')).toBe('catalog_items');
    await expectText(section(page, 'Why')).toContain('Referenced column "prise" not found');
    await expectText(section(page, 'Why')).toContain('etlcraft retry 2');
    await expectText(page.locator('.faulty')).toBe('select item_sk, item, prise\n');
  });

  test('descriptions, names, SQL and errors that hold markup show as text', async () => {
    const sql = `select error('${MARKUP}')`;
    const shop = project({
      'etlcraft.yml': { name: '<u>shop' },
      'transforms/a.sql': sql,
      'transforms/a.yml': { description: MARKUP, name: '<i>a #?%', group: '<s>g' },
    });
    await shop.cli('run');
    const page = await open(await urlOf(shop));
    await node(page, '<s>g.<i>a #?%: failed').click();

    await expectText(page.locator('.description')).toBe(MARKUP);
    await expectText(page.locator('h1')).toBe('<i>a #?%');
    await expectText(section(page, 'SQL')).toContain(sql);
    await expectText(section(page, 'Run it')).toContain(
      String.raw`etlcraft run -s '"\u003cs>g.\u003ci>a #?%"'`,
    );
    expect(await page.locator('#app :is(script, img, b, i, s, u)').count()).toBe(0);
    await section(page, 'Why').getByRole('link', { name: 'run 1' }).click();
    await expectText(section(page, 'Errors')).toContain(MARKUP);
    expect(await page.locator('#app :is(script, img, b, i, s, u)').count()).toBe(0);
    expect(await page.evaluate('window.ran')).toBeUndefined();
  });

  test('each view has a URL, and Back returns to the one before', async () => {
    const url = await urlOf(await brokenShop());
    const page = await open(url, '#/runs/2');
    await expectText(page.locator('h1')).toBe('Run 2');
    for (const [view, heading] of [
      ['#/graph', 'shop'],
      ['#/groups/weekly', 'weekly'],
      ['#/transforms/orders', 'orders'],
      ['#/transforms/gone', 'gone is not in the project'],
      ['#/timetable', 'Timetable'],
      ['#/nowhere', 'There is no such view'],
      ['#/runs', 'Runs'],
    ]) {
      await page.goto(url + view);
      await page.reload();
      await expectText(page.locator('h1').first()).toBe(heading);
    }
    await page.getByRole('link', { name: 'run 1' }).click();
    await expect.poll(() => page.title()).toBe('run 1 · shop');
    await page.goBack();
    await expectText(page.locator('h1')).toBe('Runs');
  });

  test('with no runs, it says what to do', async () => {
    const page = await open(await urlOf(copyOf()));
    await expectText(section(page, 'No runs yet')).toContain('etlcraft run');
    await node(page, 'run_1st.orders: not run').waitFor();
    await page.getByRole('link', { name: 'Runs' }).click();
    await expectText(page.getByRole('main')).toMatch(/^No runs yet.*etlcraft scheduler/);
  });

  test('a project that does not compile shows where, and how to mend it', async () => {
    const shop = copyOf().write({ 'transforms/run_1st/orders.yml': 'retrys: 2\n' });
    const page = await open(await urlOf(shop));
    await expectText(page.locator('h1')).toBe('The project does not compile');
    await expectText(page.getByRole('listitem')).toMatch(
      /transforms\/run_1st\/orders\.yml:1:1.*retrys.*retries/,
    );
  });
});

test('a transform shows its tables, schedule, tests and recent runs', async () => {
  const page = await open(await PAGES.ui(await brokenShop()), '#/transforms/run_next.order_shipping');
  const details = expectText(section(page, 'Details'));
  await details.toMatch(/with its upstreams.*Next run\w{3} \d{4}-\d\d-\d\d (09|12):00/);
  await details.toMatch(
    /Readstransforms\.customers.*Writestransforms\.order_shipping.*Testsunique.*not_null/,
  );
  await expectText(section(page, 'Recent runs')).toMatch(/run 2skippedrun 1success[\d.]+m?s6$/);
});

test('a tick shows what it runs and holds, and copies the command that runs it', async () => {
  const shop = copyOf();
  const permissions = ['clipboard-read', 'clipboard-write'];
  const page = await open(await PAGES.ui(shop), '#/timetable?from=2099-01-05', { permissions });
  await page.getByRole('link', { name: 'holds 2' }).nth(1).click();
  await expectText(page.getByRole('complementary').locator('h1')).toBe('Tue 2099-01-06 04:00');
  await expectText(section(page, 'Runs 4 transforms')).toContain('run_1st.orders');
  await expectText(section(page, 'Holds 2 transforms')).toMatch(
    /until 09:00, for run_next\.customers.*order_shipping/,
  );

  await page.getByRole('button', { name: 'Copy' }).click();
  await page.getByRole('button', { name: 'Copied' }).waitFor();
  const [, ...words] = (await page.evaluate('navigator.clipboard.readText()')).split(' ');
  expect((await shop.cli(words)).stdout).toContain('4 succeeded, 2 held');
});

test('a run shows the decisions of its gates', async () => {
  const shop = await brokenShop();
  await shop.cli('run --at 2026-01-10T10:00');
  const page = await open(await PAGES.ui(shop), '#/runs/3');
  await expectText(section(page, 'Gates')).toMatch(
    /group weekly.*group run_next.*not satisfied.*run 2, failed/,
  );
});

test('the Gantt chart shows waiting apart from executing', async () => {
  const shop = project({ 'transforms/a.sql': 'select 1', 'transforms/b.sql': 'select * from a' });
  let now = Date.parse('2026-01-05T04:00:00Z');
  shop.clock = { ...shop.clock, now: () => now };
  const onStep = (step, id) => {
    if (step === 'executed') now += id === 'default.a' ? 3000 : 1000;
  };
  await shop.start('run', { onStep }).done;
  const page = await open(await PAGES.ui(shop), '#/runs/1');
  const row = page.getByRole('row', { name: 'default.b' });
  await expect.poll(() => row.getByRole('cell').allTextContents()).toEqual(['', '3s', '1s', '1']);
  const waiting = await row.getByTitle('waiting: 3s').boundingBox();
  const executing = await row.getByTitle('success: 1s').boundingBox();
  expect(waiting.width / executing.width).toBeCloseTo(3, 1);
  expect(executing.x).toBeCloseTo(waiting.x + waiting.width, 0);
});

test('follows the light or dark setting', async () => {
  const page = await open(await PAGES.docs(copyOf()), '', { colorScheme: 'light' });
  const brightness = async () => {
    const colour = await page.evaluate('getComputedStyle(document.body).backgroundColor');
    return Math.max(...colour.match(/\d+/g));
  };
  expect(await brightness()).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await brightness()).toBeLessThan(50);
});

test("shows a command's line and its output, as text", async () => {
  const shop = copyOf().write({
    'transforms/ingest/fetch_rates.yml': { command: 'echo "<b>503</b>"; exit 1' },
  });
  await shop.cli('run -s fetch_rates');
  const page = await open(await PAGES.docs(shop), '#/transforms/fetch_rates');
  await expectText(section(page, 'Command')).toContain('echo "<b>503</b>"; exit 1');
  await expectText(section(page, 'Why')).toContain('<b>503</b>');
});
