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
    .toEqual(['reports.price_bands reads main.raw_items', 'run_1st.catalog_items reads main.raw_items']);
  await keyboard.press('ArrowDown');
  await keyboard.press('Enter');
  await expectText(page.locator('h1')).toBe('catalog_items');

  await tabTo(page.getByRole('application'));
  await keyboard.press('ArrowLeft');
  await expect.poll(async () => (await box()).x).toBeGreaterThan(start.x);
  await keyboard.press('+');
  await expect.poll(async () => (await box()).width).toBeGreaterThan(start.width);
  await keyboard.press('0');
  await expect.poll(box).toEqual(start);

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
});
