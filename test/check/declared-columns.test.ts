import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { serve } from '../ui/support.ts';
import { committed, found } from './support.ts';

const YAML = 'transforms/a/orders.yml';
const ORDERS = { 'transforms/a/orders.sql': 'select 1 as id, cast(2 as decimal(10, 2)) as amount' };
const TWO_TABLES = {
  'transforms/a/orders.sql': 'create table x as select 1 as id; create table y as select 2 as id',
};

function described(target = {}) {
  const columns = { id: 'integer', price: { type: 'double', description: "It's net." } };
  return project({
    'etlcraft.yml': {
      name: 'test',
      sources: { 'raw.sales': { columns } },
      targets: { dev: { warehouse: { type: 'duckdb' }, ...target } },
    },
    'transforms/a/orders.sql': 'select id, price as amount, price * 2 as twice from raw.sales',
    [YAML]: { description: 'Orders.', columns: { id: { description: 'The key.', type: 'int' } } },
    'transforms/a/report.sql': 'select *, amount as quiet from orders',
    'transforms/a/report.yml': { columns: { quiet: { description: '' } } },
  });
}

async function inWarehouse(shop, sql: string) {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const instance = await DuckDBInstance.create(`${shop.root}/warehouse.duckdb`);
  const connection = await instance.connect();
  const rows = await (await connection.run(sql)).getRows();
  connection.closeSync();
  instance.closeSync();
  return rows.map((row) => row.join(' '));
}

test.each([
  ['  id: { type: "int) from x; --" }', ORDERS, 'is not an SQL type'],
  ['  id: { type: "int, 1" }', ORDERS, 'is not an SQL type'],
  ['  id: { tests: [not_nul] }', ORDERS, 'must be one of `unique`, `not_null`'],
  ['  id: { tests: [{ severity: warn }] }', ORDERS, 'a test has exactly one of'],
  ['  id: integer', ORDERS, 'must be a mapping'],
  ['  other.id: {}', ORDERS, 'does not write main.other'],
  ['  { id: {}, orders.ID: {} }', ORDERS, 'listed twice'],
  ['  id: {}', TWO_TABLES, 'writes 2 tables, so the column must name one'],
])('refuses %s', async (line, files, message) => {
  const { diagnostics } = await project({ ...files, [YAML]: `columns:\n${line}` }).json('compile');
  expect(diagnostics).toMatchObject([{ file: YAML, line: 2, message: expect.stringContaining(message) }]);
});

test("a column's tests are data tests of its table", async () => {
  const columns = {
    'x.id': { tests: ['unique', { accepted_values: [1] }] },
    'main.y.id': { tests: [{ accepted_values: [1] }] },
  };
  const { status, stdout, stderr } = await project({ ...TWO_TABLES, [YAML]: { columns } }).cli('run');
  expect(status).toBe(1);
  expect(stdout + stderr).toMatch(/accepted_values\(id\)/);
  expect(stdout + stderr).not.toMatch(/unique\(id\)/);
});

test('check finds a missing column and another type, and takes synonyms', async () => {
  const yaml = 'columns:\n  ID: { type: int4 }\n  amont: {}\n  amount: { type: "numeric(12,2)" }';
  const shop = project({ ...ORDERS, [YAML]: yaml });
  const result = await shop.json('check');
  expect(found(result)).toEqual([`unknown-column ${YAML}:3`, `type-mismatch ${YAML}:4`]);
  expect(result.diagnostics[0]).toMatchObject({ severity: 'error', help: 'Did you mean `amount`?' });
  shop.write({ [YAML]: 'columns:\n  amount: { type: "numeric(10,2)" }' });
  expect(found(await shop.json('check'))).toEqual([]);
});

test.each([
  ['postgres', 'error'],
  ['snowflake', 'warning'],
])(
  'on %s, a column is missing only if no source can have it',
  async (dialect, severity) => {
    const yaml = 'columns:\n  id: { type: int }\n  extra: {}';
    const { diagnostics } = await project({
      'etlcraft.yml': { name: 'test', dialect, sources: { 'raw.sales': { columns: { id: 'integer' } } } },
      'transforms/a/everything.sql': 'select * from raw.sales',
      'transforms/a/everything.yml': yaml,
      'transforms/a/orders.sql': 'select id from raw.sales',
      [YAML]: yaml,
    }).json('check');
    expect(diagnostics).toMatchObject([{ code: 'unknown-column', severity, file: YAML, line: 3 }]);
  },
  60_000,
);

