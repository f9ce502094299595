import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../src/diagnostics/failure.ts';
import { Graph } from '../../src/manifest/graph.ts';
import { select } from '../../src/manifest/select.ts';
import { manifestOf, projectOf } from './support.ts';

// a -> b -> c -> d, side -> c, and gated has a gate on d.
const FILES = {
  'raw/a.sql': 'select 1',
  'raw/side.sql': 'create table t.side as select 1',
  'raw/_group.yml': 'tags: nightly',
  'mart/b.sql': 'from a',
  'mart/deep/c.sql': 'from b, t.side',
  'mart/deep/c.yml': 'tags: [nightly, pii]',
  'mart/d.sql': 'from c',
  'out/gated.sql': 'select 1',
  'out/gated.yml': 'depends_on: [{ transform: d, gate: true }]',
  'out/2024.sql': 'select 1',
  'out/_group.yml': 'depends_on: [raw]',
};

async function listed(subject, flags) {
  const { stdout, stderr } = await subject.cli(['ls', ...flags]);
  return stderr + stdout.replace(/\w+\.(\w+)\n/g, '$1 ').trim();
}

test('ls prints ids in dependency order', async () => {
  const { stdout } = await projectOf(FILES).cli('ls');
  expect(stdout).toBe('raw.a\nraw.side\nmart.b\nmart.c\nmart.d\nout.2024\nout.gated\n');
});

test.each([
  ['c', 'c'],
  ['mart.c', 'c'],
  ['+c', 'a side b c'],
  ['c+', 'c d gated'],
  ['+gated', 'a side b c d gated'],
  ['1+c+1', 'side b c d'],
  ['2+d', 'side b c d'],
  ['0+c+0', 'c'],
  ['2024+', '2024'],
  ['+2024', '2024'],
  ['@b', 'a side b c d gated'],
  ['*d*', 'side d gated'],
  ['mart.*', 'b c d'],
  ['mart', 'b c d'],
  ['group:raw+1', 'a side b c'],
  ['group:*a*', 'a side b c d'],
  ['tag:nightly', 'a side c'],
  ['path:transforms/mart/deep', 'c'],
  ['./transforms/mart/', 'b c d'],
  ['transforms\\mart\\b.sql', 'b'],
  ['b.sql', 'b'],
  ['table:T.Side', 'side'],
  ['table:t.*', 'side'],
  ['a d', 'a d'],
  ['tag:nightly,group:mart', 'c'],
  ['+c,a+ gated', 'a b c gated'],
  ['a,d', ''],
  ['result:failed+', ''],
])('-s %s', async (selector, expected) => {
  expect(await listed(projectOf(FILES), ['-s', selector])).toBe(expected);
});

test.each([
  ['-s a -s d', 'a d'],
  ['--exclude c+ raw', 'b 2024'],
  ['-s mart --exclude side+1', 'b d'],
])('%s', async (flags, expected) => {
  expect(await listed(projectOf(FILES), flags.split(' '))).toBe(expected);
});

test('result:failed and state:modified', async () => {
  const subject = projectOf({ 'a.sql': "select error('no')", 'b.sql': 'from a', 'c.sql': 'select 1' });
  await subject.cli('compile');
  const state = ['-s', 'state:modified', '--state', '.etlcraft/manifest.json'];
  expect(await listed(subject, state)).toBe('');
  await subject.write({ 'transforms/c.sql': 'select 2' }).cli('run');
  expect(await listed(subject, state)).toBe('c');
  expect(await listed(subject, ['-s', 'result:failed+'])).toBe('a b');
});

test.each([
  ['gatde', 'Did you mean `gated`?'],
  ['GATED', 'Did you mean `gated`?'],
  ['tag:nighty', 'Did you mean `nightly`?'],
  ['grup:raw', 'Did you mean `group`?'],
  ['z*', 'matches no transform'],
  ['result:error', 'result:failed'],
  ['state:modified', '--state'],
  ['a', 'Write one of other.a and raw.a'],
  ['', 'empty'],
  ['b, c', 'no space after it'],
  ['@b+', 'not a selector'],
  ['b++', 'not a selector'],
])('-s %j is refused', async (selector, words) => {
  const subject = projectOf({ ...FILES, 'other/a.sql': 'create table t.other (a int)' });
  const { status, stderr } = await subject.cli(['ls', '-s', selector]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(words)]);
});

test('any selector gives transforms in order, or a refusal with help', async () => {
  const graph = new Graph(await manifestOf(FILES));
  const words =
    'a c mart raw. tag: group: path: table: state: result: nightly __proto__ 1 99999999999999999999';
  const piece = fc.oneof(
    fc.constantFrom(...words.split(' ')),
    fc.constantFrom(...'+@,*? :./\\"'),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const outcomes = new Set();
  const property = fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
    let indexes: number[];
    try {
      indexes = select(graph, { select: [pieces.join('')] }).map((node) => node.index);
    } catch (cause) {
      if (!(cause instanceof UsageError && cause.help)) throw cause;
      outcomes.add('refused');
      return;
    }
    outcomes.add('selected');
    expect(indexes).toEqual([...new Set(indexes)].sort());
  });
  fc.assert(property, { seed: 20_260_105, numRuns: 5000 });
  expect(outcomes.size).toBe(2);
});

test.each(['*a', '+', '1', 'a,', '"', ' ', '/', 'table:"a".'])('%j many times over ends', async (piece) => {
  const { status } = await projectOf(FILES).cli(['ls', '-s', `${piece.repeat(100_000)}z`]);
  expect(status).toBe(2);
});
