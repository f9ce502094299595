import { describe, expect, test } from 'vitest';
import { located, manifestOf, projectOf, settings, testClean, testDiagnostics } from './support.ts';

const CREATE = 'create table t.x (a int)';
const INSERT = 'insert into t.x values (1)';
const MAYBE_CREATE = 'create table if not exists t.x (a int)';
const A = { 'a.sql': 'select 1' };
const AB = { ...A, 'b.sql': 'from a' };
const GH = { 'g/a.sql': 'select 1', 'h/b.sql': 'from a' };

/** `b<a` for a followed link of b on a. Anything unusual follows in brackets. */
function describeDependencies({ transforms }) {
  return Object.values(transforms).flatMap(({ name, dependencies }) =>
    dependencies.map(({ transform, group, kind, type, followed }) => {
      const unusual = [kind === 'gate' ? 'gate' : !followed && 'unfollowed', type !== 'success' && type];
      const traits = unusual.filter(Boolean).join(' ');
      return `${name}<${transform?.split('.')[1] ?? group}${traits && `(${traits})`}`;
    }),
  );
}

// biome-ignore format: one case a line
test.each([
  ['a source makes no link', { 'a.sql': 'from raw.x' }, []],
  ['nor does a seed', { 'seeds/x.csv': 'a\n1\n', 'a.sql': 'from x' }, []],
  ['nor does an ignored read', { ...AB, 'b.yml': 'ignore_reads: a' }, []],
  ['a reader follows every writer, and a change the creator', { 'c.sql': CREATE, 'b.sql': INSERT, 'a.sql': 'from t.x' }, ['b<c', 'a<b', 'a<c']],
  ['a call follows the creator of its macro', { 'm.sql': 'create macro twice(x) as 2 * x', 'a.sql': 'select TWICE(1)' }, ['a<m']],
  ['also from inside a template', { 'm.sql': 'create macro twice(x) as 2 * x', 'macros/p.sql': 'twice(1)', 'a.sql': 'select {{> p}}' }, ['a<m']],
  ['declared tables link', { 'a.sql': 'call p()', 'a.yml': 'writes: t.x', 'b.sql': 'call q()', 'b.yml': 'reads: t.x' }, ['b<a']],
  ['a read is looked for along the search path', { 'c.sql': CREATE, 'a.sql': "set search_path = 's,t'; create table y as from x" }, ['a<c']],
  ['so is a change', { 'c.sql': CREATE, 'b.sql': "set search_path = 's,t'; insert into x values (1)", 'a.sql': 'from t.x' }, ['b<c', 'a<b', 'a<c']],
  ['the first schema that has the table wins', { 'c.sql': CREATE, 'd.sql': 'create table s.x (a int)', 'b.sql': "set search_path = 's,t'; delete from x" }, ['b<d']],
  ['an ignored read is ignored along the search path', { 'c.sql': CREATE, 'a.sql': "set search_path = 's,t'; create table y as from x", 'a.yml': 'ignore_reads: t.x' }, []],
  ["a test's table is ordered first", { ...A, 'b.sql': 'select 1', 'b.yml': 'tests: [relationships: { column: x, to: a, field: x }]' }, ['b<a(unfollowed)']],
  ['a declared link replaces the inferred one', { ...AB, 'b.yml': 'depends_on: [{ transform: a, type: has_data }]' }, ['b<a(has_data)']],
  ['so does a gate', { ...AB, 'b.yml': 'depends_on: [{ transform: default.a, gate: true }]' }, ['b<a(gate)']],
  ['a gate on a group', { ...GH, 'h/b.yml': 'depends_on: [{ group: g, gate: true }]' }, ['b<g(gate)', 'b<a']],
  ['links into a gated group are not followed', { ...GH, 'h/c.sql': 'from b', 'h/_group.yml': 'depends_on: [g]' }, ['b<a(unfollowed)', 'c<b']],
])('%s', async (_, files, expected) => {
  expect(describeDependencies(await manifestOf(files))).toEqual(expected);
});

test('a change along the search path is recorded, and tested, under the name that it finds', async () => {
  const { transforms } = await manifestOf({
    'c.sql': CREATE,
    'b.sql': "set search_path = 's,t'; insert into x from t.x",
    'b.yml': 'tests: [unique: a]',
  });
  const expected = { reads: [], writes: ['t.x'], appends: ['t.x'], tests: [{ table: 't.x' }] };
  expect(transforms['default.b']).toMatchObject(expected);
});