test('descriptions become comments, inherited ones too, in an environment as in the target', async () => {
  const shop = described({ comments: true });
  await inWarehouse(shop, 'create schema raw; create table raw.sales (id integer, price double)');
  for (const [command, schema] of [
    ['run', 'main'],
    ['run -e mine', 'main__mine'],
  ]) {
    expect(await shop.cli(command)).toMatchObject({ status: 0 });
    const comments = `select table_name, column_name, comment from duckdb_columns() where schema_name = '${schema}' and comment is not null
      union all select table_name, '-', comment from duckdb_tables() where schema_name = '${schema}' and comment is not null order by all`;
    expect(await inWarehouse(shop, comments)).toEqual([
      'orders - Orders.',
      "orders amount It's net.",
      'orders id The key.',
      "report amount It's net.",
      'report id The key.',
    ]);
  }
  expect((await shop.json('sources')).sources['raw.sales'].columns).toEqual({
    id: 'integer',
    price: { type: 'double', description: "It's net." },
  });
  shop.write({ [YAML]: 'columns:\n  id: { type: bigint }' });
  const { status, stdout, stderr } = await shop.cli('run -e mine');
  expect(status).toBe(1);
  expect(stdout + stderr).toContain('main.orders.id is INTEGER, and is declared as bigint');
  expect(stdout + stderr).toContain(`${YAML}:2`);
});

test('its own comments do not keep an empty table from being built whole', async () => {
  const shop = project({
    'etlcraft.yml': { name: 'test', targets: { dev: { warehouse: { type: 'duckdb' }, comments: true } } },
    'transforms/a/orders.sql': `{{#if is_incremental}}insert into orders select id from raw where id > (select max(id) from orders)
      {{else}}create or replace table orders as select id from raw{{/if}}`,
    [YAML]: { description: 'Orders.' },
  });
  await inWarehouse(shop, 'create table raw (id integer)');
  await shop.cli('run');
  await inWarehouse(shop, 'insert into raw values (1)');
  await shop.cli('run');
  expect(await inWarehouse(shop, 'select id from orders')).toEqual(['1']);
});

test("a unit test's values reach the manifest as they were typed", async () => {
  const row = '{ a: 007, b: 1.10, c: 2026-01-02, d: 12345678901234567890, e: 5, f: null, g: [1e3] }';
  const shop = project({ ...ORDERS, [YAML]: `unit_tests:\n  - name: x\n    expect:\n      - ${row}` });
  await shop.cli('compile');
  const [test] = JSON.parse(shop.read('.etlcraft/manifest.json')).transforms['a.orders'].unit_tests;
  const values = {
    a: '007',
    b: '1.10',
    c: '2026-01-02',
    d: '12345678901234567890',
    e: 5,
    f: null,
    g: ['1e3'],
  };
  expect(test.expect).toMatchObject([{ table: 'main.orders', rows: [{ values, place: { line: 4 } }] }]);
});

test('the page gets columns with their types, and says where a description is from', async () => {
  const { data } = await serve(described());
  await expect.poll(async () => (await data('analysis')).state, { timeout: 30_000 }).toBe('done');
  const { tables } = await data('columns');
  const names = tables.flatMap((table) => table.columns.map(({ name }) => `${table.name}.${name}`));
  const { columns } = tables.find(({ name }) => name === 'main.report');
  expect(
    columns.map(({ name, type, description, from }) => ({ name, type, description, from: names[from] })),
  ).toEqual([
    { name: 'id', type: 'INTEGER', description: 'The key.', from: 'main.orders.id' },
    { name: 'amount', type: 'DOUBLE', description: "It's net.", from: 'raw.sales.price' },
    { name: 'twice', type: 'DOUBLE' },
    { name: 'quiet', type: 'DOUBLE', description: '' },
  ]);
});

test.each([false, true])('with comments: %s, only what changes a run is modified', async (comments) => {
  const shop = committed(described({ comments }));
  const isModified = async (yaml) => {
    shop.write({ 'transforms/a/report.yml': { columns: { quiet: { description: '' } }, ...yaml } });
    return (await shop.cli('ls -s state:modified --state main')).stdout.includes('report');
  };
  expect(await isModified({ unit_tests: [{ name: 'empty', expect: [] }] })).toBe(false);
  expect(await isModified({ columns: { quiet: { description: 'New.' } } })).toBe(comments);
  expect(await isModified({ columns: { quiet: { description: '', type: 'double' } } })).toBe(true);
});
