import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf, statusesOf } from '../support/pipeline.ts';

keepWarehousesOpen();

const chain = () => pipeline({ transforms: { 'g.a': {}, 'g.b': { from: ['a'] }, 'g.c': { from: ['b'] } } });
const started = ({ stderr }) => [...stderr.matchAll(/start +\w+\.(\w+)/g)].map(([, name]) => name);

describe('retry', () => {
  test("executes what did not succeed, with the run's id, date and variables and today's SQL", async () => {
    const project = await chain();
    await project.break('b').cli('run --date 2025-03-01 --var n=7');
    project.define('g.b', { sql: "select {{ vars.n }} as n, '{{ run_date }}' as day from a" });
    const retry = await project.cli('retry --format json');
    expect(retry.json).toMatchObject({ run: 1, revision: 2, status: 'success' });
    expect(started(retry)).toEqual(['b', 'c']);
    expect(await project.query('from b')).toEqual([[7, '2025-03-01']]);
  });

  test('adds a revision only for a reopening that ends in success', async () => {
    const project = await chain();
    await project.break('b').cli('run');
    expect(await project.json('retry')).toMatchObject({ revision: 1, status: 'failed' });
    expect(await project.mend('b').json('retry')).toMatchObject({ revision: 2, status: 'success' });
    const again = await project.cli('retry 1 -s a b --format json');
    expect([again.json.revision, started(again)]).toEqual([3, ['a', 'b']]);
    const record = await project.json('history --run 1');
    expect(resultOf(record, 'b').attempts.map(({ status }) => status)).toEqual([
      'failed',
      'failed',
      'success',
      'success',
    ]);
  });

  test('without a run, leaves the latest alone if it succeeded', async () => {
    const project = await chain();
    await project.break('b').cli('run');
    await project.mend('b').cli('run');
    const retry = await project.cli('retry');
    expect([retry.status, started(retry)]).toEqual([0, []]);
  });

  test('refuses an unknown run, a live one and a mark, and changes nothing', async () => {
    const project = await chain();
    await project.cli('mark a --status failed --reason test');
    const live = await project.startHeld('run', 'b');
    const before = await project.json('history');
    for (const [run, message] of [
      [9, 'there is no run 9'],
      [2, 'run 2 is still live'],
      [1, 'run 1 is a mark'],
    ]) {
      const { status, stderr } = await project.cli(`retry ${run}`);
      expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
    }
    expect(await project.json('history')).toEqual(before);
    await live.release();
  });

  test('is done once by two that race', async () => {
    const project = await chain();
    await project.break('c').cli('run');
    project.mend('c');
    const both = await Promise.all([project.cli('retry 1'), project.cli('retry 1')]);
    expect(both.flatMap(started)).toEqual(['c']);
  });
});

describe('backfill', () => {
  const daily = (sql = "select date '{{ run_date }}' as day", yaml = { partition_by: 'day' }) =>
    pipeline({ transforms: { 'g.daily': { sql, materialize: 'incremental', ...yaml } } });
  const days = async (project) => (await project.query('select day(day) from daily order by all')).flat();
  const RANGE = 'backfill --from 2026-01-01 --to 2026-01-03';

  test('makes one run for each date, oldest first, and can be repeated', async () => {
    const project = await daily();
    await project.cli(`${RANGE} -s daily`);
    const { runs } = await project.json(`${RANGE} -s daily`);
    expect(runs.map(({ run, run_date }) => [run, run_date])).toEqual([
      [4, '2026-01-01'],
      [5, '2026-01-02'],
      [6, '2026-01-03'],
    ]);
    expect(await days(project)).toEqual([1, 2, 3]);
  });

  test('stops at the first date that fails, and its advice completes it', async () => {
    const sql = "select date '{{ run_date }}' as day";
    const project = await daily(`${sql} where day <> '2026-01-02' or error('no')`);
    const { status, stderr } = await project.cli(`${RANGE} -s daily`);
    expect([status, await days(project)]).toEqual([1, [1]]);
    project.write({ 'transforms/g/daily.sql': sql });
    const [, advice] = /To go on from there: (.*)/.exec(stderr);
    for (const command of advice.split(' && ')) await project.cli(command.replace('etlcraft ', ''));
    expect(await days(project)).toEqual([1, 2, 3]);
  });

  test.each([
    ['no selection', RANGE, {}, 'needs a selection'],
    ['a reversed range', 'backfill --from 2026-01-03 --to 2026-01-01 -s daily', {}, 'is after --to'],
    ['a date that does not exist', 'backfill --from 2026-02-30 --to 2026-03-01 -s daily', {}, '2026-02-30'],
    [
      'a whole table made from the date',
      `${RANGE} -s daily`,
      { materialize: 'table' },
      'keeps only the last date',
    ],
    ['a transform that only appends', `${RANGE} -s daily`, {}, '--allow-append'],
  ])('refuses %s', async (_, command, yaml, message) => {
    const project = await daily(undefined, yaml);
    const { status, stderr } = await project.cli(command);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect((await project.json('history')).runs).toEqual([]);
  });

  test('appends with --allow-append', async () => {
    const project = await daily(undefined, {});
    await project.cli(`${RANGE} -s daily --allow-append`);
    expect(await days(project)).toEqual([1, 2, 3]);
  });
});

