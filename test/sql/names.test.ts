import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  nameParts,
  quoteColumn,
  quoteIdentifier,
  quoteLiteral,
  quoteTable,
  tableName,
  tableNamed,
} from '../../src/sql/index.ts';
import { DIALECTS, namingOf, read, tablesOf } from './support.ts';

const OPTIONS = { seed: 20_260_105, numRuns: 200 };
const awkward = fc.string({ unit: fc.constantFrom(...'aZé1 \'"`\\-$;/*\n{'), minLength: 1 });

test.each([
  ['duckdb', 'Orders', 'main.orders'],
  ['duckdb', 'Warehouse."T".select', 't.select'],
  ['duckdb', 't."a.b"', 't."a.b"'],
  ['postgres', 'T."Orders"', 't."Orders"'],
  ['snowflake', '"T"."orders"', 't."orders"'],
  ['bigquery', '`my-proj.t.Orders`', '"my-proj".t.Orders'],
  ['bigquery', '"my-proj".t.Orders', '"my-proj".t.Orders'],
  ['duckdb', '', undefined],
  ['duckdb', 't.', undefined],
  ['duckdb', 't.""', undefined],
  ['duckdb', 'a; drop table b', undefined],
] as const)('in %s, %j is the table %j', (dialect, typed, printed) => {
  expect(tableName(typed, namingOf(dialect))).toBe(printed);
});

test.each([
  ['duckdb', 'My-File.v2', 'T', 't."my-file.v2"'],
  ['duckdb', 'a', 'lake.t', 'lake.t.a'],
  ['postgres', 'Orders', '"T"', '"T".orders'],
  ['snowflake', '01 orders', 't', 't."01 ORDERS"'],
] as const)('in %s, the file %j in the schema %j writes %j', (dialect, stem, schema, printed) => {
  expect(tableNamed(stem, schema, namingOf(dialect))).toBe(printed);
});

test('parts are given as the engine stores them', () => {
  expect(nameParts('t."a.""b"', 'duckdb')).toEqual(['t', 'a."b']);
  expect(nameParts('t."b"', 'snowflake')).toEqual(['T', 'b']);
});

test.each([
  ['postgres', 'Order', '"order"'],
  ['postgres', '"Order"', '"Order"'],
  ['postgres', 'a"; --', '"a""; --"'],
  ['duckdb', 'unit price.net', '"unit price.net"'],
  ['snowflake', 'id', '"ID"'],
  ['bigquery', 'Id', '`Id`'],
] as const)('in %s, the column %j is quoted as %j', (dialect, typed, quoted) => {
  expect(quoteColumn(typed, dialect)).toBe(quoted);
});

test.each(DIALECTS)('in %s, a quoted table reads back as itself', (dialect) => {
  const naming = namingOf(dialect);
  // BigQuery allows no line break in a name.
  const stems = awkward.filter((stem) => dialect !== 'bigquery' || !stem.includes('\n'));
  fc.assert(
    fc.property(stems, awkward, (stem, text) => {
      const table = tableNamed(stem, 't', naming);
      const sql = `select ${quoteLiteral(text, dialect)} from ${quoteTable(table, dialect)}`;
      expect(tablesOf(read(sql, dialect).reads)).toEqual([table]);
      expect(tableName(table, naming)).toBe(table);
    }),
    OPTIONS,
  );
});

test('DuckDB reads quoted text back unchanged', async () => {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const connection = await instance.connect();
  for (const text of fc.sample(awkward, OPTIONS)) {
    const sql = `select ${quoteLiteral(text, 'duckdb')} as ${quoteIdentifier(text, 'duckdb')}`;
    expect((await connection.runAndReadAll(sql)).getRowObjects()).toEqual([{ [text]: text }]);
  }
  connection.closeSync();
  instance.closeSync();
});
