import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, statusesOf } from '../support/pipeline.ts';

keepWarehousesOpen();

/** Appends its date at 04:00. A scheduler has seen it at the start of Monday 5 January. */
async function nightly(group = {}, target = {}) {
  const project = await pipeline({
    target,
    groups: { g: { schedule: { at: '04:00' }, ...group } },
    transforms: {
      'g.log': { sql: "select day(date '{{ run_date }}') as n", materialize: 'incremental' },
      'g.after': { from: ['log'] },
    },
  });
  expect(await project.tick('00:00')).toEqual([]);
  return project;
}

const days = async (project) => (await project.query('from log')).flat();
const missed = async (project) => (await project.json('history')).missed_ticks.map(({ count }) => count);

describe('tick', () => {
  test('runs a tick when it is due, and once, however many ask', async () => {
    const project = await nightly();
    expect(await project.tick('03:59')).toEqual([]);
    const runs = await Promise.all([1, 2, 3, 4].map(() => project.tick('04:00')));
    expect(runs.flat()).toMatchObject([{ status: 'success', tick_at: '2026-01-05T04:00:00.000Z' }]);
    expect(await project.tick('04:01')).toEqual([]);
    expect(await days(project)).toEqual([5]);
  });

  test('takes the time from --now', async () => {
    const project = await nightly();
    expect((await project.json('tick --now 2026-01-05T04:00')).runs).toHaveLength(1);
  });

  test('merges three missed days into one run, and gives the backfill for the rest', async () => {
    const project = await nightly();
    project.clock.set('2026-01-07 06:00');
    const { json, stderr } = await project.cli('tick --format json');
    expect(json.runs).toMatchObject([{ run_date: '2026-01-07', passed_over: ['2026-01-05', '2026-01-06'] }]);
    const [, command] = /etlcraft (backfill .*)/.exec(stderr);
    await project.cli(`${command.replaceAll("'", '')} --allow-append`);
    expect(await days(project)).toEqual([7, 5, 6]);
  });

  test('runs them one by one with `each`', async () => {
    const project = await nightly({ catch_up: 'each' });
    expect(await project.tick('2026-01-07 06:00')).toHaveLength(3);
    expect(await days(project)).toEqual([5, 6, 7]);
  });

  test('records them as missed with `none`, once they are an hour late', async () => {
    const project = await nightly({ catch_up: 'none' });
    expect(await project.tick('2026-01-07 04:59')).toHaveLength(1);
    expect(await project.tick('2026-01-08 05:00')).toEqual([]);
    expect([await days(project), await missed(project)]).toEqual([[7], [1, 2]]);
    expect((await project.cli('why after')).stdout).toContain('missed 1 tick');
  });

  test('neither repeats a tick when the clock goes back, nor floods when it leaps', async () => {
    const project = await nightly({ catch_up: 'each' });
    await project.tick('04:00');
    expect(await project.tick('2026-01-03 04:00')).toEqual([]);
    expect(await project.tick('2026-01-05 04:00')).toEqual([]);
    project.setGroup('g', { schedule: { at: '04:00' } });
    expect(await project.tick('2036-01-05 04:00')).toHaveLength(1);
  });

  test('does not fire a new, edited or resumed schedule for the past', async () => {
    const project = await nightly();
    await project.tick('04:00');
    project.setGroup('g', { schedule: { at: ['04:00', '06:00', '09:00'] } });
    project.define('h.fresh', { schedule: { at: '05:00' } });
    expect(await project.tick('07:00')).toEqual([]);
    await project.cli('pause group:g');
    project.clock.set('10:00');
    await project.cli('resume group:g');
    expect(await project.tick('10:00')).toEqual([]);
    expect((await project.tick('2026-01-06 04:00')).map(statusesOf)).toEqual([
      { log: 'success', after: 'success' },
    ]);
  });

  test('leaves out what is paused, which a manual run still executes', async () => {
    const project = await nightly();
    await project.cli('pause after');
    expect((await project.tick('04:00')).map(statusesOf)).toEqual([{ log: 'success' }]);
    expect(await project.statuses('run -s after')).toEqual({ after: 'success' });
    expect((await project.json('status')).groups[0].paused).toEqual(['g.after']);
  });

  test('keeps a tick due while its previous run is live', async () => {
    const project = await nightly({ schedule: { at: ['04:00', '05:00'] } });
    project.clock.set('04:00');
    const first = await project.startHeld('tick', 'after');
    project.clock.set('05:00');
    expect((await project.cli('tick')).stderr).toContain('stays due while run 1 is live');
    await first.release();
    expect(await project.tick('05:01')).toMatchObject([{ tick_at: '2026-01-05T05:00:00.000Z' }]);
  });

  test('warns and uses the last good manifest if the project does not compile', async () => {
    const project = await nightly();
    project.write({ 'transforms/g/after.sql': 'select (' }).clock.set('04:00');
    const { status, stderr } = await project.cli('tick');
    expect([status, stderr]).toEqual([0, expect.stringMatching(/after.sql[\s\S]*last good manifest/)]);
    expect(await project.query('from after order by n')).toEqual([[1], [5]]);
  });
});

