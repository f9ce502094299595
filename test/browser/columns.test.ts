import { describe, expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { expectText, node, open, PAGES, section } from './support.ts';

const LONG_TEST =
  'select id from orders\nwhere amount < 0 and id not in (select id from orders where amount = -12345)';
const WIDE = Array.from({ length: 40 }, (_, index) => `${index} as measure_${index}`).join(', ');

function shop() {
  const columns = { id: 'integer', price: { type: 'double', description: 'Net of <b>tax</b>.' } };
  return project({
    'etlcraft.yml': { name: 'shop', sources: { 'raw.sales': { columns } } },
    'seeds/cities.csv': 'city,people\nOslo,7\n',
    'transforms/orders.sql': "select id, price as amount, 'new' as status from raw.sales",
    'transforms/orders.yml': {
      tests: [{ sql: LONG_TEST }, { accepted_values: { column: 'status', values: ['new', 'paid'] } }],
    },
    'transforms/report.sql': `select sum(amount) as total, ${WIDE} from orders`,
    'transforms/large.sql': 'select id from orders where amount > 9',
    'transforms/export.yml': { command: 'true', reads: ['orders'] },
    'transforms/previous.sql': 'select * from raw.archive',
    'transforms/previous.yml': { ignore_reads: ['raw.archive'] },
  });
}

describe.each(Object.entries(PAGES))('%s', (_, urlOf) => {
  test('columns are listed, found and filtered, and lead to their lineage', async () => {
    const url = await urlOf(shop());
    const page = await open(url, '#/transforms/orders');
    await expectText(section(page, 'Columns')).toContain(
      'amount DOUBLENet of <b>tax</b>. (from raw.sales.price)',
    );
    await expectText(section(page, 'Details')).toContain(`${LONG_TEST}accepted_values(status) "new", "paid"`);

    await section(page, 'Columns').getByRole('link', { name: 'amount' }).click();
    expect(page.url()).toBe(`${url}#/lineage/main.orders?column=amount`);
    await page.reload();
    for (const name of ['raw.sales.price', 'default.large: only uses it', 'unknown: default.export'])
      await node(page, name).waitFor();
    await expectText(section(page, 'Cannot be followed through')).toContain('the columns of a command');
    await node(page, 'main.report.total').click();
    await expectText(section(page, 'Comes from')).toBe('Comes frommain.orders.amountraw.sales.price');

    const ofTable = section(page, 'Columns of its table');
    await ofTable.getByLabel('Filter columns').fill('measure_39');
    await expectText(ofTable).toMatch(/1 of 41 columnsmeasure_39 INTEGER$/);

    const search = page.getByRole('combobox', { name: 'Search' });
    await search.fill('net of');
    await expect.poll(() => page.getByRole('option').count()).toBe(2);
    await search.fill('cities.people');
    await search.press('Enter');
    await expectText(page.locator('h1')).toBe('people');

    await page.getByRole('link', { name: 'Columns', exact: true }).click();
    await page.getByLabel('Filter columns').pressSequentially('sales double');
    await page.reload();
    await expectText(page.locator('tbody')).toBe('raw.salespriceDOUBLENet of <b>tax</b>. ');

    await page.goto(`${url}#/transforms/previous`);
    await expectText(section(page, 'Details')).toContain('Readsraw.archive ignore_reads');
    await expectText(section(page, 'SQL')).toContain('Unchecked: it needs what check cannot see');
  });
});

test('SQL that compiles and does not bind is reported with a caret, until it is mended', async () => {
  const typo = project({ 'transforms/a.sql': 'selct a form t' });
  const page = await open(await PAGES.ui(typo), '#/diagnostics');
  await expectText(page.locator('h1')).toBe('The project compiles, but its SQL has errors');
  await expectText(page.locator('.excerpt')).toMatch(/1 \| selct a form t\n +\| +\^$/);
  await page.getByRole('link', { name: 'Diagnostics (1)' }).waitFor();

  typo.write({ 'transforms/a.sql': 'select a from t' });
  await expectText(page.locator('h1')).toBe('The project compiles; some of its SQL is unchecked');
  await expectText(page.locator('.coverage')).toContain('default.a: sources gives no columns for main.t');
});