// biome-ignore format: one case a line
describe('errors', () => testDiagnostics('error', [
  ['two creators', { 'a.sql': CREATE, 'b.sql': CREATE }, 'duplicate-writer b.sql:1:14', 'default.a and default.b both create t.x'],
  ['two creators, of which one says IF NOT EXISTS', { 'a.sql': MAYBE_CREATE, 'b.sql': CREATE }, 'duplicate-writer b.sql:1:14', 'both create'],
  ['bare queries of one name in two groups', { 'g/a.sql': 'select 1', 'h/a.sql': 'select 1' }, 'duplicate-writer h/a.sql:1:1', 'main.a'],
  ['a writer of a seed', { ...A, 'seeds/a.csv': 'x\n1\n' }, 'duplicate-writer a.sql:1:1', 'seed'],
  ['a query that reads its own table', { 'a.sql': 'select * from a' }, 'overwrites-source a.sql:1:15', 'incremental'],
  ['a query named after a source', { ...A, ...settings('sources: { a: {} }') }, 'overwrites-source a.sql:1:1', 'declared source'],
  ['even an incremental one', { ...A, 'a.yml': 'materialize: incremental', ...settings('sources: { a: {} }') }, 'overwrites-source a.sql:1:1', 'declared source'],
  ['a dependency on itself', { ...A, 'a.yml': 'depends_on: [a]' }, 'cycle a.yml:1:14', 'default.a -> default.a'],
  ['two cycles', { 'a.sql': 'from b', 'b.sql': 'from a', 'c.sql': 'from d, a', 'd.sql': 'from c' }, ['cycle a.sql:1:6', 'cycle c.sql:1:6'], 'ignore_reads'],
  ['an unknown transform', { 'orders.sql': 'select 1', ...A, 'a.yml': 'depends_on: [{ transform: ordres }]' }, 'unknown-dependency a.yml:1:27', 'Did you mean `orders`?'],
  ['an unknown group', { ...GH, 'h/_group.yml': 'depends_on: [{ group: finance }]' }, 'unknown-dependency h/_group.yml:1:23', 'no group `finance`'],
  ['a group for a transform', { ...GH, 'h/b.yml': 'depends_on: [g]' }, 'unknown-dependency h/b.yml:1:14', '{ group: g, gate: true }'],
  ['a transform for a group', { ...GH, 'h/_group.yml': 'depends_on: [a]' }, 'unknown-dependency h/_group.yml:1:14', '{ transform: a }'],
  ['an ambiguous name', { ...GH, 'i/a.sql': CREATE, 'h/b.yml': 'depends_on: [a]' }, 'unknown-dependency h/b.yml:1:14', 'g.a and i.a'],
  ['an entry that names nothing', { ...A, 'a.yml': 'depends_on: [{ type: always }]' }, 'invalid-config a.yml:1:14', 'either a `transform` or a `group`'],
  ['a link on a group', { ...GH, 'h/b.yml': 'depends_on: [{ group: g }]' }, 'invalid-config h/b.yml:1:14', 'gate: true'],
  ['an entry twice', { ...AB, 'b.yml': 'depends_on: [a, default.a]' }, 'invalid-config b.yml:1:17', 'twice'],
  ['more needs than entries', { ...AB, 'b.yml': 'depends_on: [a]\nneeds: 2' }, 'unsatisfiable-dependency b.yml:2:8', 'only 1'],
  ['needs without entries', { ...A, 'a.yml': 'needs: any' }, 'unsatisfiable-dependency a.yml:1:8', 'none'],
  ['needs of nothing', { ...AB, 'b.yml': 'depends_on: [a]\nneeds: 0' }, 'invalid-config b.yml:2:8', 'at least 1'],
  ['success and failure', { ...AB, 'b.yml': 'depends_on: [a, { transform: a, type: failure }]' }, 'unsatisfiable-dependency b.yml:1:13', 'both succeed and fail'],
  ['has_data on a view', { ...AB, 'a.yml': 'materialize: view', 'b.yml': 'depends_on: [{ transform: a, type: has_data }]' }, 'unsatisfiable-dependency b.yml:1:36', 'views'],
  ['a gate on its own group', { ...GH, 'g/_group.yml': 'depends_on: [g]' }, 'gate-deadlock g/_group.yml:1:14', 'never be passed'],
  ['groups that gate each other', { ...GH, 'h/b.sql': 'select 1', 'g/_group.yml': 'depends_on: [h]', 'h/_group.yml': 'depends_on: [g]' }, 'gate-deadlock g/_group.yml:1:14', 'group h'],
  ['a group gate against a link', { ...GH, 'g/_group.yml': 'depends_on: [h]' }, 'gate-deadlock g/_group.yml:1:14', 'h.b'],
  ['a transform gate against a link', { ...AB, 'a.yml': 'depends_on: [{ transform: b, gate: true }]' }, 'gate-deadlock a.yml:1:14', 'default.a -> default.b -> default.a'],
]));

