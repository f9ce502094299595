import { expect, test } from 'vitest';
import { copyOf, project } from '../support/project.ts';
import { drawn, expectText, node, open, PAGES } from './support.ts';

/** Each group is a chain, whose first transform reads the first of the group before, in a circle. */
function ringOfGroups(groups: number, size: number) {
  const files = {};
  for (let group = 0; group < groups; group++) {
    files[`transforms/g${group}/t${group}_0.sql`] = 'select * from raw.events';
    files[`transforms/g${group}/t${group}_1.sql`] = `select * from t${(group + 1) % groups}_0`;
    for (let step = 2; step < size; step++) {
      files[`transforms/g${group}/t${group}_${step}.sql`] = `select * from t${group}_${step - 1}`;
    }
  }
  return project(files);
}

function overlaps(page) {
  return page.locator('a.node:not(.open > *), .source-table').evaluateAll((shapes) => {
    const boxes = shapes.map((shape) => shape.getBoundingClientRect());
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return boxes.filter((box, index) => boxes.slice(0, index).some((other) => meet(box, other))).length;
  });
}

test('tells links, gates and source tables apart', async () => {
  const page = await open(await PAGES.docs(copyOf()));
  await node(page, 'run_1st.orders: not run').waitFor();
  const count = (selector) => page.getByRole('application').locator(selector).count();
  expect(await count('.line.link')).toBe(6);
  expect(await count('.line.unfollowed')).toBe(1);
  expect(await count('.line.gate')).toBe(1);
  expect(await count('.source-table')).toBe(5);
  expect(await overlaps(page)).toBe(0);
  await page.getByLabel('Source tables').uncheck();
  await expect.poll(() => count('.source-table')).toBe(0);
});

test('a focus shows what the selector would select', async () => {
  const shop = copyOf();
  const page = await open(await PAGES.docs(shop), '#/transforms/orders');
  for (const [focus, selector] of Object.entries({
    Upstream: '+orders',
    Downstream: 'orders+',
    Both: '+orders+',
  })) {
    const selected = (await shop.cli(`ls -s ${selector}`)).stdout.trim().split('\n');
    await page.getByRole('link', { name: focus }).click();
    await expect.poll(() => drawn(page)).toEqual(selected.sort());
    expect(page.url()).toContain(`?focus=${focus.toLowerCase()}`);
  }
});

test('the pointer pans and zooms, and a drag is no click', async () => {
  const page = await open(await PAGES.docs(copyOf()));
  const box = () => node(page, 'run_1st.orders: not run').boundingBox();
  const before = await box();
  await page.mouse.move(before.x + 10, before.y + 10);
  await page.mouse.down();
  await page.mouse.move(before.x + 110, before.y + 60, { steps: 4 });
  await page.mouse.up();
  await expect.poll(async () => (await box()).x).toBeCloseTo(before.x + 100, 0);
  expect(page.url()).not.toContain('orders');
  await page.mouse.wheel(0, -300);
  await expect.poll(async () => (await box()).width).toBeGreaterThan(before.width * 1.2);
});

test('the keyboard searches, pans, zooms, selects and collapses', async () => {
  const page = await open(await PAGES.docs(copyOf()));
  const { keyboard } = page;
  const box = () => node(page, 'run_1st.orders: not run').boundingBox();
  const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);
  async function tabTo(locator) {
    for (let presses = 0; presses < 40 && !(await isFocused(locator)); presses++) await keyboard.press('Tab');
    expect(await isFocused(locator)).toBe(true);
  }
  const start = await box();

  await keyboard.press('/');
  await keyboard.type('raw_items');
  await expect
    .poll(() => page.getByRole('option').allTextContents())
    .toEqual([
      'reports.price_bands reads main.raw_items',
      'run_1st.catalog_items reads main.raw_items',
      'main.raw_items columns of the seed',
    ]);
  await keyboard.press('ArrowDown');
  await keyboard.press('Enter');
  await expectText(page.locator('h1')).toBe('catalog_items');
  await expect.poll(() => isFocused(node(page, 'run_1st.catalog_items: not run'))).toBe(true);

  await keyboard.press('ArrowLeft');
  await expect.poll(async () => (await box()).x).toBeGreaterThan(start.x);
  await keyboard.press('+');
  await expect.poll(async () => (await box()).width).toBeGreaterThan(start.width);
  await keyboard.press('0');
  await expect.poll(box).toEqual(start);

  await page.getByRole('application').focus();
  await tabTo(page.getByRole('button', { name: 'Collapse weekly' }));
  await keyboard.press('Enter');
  await expect.poll(() => drawn(page)).not.toContain('weekly.weekly_summary');
  await tabTo(node(page, 'run_1st.orders: not run'));
  await keyboard.press('Enter');
  await expectText(page.locator('h1')).toBe('orders');
});

test('2,000 transforms open on groups that expand', async () => {
  const page = await open(await PAGES.ui(ringOfGroups(4, 500)));
  await expect.poll(() => node(page, /^group g\d: 500 not run/).count()).toBe(4);
  expect(await drawn(page)).toEqual([]);
  await page.getByRole('button', { name: 'Expand g1' }).click();
  await expect.poll(async () => (await drawn(page)).length).toBe(500);
  expect(await overlaps(page)).toBe(0);

  await page.getByRole('combobox').fill('t3_499');
  await page.keyboard.press('Enter');
  const found = await node(page, 'g3.t3_499: not run').boundingBox();
  const canvas = await page.getByRole('application').boundingBox();
  expect(found.x).toBeGreaterThan(canvas.x);
  expect(found.x + found.width).toBeLessThan(canvas.x + canvas.width);

  await page.getByRole('button', { name: 'Expand all' }).click();
  await expect.poll(() => page.locator('a.node[data-key^="transform:"]').count()).toBe(2000);
  expect(await overlaps(page)).toBe(0);
});

