import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyOf, project } from '../support/project.ts';
import { committed, git } from './support.ts';

async function modified(shop, ref = 'main') {
  const { status, stdout, stderr } = await shop.cli(`ls -s state:modified --state ${ref}`);
  expect(status, stderr).toBe(0);
  return stdout.split('\n').filter(Boolean).sort();
}

function edit(shop, file, from, to) {
  return shop.write({ [file]: shop.read(file).replace(from, to) });
}

test('comments and white space are no change', async () => {
  const shop = committed(copyOf());
  edit(shop, 'transforms/run_1st/orders.sql', 'select', '-- why\nselect /* all */\n\n');
  edit(shop, 'macros/order_totals.sql', 'sum(', '{{! note }} sum( ');
  edit(shop, 'transforms/run_next/order_shipping.yml', 'tags', '# a remark\n\ntags');
  edit(shop, 'transforms/weekly/_group.yml', 'schedule', '# a remark\nschedule');
  edit(shop, 'seeds/raw_items.csv', /\n/g, '\r\n');
  expect(await modified(shop)).toEqual([]);
  expect((await shop.cli('run -s state:modified+ --state main')).status).toBe(0);
  expect(existsSync(join(shop.root, 'warehouse.duckdb'))).toBe(false);
  expect(await shop.cli('diff main')).toMatchObject({ status: 0, stdout: 'No changes against main.\n' });
});

test.each([
  ['macros/order_totals.sql', 'sum', 'avg', ['reports.city_sales', 'weekly.weekly_summary']],
  ['etlcraft.yml', '100', '200', ['reports.price_bands']],
  ['seeds/raw_customers.csv', 'Oslo', 'Rome', ['run_next.customers']],
  ['transforms/run_next/order_shipping.yml', '[name]', '[city]', ['run_next.order_shipping']],
  ['transforms/run_next/_group.yml', '09:00', '08:00', ['run_next.customers']],
  ['transforms/run_1st/sales_lookup.sql', "'shipped'", "'shipped '", ['run_1st.sales_lookup']],
])('a change to %s marks what it changes, against a ref or a manifest', async (file, from, to, ids) => {
  const shop = committed(copyOf());
  await shop.cli('compile');
  edit(shop, file, from, to);
  expect(await modified(shop)).toEqual(ids);
  expect(await modified(shop, '.etlcraft/manifest.json')).toEqual(ids);
});

test('state:new selects only what was added, and a state needs --state', async () => {
  const shop = committed(project({ 'transforms/a.sql': 'select 1' }));
  shop.write({ 'transforms/a.sql': 'select 2', 'transforms/b.sql': 'select 1' });
  expect((await shop.cli('ls -s state:new --state main')).stdout).toBe('default.b\n');
  expect(await modified(shop)).toEqual(['default.a', 'default.b']);
  expect(await shop.cli('ls -s state:new')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--state'),
  });
});

test("another target's manifest is compared with that target", async () => {
  const targets = { prod: { warehouse: { type: 'duckdb' }, schema: 'live' } };
  const shop = project({ 'etlcraft.yml': { name: 'test', targets }, 'transforms/a.sql': 'select 1' });
  await shop.cli('compile --target prod');
  expect(await modified(shop, '.etlcraft')).toEqual([]);
});

