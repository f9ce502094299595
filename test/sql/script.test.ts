import { describe, expect, test } from 'vitest';
import { findCalls, normalizeSql } from '../../src/sql/index.ts';
import { namingOf, read, textOf } from './support.ts';

describe('statements', () => {
  test('comments and semicolons are none', () => {
    expect(read('-- nothing\n; /* here */ ;').statements).toEqual([]);
  });

  test.each([
    ['with x as (select 1) from x', 'query'],
    ['(select 1) union (select 2)', 'query'],
    ['values (1)', 'query'],
    ['pivot t.a on x', 'query'],
    ['create table a (id int)', 'create-table'],
    ['create view a as select 1', 'create-view'],
    ['with x as (select 1) insert into a from x', 'modify'],
    ['truncate a', 'modify'],
    ["copy a from 'a.csv'", 'modify'],
    ["copy a to 'a.csv'", 'other'],
    ['drop table a', 'drop'],
    ['alter table a add x int', 'alter'],
    ['start transaction', 'transaction'],
    ['end', 'transaction'],
    ['rollback to savepoint s', 'other'],
    ['use t', 'session'],
    ['set variable x = 1', 'session'],
    ['set session threads = 1', 'session'],
    ['set threads = 1', 'setting'],
    ["attach 'x.db'", 'setting'],
    ['create persistent secret s (type s3)', 'setting'],
    ['explain select 1', 'other'],
  ])('%s is of kind %s', (sql, kind) => {
    expect(read(sql).statements.map((statement) => statement.kind)).toEqual([kind]);
  });

  test('the pieces of a creation are located', () => {
    const sql = '-- é😀\ncreate OR REPLACE table T."Dest" (x) as (from t.a, t.a) -- end\n;';
    const [statement] = read(sql).statements;
    expect(textOf(sql, statement)).toBe('create OR REPLACE table T."Dest" (x) as (from t.a, t.a)');
    expect(textOf(sql, statement.orReplace)).toBe('OR REPLACE');
    expect(textOf(sql, statement.target)).toBe('T."Dest"');
    expect(statement.queryStart).toBe(sql.indexOf('(from'));
    expect(statement.mentions.map(({ table }) => table)).toEqual(['t.dest', 't.a', 't.a']);
  });

  test("an INSERT's query starts after its column list", () => {
    const sql = 'insert into t.dest as d (x, y) (select 1, 2)';
    expect(read(sql).statements[0].queryStart).toBe(sql.indexOf('(select'));
  });

  test('rows count only in tables that outlive the script, under whatever name', () => {
    const { statements } = read(`
      create temp table a as select 1; insert into a select 2;
      create table gone as from a; create table fresh as from gone; insert into fresh from a;
      drop table gone; alter table fresh rename to dest; create view v as from dest`);
    expect(statements.map(({ countsRows }) => Number(countsRows))).toEqual([0, 0, 0, 1, 1, 0, 0, 0]);
    expect(statements.map(({ temporary }) => Number(temporary))).toEqual([1, 1, 0, 0, 0, 0, 0, 0]);
  });
});

describe('writes', () => {
  test.each([
    ['create table a as select 1', 'replace', 'table', false],
    ['create view a as select 1', 'replace', 'view', false],
    ['create table if not exists a (x int); insert into a select 1', 'append', 'table', true],
    ['drop table if exists a; create table if not exists a (x int)', 'replace', 'table', true],
    ['create view b as select 1; alter view b rename to a', 'replace', 'view', false],
    ['truncate a; insert into a select 1', 'replace', undefined, false],
    ['delete from a; insert into a select 1', 'replace', undefined, false],
    ['delete from a where x = 1; insert into a select 1', 'change', undefined, false],
    ['insert into a select 1 on conflict do nothing', 'change', undefined, false],
    ['insert or ignore into a select 1', 'change', undefined, false],
    ["copy a from 'a.csv'", 'append', undefined, false],
    ['alter table a add x int', 'change', undefined, false],
  ])('%s: %s', (sql, effect, creates, ifNotExists) => {
    const writes = read(sql).writes.map((write) => [
      write.table,
      write.effect,
      write.creates,
      write.ifNotExists,
    ]);
    expect(writes).toEqual([['main.a', effect, creates, ifNotExists]]);
  });
});

