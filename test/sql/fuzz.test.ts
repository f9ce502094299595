import fc from 'fast-check';
import { expect, test } from 'vitest';
import cases from '../../fixtures/tables.json' with { type: 'json' };
import { type Dialect, findCalls, normalizeSql } from '../../src/sql/index.ts';
import { DIALECTS, namingOf, read } from './support.ts';

const OPTIONS = { seed: 20_260_105, numRuns: 3000 };
const split = (sql: string) => sql.match(/\w+|\S/g) ?? [];
const word = fc.constantFrom(...new Set(cases.flatMap(({ sql }) => split(sql))));
const dialect = fc.constantFrom(...DIALECTS);

function survives(sql: string, dialect: Dialect) {
  const { statements, reads, writes, routines, opaque } = read(sql, dialect);
  const calls = findCalls(sql, namingOf(dialect), new Set(['t.f']));
  normalizeSql(sql, dialect);
  const spans = [...statements, ...reads, ...writes, ...routines, ...opaque, ...calls];
  expect(spans.filter(({ start, end }) => !(start >= 0 && start < end && end <= sql.length))).toEqual([]);
}

test('any text is read without throwing', () => {
  fc.assert(fc.property(fc.string({ unit: 'binary' }), dialect, survives), OPTIONS);
});

test('so are the words of SQL in any order', () => {
  const soup = fc.tuple(fc.array(word, { maxLength: 30 }), fc.constantFrom(' ', ''));
  const sql = soup.map(([words, gap]) => words.join(gap));
  fc.assert(fc.property(sql, dialect, survives), OPTIONS);
});

test('so are real scripts with words cut out or put in', () => {
  const edit = fc.tuple(fc.nat(), fc.nat(4), fc.array(word, { maxLength: 2 }));
  const damaged = fc
    .tuple(fc.constantFrom(...cases), fc.array(edit, { maxLength: 3 }))
    .map(([{ sql }, edits]) => {
      const words = sql.split(' ');
      for (const [at, count, added] of edits) words.splice(at % (words.length + 1), count, ...added);
      return words.join(' ');
    });
  fc.assert(fc.property(damaged, dialect, survives), OPTIONS);
});

test('so is every beginning of a real script', () => {
  for (const { sql, dialect } of cases) {
    for (const { index } of sql.matchAll(/\b/g)) survives(sql.slice(0, index), dialect as Dialect);
  }
});