describe('scheduler', () => {
  test('runs ticks as they come, picks up edits, and outlasts one that does not compile', async () => {
    const project = await nightly();
    const scheduler = project.start('scheduler');
    const at = async (time, pattern) => {
      await project.clock.awaited(5000);
      project.clock.set(time);
      await scheduler.printed(pattern);
    };
    await at('04:00', /Run 1 succeeded/);
    project.define('g.more', { from: ['log'] });
    await at('2026-01-06 04:00', /Run 2 succeeded.*3 succeeded/);
    project.write({ 'transforms/g/more.sql': 'select (' });
    await at('2026-01-07 04:00', /last good manifest[\s\S]*Run 3 succeeded.*3 succeeded/);
    scheduler.signal('SIGTERM');
    expect((await scheduler.done).status).toBe(0);
  });

  test('on SIGTERM lets what executes end and starts nothing new; the next takes up the rest', async () => {
    const project = await nightly();
    project.clock.set('04:00');
    const scheduler = await project.startHeld('scheduler', 'log');
    scheduler.signal('SIGTERM');
    expect((await scheduler.release()).status).toBe(0);
    expect(await project.statuses('history --run 1')).toEqual({ log: 'success', after: 'cancelled' });
    expect(await project.tick('04:05')).toMatchObject([{ run: 1, status: 'success' }]);
    expect(await days(project)).toEqual([5]);
  });

  test('overlaps runs within one connection limit', async () => {
    const project = await nightly({}, { connections: 1 });
    await project.define('h.other', { schedule: { at: '04:30' } }).tick('00:01');
    project.clock.set('04:00');
    const scheduler = await project.startHeld('scheduler', 'log');
    await project.clock.awaited(5000);
    project.clock.set('04:30');
    await scheduler.printed(/Run 2 started/);
    expect(await project.statuses('history --run 2')).toEqual({ other: 'queued' });
    void scheduler.release();
    await scheduler.printed(/Run 2 succeeded/);
  });
});

describe('status', () => {
  const problems = async (project) => {
    const { status, json } = await project.cli('status --format json');
    return [status, ...json.problems.map(({ kind }) => kind)];
  };

  test('fails while a tick is overdue, a run stands failed or a ready_by has passed', async () => {
    const project = await nightly();
    project.define('g.after', { from: ['log'], ready_by: '06:00' });
    expect(await problems(project)).toEqual([0]);
    project.clock.set('04:30');
    expect(await problems(project)).toEqual([1, 'overdue']);
    await project.break('after').tick('04:30');
    expect(await problems(project)).toEqual([1, 'failed']);
    project.clock.set('06:00');
    expect(await problems(project)).toEqual([1, 'failed', 'late']);
    await project.mend('after').cli('retry');
    expect(await problems(project)).toEqual([0]);
  });
});

describe('catching up', () => {
  const DAY = "select day(date '{{ run_date }}') as n";

  test.each([
    ['a link', {}],
    ['a gate', { depends_on: [{ group: 'g' }] }],
  ])('`each` gives every date to a downstream schedule behind %s', async (_, gate) => {
    const project = await pipeline({
      groups: {
        g: { schedule: { at: '02:00' }, catch_up: 'each' },
        h: { schedule: { at: '05:00' }, catch_up: 'each', ...gate },
      },
      transforms: {
        'g.staged': { sql: DAY },
        'h.root': {},
        'h.log': { sql: 'select staged.n from staged, root', materialize: 'incremental' },
      },
    });
    await project.tick('00:00');
    expect(await project.tick('2026-01-08 06:00')).toHaveLength(8);
    expect(await days(project)).toEqual([5, 6, 7, 8]);
  });

  test('the backfill that a merged run offers leaves out what cannot be backfilled', async () => {
    const project = await nightly();
    project.define('g.log', { sql: DAY, materialize: 'incremental', partition_by: 'n' });
    project.define('g.snapshot', { sql: DAY }).clock.set('2026-01-07 06:00');
    const [, command] = /etlcraft (backfill .*)/.exec((await project.cli('tick')).stderr);
    expect((await project.cli(command)).status).toBe(0);
    expect([await days(project), await project.query('from snapshot')]).toEqual([[7, 5, 6], [[7]]]);
  });
});

describe('a run that a shutdown cut off', () => {
  async function cutOff() {
    const project = await nightly();
    project.define('g.after', { sql: "select day(date '{{ run_date }}') as n from log limit 1" });
    project.clock.set('04:00');
    const tick = await project.startHeld('tick', 'log');
    tick.signal('SIGTERM');
    return { project, tick };
  }

  test('is not taken up once it is cancelled', async () => {
    const { project, tick } = await cutOff();
    const cancel = project.start('cancel 1');
    await project.clock.awaited(30_000);
    await Promise.all([tick.release(), cancel.done]);
    expect(await project.tick('04:01')).toEqual([]);
  });

  test('is not taken up over a later date', async () => {
    const { project, tick } = await cutOff();
    await tick.release();
    await project.cli('run -s after --date 2026-01-20');
    expect((await project.cli('tick')).stderr).toContain('g.after has run for a later date');
    expect(await project.query('from after')).toEqual([[20]]);
  });

  test('is not taken up after a pause', async () => {
    const { project, tick } = await cutOff();
    await tick.release();
    await project.cli('pause group:g');
    await project.tick('04:01');
    await project.cli('resume group:g');
    expect(await project.tick('04:02')).toEqual([]);
  });
});

test('the last good manifest is never one that was compiled with --var', async () => {
  const project = await pipeline({
    vars: { n: 1 },
    transforms: { 'g.log': { sql: 'select {{ vars.n }} as n', schedule: { at: '04:00' } } },
  });
  await project.tick('00:00');
  await project.cli('compile --var n=2');
  await project.write({ 'transforms/g/bad.sql': "select '" }).tick('04:00');
  expect(await days(project)).toEqual([1]);
});

test('a run for an earlier date does not make a transform late', async () => {
  const project = await nightly();
  await project.define('g.after', { from: ['log'], ready_by: '06:00' }).tick('04:00');
  project.clock.set('07:00');
  await project.cli('run --date 2026-01-01');
  expect((await project.json('status')).problems).toEqual([]);
});