test('search leads with an exact table, says that there is more, and fits a phone', async () => {
  const files = { 'transforms/z/loader.sql': 'create table sales as select 1 as id' };
  for (let n = 1; n <= 30; n++) files[`transforms/a/sales_${n}.sql`] = 'select 1 as id';
  const page = await open(await PAGES.docs(project(files)), '', { viewport: { width: 390, height: 800 } });
  const options = () => page.getByRole('option').allTextContents();
  await page.getByRole('combobox').fill('sales');
  await page.getByRole('button', { name: '12 of 31 matches' }).click();
  await expect.poll(options).toHaveLength(24);
  expect((await options()).slice(0, 3)).toEqual(['z.loader writes main.sales', 'a.sales_1 ', 'a.sales_2 ']);
  const list = await page.getByRole('listbox').boundingBox();
  expect(list.x).toBeGreaterThanOrEqual(0);
  expect(list.x + list.width).toBeLessThanOrEqual(390);
  for (let presses = 0; presses < 30; presses++) await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await expectText(page.locator('h1')).toBe('sales_30');
});

test('transforms that read the same table stand in natural order', async () => {
  const files = { 'transforms/g/hub.sql': 'select 1 as id' };
  for (const name of ['t1', 't2', 't10']) files[`transforms/g/${name}.sql`] = 'select * from hub';
  const page = await open(await PAGES.docs(project(files)));
  const top = async (name) => (await node(page, `g.${name}: not run`).boundingBox()).y;
  expect(await top('t1')).toBeLessThan(await top('t2'));
  expect(await top('t2')).toBeLessThan(await top('t10'));
});

test('the URL holds the open groups, which go in natural order', async () => {
  const page = await open(await PAGES.docs(ringOfGroups(11, 6)));
  const openGroups = () => page.locator('.group.open .name').allTextContents();
  await page.getByRole('button', { name: 'Expand g1', exact: true }).press('Enter');
  await page.getByLabel('Source tables').uncheck();
  await page.getByRole('combobox').fill('t10_3');
  await page.keyboard.press('Enter');
  await page.getByRole('combobox').fill('t2_3');
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: 'Close' }).click();
  await page.reload();
  await expect.poll(openGroups).toEqual(['g1', 'g2', 'g10']);
  expect(await page.locator('.source-table').count()).toBe(0);
  expect(await page.locator('.panel').textContent()).toMatch(/g2.*g10/s);

  await page.goBack();
  await page.getByRole('button', { name: 'Collapse all' }).click();
  await page.reload();
  await expectText(page.locator('h1')).toBe('t2_3');
  expect(await openGroups()).toEqual([]);
});

test('a focus lasts through a group and a link in the panel, and so does the keyboard', async () => {
  const page = await open(await PAGES.docs(ringOfGroups(3, 4)), '#/transforms/t0_3?focus=upstream');
  const upstream = ['g0.t0_1', 'g0.t0_2', 'g0.t0_3', 'g1.t1_0'];
  await node(page, /^group g1/).click();
  await expectText(page.locator('h1')).toBe('g1');
  expect(await drawn(page)).toEqual(upstream);

  await page.goBack();
  await page.locator('.panel').getByRole('link', { name: 'g0.t0_2' }).first().press('Enter');
  await expectText(page.locator('h1')).toBe('t0_2');
  expect(await drawn(page)).toEqual(['g0.t0_1', 'g0.t0_2', 'g1.t1_0']);
  expect(await page.locator('.panel:focus').count()).toBe(1);
});

test('44 transforms open readable, and a saved file moves nothing', async () => {
  const ring = ringOfGroups(4, 11);
  const page = await open(await PAGES.ui(ring));
  const camera = () => page.locator('.canvas > svg > g').getAttribute('transform');
  expect((await node(page, 'g0.t0_0: not run').boundingBox()).height).toBeGreaterThan(30);
  const start = await camera();
  await page.getByRole('button', { name: 'Zoom in' }).click();
  await page.getByRole('application').press('ArrowRight');
  const moved = await camera();
  expect(moved).not.toBe(start);
  ring.write({ 'transforms/g0/added.sql': 'select * from t0_5' });
  await node(page, 'g0.added: not run').waitFor({ state: 'attached' });
  expect(await camera()).toBe(moved);
});

test('long names keep the part where they differ, and a node shows that a test warns', async () => {
  const long = (part) => `transforms/crm/stg_salesforce_opportunity_${part}_history_daily_snapshot`;
  const crm = project({
    [`${long('line_item')}.sql`]: 'select null::int as id',
    [`${long('line_item')}.yml`]: 'tests:\n  - not_null: [id]\n    severity: warn\n',
    [`${long('contact')}.sql`]: 'select 1 as id',
  });
  await crm.cli('run');
  const page = await open(await PAGES.docs(crm));
  await expectText(node(page, /line_item.*: success, a test warns$/).locator('.name')).toContain('line_item');
  await expectText(node(page, /contact.*: success$/).locator('.name')).toContain('contact');
  expect(await page.locator('.node-badge').allTextContents()).toEqual(['test warns']);
  await page.getByRole('button', { name: 'Collapse crm' }).click();
  await node(page, 'group crm: 2 succeeded, tests warn in 1').waitFor();
});