describe('cancel', () => {
  test('stops a run that another command owns, rolls it back and is recorded', async () => {
    const project = await chain();
    await project.cli('run');
    project.define('g.b', { sql: 'select count(*) as n from a, range(1e15::bigint)' });
    const running = project.start('run --format json');
    await running.printed(/start +g.b/);
    expect((await project.cli('cancel 2 --reason runaway')).stdout).toContain('Run 2 was cancelled');
    await running.done;
    expect([running.status, statusesOf(running.json)]).toEqual([
      130,
      { a: 'success', b: 'cancelled', c: 'cancelled' },
    ]);
    expect(await project.query('from b')).toEqual([[1]]);
    expect((await project.cli('history')).stdout).toMatch(/cancel.*runaway/);
  });

  test('refuses a run that has ended', async () => {
    const project = await chain();
    await project.cli('run');
    expect(await project.cli('cancel 1')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('not live'),
    });
  });
});

describe('prune', () => {
  test('trims history, and keeps what gates and links still need', async () => {
    const project = await pipeline({
      groups: { down: { depends_on: [{ group: 'up' }] } },
      transforms: {
        'up.a': {},
        'down.report': {},
        'other.bad': {},
        'other.next': { from: ['bad'], schedule: { at: '09:00' } },
      },
    });
    for (const names of ['a', 'a', 'report', 'bad']) await project.break('bad').cli(`run -s ${names}`);
    project.clock.set('2026-06-01 00:00');
    const runs = async () => (await project.json('history')).runs.map(({ run }) => run);
    expect(await project.json('prune --keep 90d --dry-run')).toEqual({ removed: 1, kept: 3 });
    expect(await runs()).toEqual([4, 3, 2, 1]);
    await project.cli('prune --keep 90d');
    expect(await runs()).toEqual([4, 3, 2]);
    expect(resultOf(await project.json('run -s report'), 'report').reason).toContain('already used by run 3');
    expect(resultOf(await project.json('run --at 09:00'), 'next').reason).toBe('other.bad failed');
    expect(resultOf(await project.json('history --run 2'), 'a').sql).toBe('select 1 as n');
  });
});

describe('retrying an older run', () => {
  test('does not take a table back to its date unasked', async () => {
    const project = await pipeline({ transforms: { 'g.a': { sql: "select '{{ run_date }}' as n" } } });
    await project.break('a').cli('run --date 2026-01-01');
    await project.mend('a').cli('run --date 2026-01-02');
    expect(await project.cli('retry 1')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--select'),
    });
    expect(await project.query('from a')).toEqual([['2026-01-02']]);
    expect((await project.cli('retry 1 -s a')).stderr).toContain('back to 2026-01-01');
    expect(await project.query('from a')).toEqual([['2026-01-01']]);
  });

  test('is what `why`, `status` and `result:` then go by', async () => {
    const project = await chain();
    await project.break('c').cli('run');
    await project.cli('run');
    await project.mend('c').cli('retry 1');
    expect((await project.json('why c')).steps).toMatchObject([{ run: 1, status: 'success' }]);
    expect(await project.json('status')).toMatchObject({ ok: true, groups: [{ last_run: { run: 1 } }] });
    expect((await project.json('ls -s result:failed')).transforms).toEqual([]);
  });
});

test("a retry's --gates holds for that retry alone", async () => {
  const project = await pipeline({
    transforms: { 'g.a': {}, 'g.b': { depends_on: [{ transform: 'a', gate: true }] } },
  });
  await project.break('b').cli('run -s b');
  expect(await project.statuses('retry --gates off')).toEqual({ b: 'failed' });
  expect(await project.statuses('retry')).toEqual({ b: 'skipped' });
});

test('repeating a transform that appends gives a warning', async () => {
  const project = await pipeline({ transforms: { 'g.a': { materialize: 'incremental' } } });
  await project.cli('run');
  expect((await project.cli('retry -s a')).stderr).toContain('appends its rows a second time');
});

test('a script that creates its table only on the first day can be backfilled', async () => {
  const sql = `{{#if is_incremental}} delete from a where day = '{{ run_date }}'; insert into a
    {{else}} create or replace table a as {{/if}} select '{{ run_date }}' as day`;
  const project = await pipeline({ transforms: { 'g.a': { sql } } });
  for (const _ of [1, 2]) await project.cli('backfill -s a --from 2026-01-01 --to 2026-01-02');
  expect(await project.query('from a order by day')).toEqual([['2026-01-01'], ['2026-01-02']]);
  expect((await project.cli('why a')).stdout).toContain('in the latest, run 4, it succeeded');
});

test("the rows of a group's mark are the group's", async () => {
  const project = await chain();
  await project.cli('mark group:g --status success --reason elsewhere --rows 5');
  expect((await project.json('history group:g')).runs).toMatchObject([{ rows: 5 }]);
});

test('a suggested command keeps --manifest', async () => {
  const project = await chain();
  await project.break('c').cli('compile');
  const { stdout } = await project.cli('run --manifest .etlcraft/manifest.json');
  expect(stdout).toContain('etlcraft retry 1 --manifest .etlcraft/manifest.json');
});