test('reads come in order of first mention', () => {
  const sql = 'select (select 1 from z) from t.b, a, T.B';
  expect(read(sql, 'redshift').reads.map((use) => textOf(sql, use))).toEqual(['z', 't.b', 'a']);
});

test('a search path of several schemas gives alternatives', () => {
  const { reads } = read(
    'set search_path = x, "Y", z; create table b as table a; table b; table t.c',
    'postgres',
  );
  expect(reads.map(({ table, alternatives }) => [table, alternatives])).toEqual([
    ['x.a', ['"Y".a', 'z.a']],
    ['t.c', undefined],
  ]);
});

test('DuckDB falls back to the main schema', () => {
  expect(read('use t; from a').reads).toMatchObject([{ table: 't.a', alternatives: ['main.a'] }]);
});

test.each([
  ["select 'a", "'a", /string is never closed/],
  ['select "a', '"a', /name is never closed/],
  ['select $x$ a $$', '$x$ a $$', /string is never closed/],
  ['select /* /* */ 1', '/* /* */ 1', /comment is never closed/],
  ['select f((1)', '((1)', /\( is never closed/],
  ['select [1)', '[1)', /\[ is never closed/],
  ['select 1)', ')', /closes nothing/],
  ['s\0e', '\0e', /NUL/],
  ['select 1 \\gset', '\\gset', /\\gset is a command/],
  ['select 1;\n.read a.sql', '.read a.sql', /\.read is a command/],
])('%j is refused', (sql, rest, message) => {
  const { problem, statements } = read(sql);
  expect(problem).toMatchObject({ code: 'invalid-sql', message: expect.stringMatching(message) });
  expect(sql.slice(problem?.start)).toBe(rest);
  expect(statements).toEqual([]);
});

describe('routines', () => {
  const calls = (sql: string, dialect: 'duckdb' | 'postgres' = 'duckdb') =>
    findCalls(sql, namingOf(dialect), new Set(['main.f', 't.g'])).map((use) => use.routine);

  test('only those that outlive the script are listed', () => {
    const sql = 'create macro f() as 1; create temp macro g() as 1; create function t.h() as 1; drop macro f';
    expect(read(sql).routines.map(({ routine }) => routine)).toEqual(['t.h']);
  });

  test.each([
    ['select F(1), f(2) from t.g(3)', ['main.f', 't.g']],
    ['select x.f()', ['main.f']],
    ["select 'a'.f()", ['main.f']],
    ['use t; select g(1)', ['t.g']],
    ["select f, f[1], g(1), 'f(1)' -- f(1)", []],
    ['insert into f (x) values (1)', []],
    ['create macro t.g(x) as f(x)', ['main.f']],
  ])('%s calls %j', (sql, expected) => {
    expect(calls(sql)).toEqual(expected);
  });

  test("calls are found in a function's body", () => {
    expect(calls('create function h() returns int language sql as $$ select t.g() $$', 'postgres')).toEqual([
      't.g',
    ]);
  });
});

describe('normalizeSql', () => {
  test.each([
    ['select a,b from t.a;;', 'select /* x */ a , b\n  from t . a -- y'],
    ['select a+-1, f(x)>=2, x::int', 'select a + -1, f ( x ) >= 2, x :: int'],
    ['select count(*)*2, a=-b', 'select count( * ) * 2, a = - b'],
  ])('%j is %j', (one, other) => {
    expect(normalizeSql(one, 'duckdb')).toBe(normalizeSql(other, 'duckdb'));
  });

  test.each([
    ["select 'a b'", "select 'a  b'"],
    ["select '-- a'", "select '-- b'"],
    ['select a b', 'select ab'],
    ["select x'1f'", "select x '1f'"],
    ['select a <@ b', 'select a < @ b'],
    ['select 1; select 2', 'select 1 select 2'],
  ])('%j is not %j', (one, other) => {
    expect(normalizeSql(one, 'duckdb')).not.toBe(normalizeSql(other, 'duckdb'));
  });
});