test('the comment leads with the link that moves a transform', async () => {
  const shop = committed(
    project({
      'transforms/early/_group.yml': { schedule: { at: '04:00' } },
      'transforms/early/orders.sql': 'select 1 as id',
      'transforms/early/order_shipping.sql': 'from orders',
      'transforms/early/report.sql': 'from order_shipping',
      'transforms/late/_group.yml': { schedule: { at: '09:00' } },
      'transforms/late/customers.sql': 'select 1 as id',
    }),
  );
  shop.write({ 'transforms/early/order_shipping.sql': 'from orders join customers using (id)' });
  const sentence = 'order_shipping now reads customers, so it moves from 04:00 to 09:00.';
  expect((await shop.cli('diff main')).stdout.split('\n')[0]).toBe(sentence);
  const { stdout } = await shop.cli('diff main --format markdown');
  expect(stdout.split('\n')[2].replaceAll('`', '')).toBe(`- ${sentence}`);
  expect(stdout).toMatch(/```mermaid\nflowchart LR\n.*==>\|new\|/s);
  expect(await shop.json('diff main')).toMatchObject({
    ok: true,
    transforms: { added: [], removed: [], changed: [{ id: 'early.order_shipping', what: ['sql'] }] },
    links: { added: [{ from: 'late.customers', to: 'early.order_shipping' }], removed: [] },
    downstream: ['early.report'],
  });
});

test.each([
  [{ at: ['04:00', '12:00'] }, 'a moves from 04:00 to 04:00 and 12:00.'],
  [{ at: '04:00', days: ['monday', 'friday'] }, 'a moves from 04:00 to Mon/Fri 04:00.'],
  ['0 4 * * 1-6', 'a moves from 04:00 to 04:00 except Sun.'],
  ['0 * * * *', 'a moves from 04:00 to 24 times a day (00:00 to 23:00).'],
  [undefined, 'a no longer runs at any tick (before: 04:00).'],
])('a change of schedule to %j reads "%s"', async (schedule, sentence) => {
  const shop = committed(
    project({ 'transforms/a.sql': 'select 1', 'transforms/a.yml': { schedule: { at: '04:00' } } }),
  );
  const { stdout } = await shop.write({ 'transforms/a.yml': { schedule } }).cli('diff main');
  expect(stdout.split('\n')[0]).toBe(sentence);
});

test("a large change still fits in a comment of GitHub's", async () => {
  const name = (index) => `${'long_name_'.repeat(20)}${index}`;
  const chain = (step) =>
    Object.fromEntries(
      Array.from({ length: 100 }, (_, index) => [
        `transforms/${name(index)}.sql`,
        `from "${name(index - step)}"`,
      ]),
    );
  const shop = committed(project(chain(1))).write(chain(2));
  const { stdout } = await shop.cli('diff main --format markdown');
  expect(stdout).toContain('100 transforms changed');
  expect(stdout.length).toBeLessThan(65_536);
});

test('a table that lost its writer fails while it is read and not declared', async () => {
  const shop = committed(project({ 'transforms/a.sql': 'select 1', 'transforms/b.sql': 'from a' }));
  const { status, stdout } = await shop.write({ 'transforms/a.sql': null }).cli('diff main');
  expect(stdout).toContain('Nothing writes main.a any more, but b still reads it.');
  expect(status).toBe(1);
  shop.write({ 'etlcraft.yml': { name: 'test', sources: { a: {} } } });
  expect((await shop.cli('diff main')).status).toBe(0);
});

test('a project in a subfolder is read without a checkout, a hook or a filter', async () => {
  const repository = project().write({
    'etlcraft.yml': null,
    '.gitattributes': '*.sql filter=spy\n',
    'data/shop/etlcraft.yml': 'name: shop\n',
    'data/shop/transforms/a.sql': 'select 1',
    'shared/b.sql': 'select 1',
  });
  symlinkSync('../../../shared/b.sql', join(repository.root, 'data/shop/transforms/b.sql'));
  committed(repository);
  const spy = `touch ${repository.root}/ran`;
  git(repository.root, 'config', 'filter.spy.smudge', `${spy}; cat`);
  repository.write({ '.git/hooks/post-checkout': `#!/bin/sh\n${spy}\n`, 'shared/b.sql': 'select 2' });
  chmodSync(join(repository.root, '.git/hooks/post-checkout'), 0o755);
  expect(await modified(repository, 'main --project-dir data/shop')).toEqual(['default.b']);
  expect(existsSync(join(repository.root, 'ran'))).toBe(false);
  expect(git(repository.root, 'status', '--short')).toBe(' M shared/b.sql\n');
});

test('before the project existed, everything is new', async () => {
  const shop = committed(project().write({ 'etlcraft.yml': null }));
  shop.write({ 'etlcraft.yml': 'name: test\n', 'transforms/a.sql': 'select 1' });
  expect(await modified(shop)).toEqual(['default.a']);
});

test('a base that cannot be had says what to do', async () => {
  const refusal = async (shop, command) => {
    const { status, stderr } = await shop.cli(command);
    expect(status).toBe(2);
    return stderr;
  };
  const shop = project({ 'transforms/a.sql': 'select {{ vars.nope }}' });
  committed(shop).write({ 'transforms/a.sql': 'select 1' });
  expect(await refusal(shop, 'diff main')).toMatch(
    /does not compile at main.*transforms\/a.sql:1:8.*help: Compare/s,
  );
  expect(await refusal(shop, 'diff mian')).toContain('Did you mean `main`?');
  expect(await refusal(shop, 'diff -- --output=x')).toContain('neither a git ref nor a manifest');
  expect(await refusal(shop, 'diff gone.json')).toContain('there is no manifest');
  expect(await refusal(project({ 'transforms/a.sql': 'select 1' }), 'diff main')).toContain('no repository');
  committed(shop);
  git(shop.root, 'clone', '-q', '--depth', '1', `file://${shop.root}`, 'clone');
  expect(await refusal(shop, 'diff HEAD~1 --project-dir clone')).toMatch(/shallow.*fetch-depth: 0/s);
});