// biome-ignore format: one case a line
describe('warnings', () => testDiagnostics('warning', [
  ['two writers in no order', { 'c.sql': CREATE, 'a.sql': INSERT, 'b.sql': INSERT }, 'unordered-writers b.sql:1:13', 'default.a and default.b both write t.x'],
  ['two creators that say IF NOT EXISTS', { 'a.sql': MAYBE_CREATE, 'b.sql': MAYBE_CREATE }, 'unordered-writers b.sql:1:28', 'depends_on'],
  ["a drop of another's table", { 'c.sql': CREATE, 'd.sql': 'drop table if exists t.x' }, 'unordered-writers d.sql:1:22', 'default.d drops t.x, which default.c writes'],
  ['a drop that may come before a reader', { 'c.sql': CREATE, 'a.sql': 'from t.x', 'd.sql': 'alter table t.x rename to y' }, 'unordered-writers d.sql:1:13', 'which default.a reads'],
  ['opaque SQL', { 'a.sql': 'select 1;\ncall load()' }, 'opaque-sql a.sql:2:1', 'CALL'],
  ['a name from the date', { 'a.sql': 'from "x_{{ run_date }}"' }, 'opaque-sql a.sql:1:6', 'run_date'],
  ['a misspelt table', { 'orders.sql': 'select 1', 'a.sql': 'from ordres' }, 'unknown-table a.sql:1:6', 'Did you mean main.orders?'],
  ['a forgotten schema', { 'c.sql': 'create table t.orders (a int)', 'a.sql': 'from orders' }, 'unknown-table a.sql:1:6', 'Did you mean t.orders?'],
  ['a source that is not listed', { ...settings('sources: { raw.x: }'), 'a.sql': 'from raw.x, raw.other' }, 'unknown-table a.sql:1:13', '`sources` does not list it'],
]));

// biome-ignore format: one case a line
describe('no warning', () => testClean([
  ['writers in order', { 'c.sql': CREATE, 'a.sql': INSERT, 'b.sql': INSERT, 'b.yml': 'depends_on: [a]' }],
  ['a drop before the creator', { 'c.sql': CREATE, 'c.yml': 'depends_on: [d]', 'a.sql': 'from t.x', 'd.sql': 'drop table t.x' }],
  ['a drop after the last reader', { 'c.sql': CREATE, 'a.sql': 'from t.x', 'd.sql': 'drop table t.x', 'd.yml': 'depends_on: [a]' }],
  ['work tables of one name', { 'a.sql': `drop table if exists t.x; ${CREATE}; drop table t.x`, 'b.sql': `${CREATE}; drop table t.x` }],
  ['opaque SQL whose YAML states its tables', { 'a.sql': 'call load()', 'a.yml': 'reads: []' }],
  ['an incremental query that reads itself', { 'a.sql': 'from a', 'a.yml': 'materialize: incremental' }],
  ['a cycle broken by ignore_reads', { 'a.sql': 'from b', 'a.yml': 'ignore_reads: b', 'b.sql': 'from a' }],
  ['a listed source that looks like a slip', { ...settings('sources: { ordres: }'), 'orders.sql': 'select 1', 'a.sql': 'from ordres' }],
  ["another year's table", { 'sales_2025.sql': 'select 1', 'a.sql': 'from sales_2024' }],
  ['a raw table of the same name', { 'orders.sql': 'from raw.orders' }],
  ['any of success and failure', { ...AB, 'b.yml': 'depends_on: [a, { transform: a, type: failure }]\nneeds: any' }],
]));

test('a cycle shows its path and the line behind each step', async () => {
  const files = {
    'a.sql': 'select *\nfrom c',
    'b.sql': 'from a',
    'c.sql': 'select 1',
    'c.yml': 'depends_on: [b]',
  };
  const [{ message, notes }] = (await projectOf(files).json('compile')).diagnostics;
  expect(message).toContain('default.a -> default.c -> default.b -> default.a');
  expect(notes.map((note) => `${located(note)} ${note.message}`)).toEqual([
    'a.sql:2:6 default.a needs main.c, from default.c',
    'c.yml:1:14 default.c depends on default.b',
    'b.sql:1:6 default.b needs main.a, from default.a',
  ]);
});
