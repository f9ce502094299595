import { describe, expect, test } from 'vitest';
import { DIALECTS, read, tablesOf } from './support.ts';

const many = (count: number, piece: (index: number) => string, separator: string) =>
  Array.from({ length: count }, (_, index) => piece(index)).join(separator);

describe.each([
  ['subqueries', 'select * from (', 'select * from t.a', ')'],
  ['expressions', 'select (', 'select * from t.a', ')'],
  ['common table expressions', 'with x as (', 'select * from t.a', ') select * from x'],
  ['bare brackets', '(', 'select * from t.a', ')'],
])('nested %s', (_, open, core, close) => {
  const nest = (depth: number) => open.repeat(depth) + core + close.repeat(depth);

  test.each(DIALECTS)('1,000 levels are read in %s', (dialect) => {
    expect(tablesOf(read(nest(1000), dialect).reads)).toEqual(['t.a']);
  });

  test('1,001 are refused', () => {
    expect(read(nest(1001)).problem).toMatchObject({
      code: 'limit-exceeded',
      message: expect.stringContaining('1,000'),
    });
  });
});

test('a file of 10 MB', () => {
  const sql = `insert into t.dest select * from (values ${"(1, 'from t.no'),".repeat(620_000)} (2, '')), t.a`;
  expect(tablesOf(read(sql).reads)).toEqual(['t.a']);
});

test('100,000 statements', () => {
  const script = read(many(100_000, (n) => `create table t.w${n} as from t.r${n}`, ';'));
  expect([script.statements.length, script.reads.length, script.writes.length]).toEqual([1e5, 1e5, 1e5]);
});

test.each([
  ['JOIN', `select * from ${many(30_000, (n) => `t.a${n}`, ' cross join ')}`],
  ['UNION', many(30_000, (n) => `select * from t.a${n}`, ' union all ')],
  ['WITH', `with ${many(30_000, (n) => `c${n} as (select * from t.a${n}, c${n - 1})`, ',')} select 1`],
])('a chain of 30,000: %s', (_, sql) => {
  for (const dialect of ['duckdb', 'bigquery'] as const) {
    const inSchema = read(sql, dialect).reads.filter(({ table }) => table.startsWith('t.'));
    expect(inSchema).toHaveLength(30_000);
  }
});
