import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf, statusesOf } from '../support/pipeline.ts';

keepWarehousesOpen();

const APPEND = "create table if not exists ev (d date); insert into ev values ('{{ run_date }}')";

function appender({ ev = {}, group = {}, more = {} } = {}) {
  return pipeline({
    groups: { g: { schedule: { at: '04:00' }, ...group } },
    transforms: {
      'g.ev': { sql: APPEND, ...ev },
      'g.total': { sql: 'select count(*) as n from ev' },
      ...more,
    },
  });
}

const days = async (project) => (await project.query('select day(d) from ev order by 1')).flat();

describe('a run that was cut off', () => {
  async function killedTick(step = 'executed', options = {}) {
    const project = await appender(options);
    await project.cli('tick --now 2026-01-05T03:00');
    await project.killAt(step, 'g.ev', 'tick --now 2026-01-05T04:00');
    return project;
  }

  test.each([
    ['tick --now 2026-01-05T05:00', 'run --date 2026-01-05'],
    ['retry 1', 'run --date 2026-01-05'],
    ['retry 1', 'run --at 2026-01-05T04:00'],
    ['tick --now 2026-01-05T05:00', 'backfill --from 2026-01-05 --to 2026-01-05 -s ev --allow-append'],
  ])('`%s` does not repeat what `%s` has done since', async (goOn, byHand) => {
    const project = await killedTick();
    await project.cli(byHand);
    expect((await project.cli(goOn)).status).toBe(0);
    expect(await days(project)).toEqual([5]);
    expect(await project.query('from total')).toEqual([[1]]);
    expect(resultOf(await project.json('history --run 1'), 'ev')).toMatchObject({
      status: 'success',
      rows: 1,
      reason: 'run 2 has built it for 2026-01-05 since, so it was not repeated',
    });
  });

  test('is still owed its own date after a run for another', async () => {
    const project = await killedTick();
    await project.cli('run --date 2026-01-04');
    await project.cli('tick --now 2026-01-05T05:00');
    expect(await days(project)).toEqual([4, 5]);
  });

  test('repeats it for a retry that names it, and says so first', async () => {
    const project = await killedTick();
    await project.cli('run --date 2026-01-05');
    const { stderr } = await project.cli('retry 1 -s ev');
    expect(stderr).toMatch(/g.ev: run 2 has appended for 2026-01-05 already[\s\S]*start +g.ev/);
    expect(await days(project)).toEqual([5, 5]);
  });

  test('by hand: the next run names `retry` and the append before it starts', async () => {
    const project = await appender();
    await project.killAt('committed', 'g.ev', 'run --date 2026-01-05');
    const { stderr } = await project.cli('run --date 2026-01-05');
    expect(stderr).toMatch(/g.ev had appended for 2026-01-05.*\n.*etlcraft retry 1\n[\s\S]*Run 2 started/);
  });

  test('outside a transaction: running it again warns that it may have appended', async () => {
    const project = await killedTick('executed', { ev: { transaction: false } });
    const { stderr } = await project.cli('run --date 2026-01-05');
    expect(stderr).toContain('run 1 may have appended for 2026-01-05');
  });

  test('in a backfill: recovery and `retry` give the command for the other dates', async () => {
    const project = await appender();
    const backfill = (from) => `backfill --from ${from} --to 2026-01-05 --select ev --allow-append`;
    await project.cli(backfill('2026-01-05').replaceAll('05', '01'));
    await project.killAt('started', 'g.ev', backfill('2026-01-02'));
    expect((await project.cli('history')).stderr).toContain(
      `etlcraft retry 2 && etlcraft ${backfill('2026-01-03')}`,
    );
    expect((await project.cli('retry')).stderr).toContain(`etlcraft ${backfill('2026-01-03')}`);
    await project.cli(backfill('2026-01-03'));
    expect(await days(project)).toEqual([1, 2, 3, 4, 5]);
    expect((await project.cli('retry 2')).stderr).not.toContain('backfill');
  });
});

test('an overdue tick leaves out an append that a person has made for its date', async () => {
  const project = await appender({ group: { catch_up: 'each' } });
  await project.tick('03:00');
  project.clock.set('2026-01-06 09:00');
  await project.cli('run --date 2026-01-05');
  expect((await project.tick('10:00')).map(({ status }) => status)).toEqual(['success', 'success']);
  expect(await days(project)).toEqual([5, 6]);
});

test('the ticks of one day each append, with no warning', async () => {
  const project = await appender({ group: { schedule: { at: ['04:00', '05:00'] }, catch_up: 'each' } });
  await project.tick('03:00');
  project.clock.set('06:00');
  expect((await project.cli('tick')).stderr).not.toContain('warning');
  expect(await days(project)).toEqual([5, 5]);
});

test('a second run for one date warns, and its record keeps the warning', async () => {
  const project = await appender();
  expect((await project.cli('run')).stderr).not.toContain('warning');
  expect((await project.cli('run')).stderr).toContain('warning: g.ev: run 1 has appended for 2026-01-05');
  expect(resultOf(await project.json('history --run 2'), 'ev').reason).toContain('a second time');
});

test('a full refresh repeats no append', async () => {
  const project = await appender({
    ev: { sql: "select date '{{ run_date }}' as d", materialize: 'incremental' },
  });
  await project.cli('run');
  expect((await project.cli('run --full-refresh')).stderr).not.toContain('warning');
});

test('retrying a script that failed outside a transaction warns first', async () => {
  const project = await appender({ ev: { sql: `${APPEND}; select 1`, transaction: false, writes: ['ev'] } });
  await project.break('ev').cli('run');
  const { stderr, json } = await project.mend('ev').cli('retry --format json');
  expect([stderr, statusesOf(json).ev]).toEqual([expect.stringContaining('may have appended'), 'success']);
});
