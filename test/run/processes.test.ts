import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/schedule/clock.ts';
import { pipeline, statusesOf } from '../support/pipeline.ts';

async function realTime(definition) {
  return Object.assign(await pipeline(definition), { clock: systemClock });
}

test('Ctrl-C rolls back, and records the run as cancelled', async () => {
  const project = await realTime({ transforms: { 'g.a': {}, 'g.b': { from: ['a'] } } });
  await project.cli('run');
  project.define('g.a', { sql: 'delete from a; insert into a select count(*) from range(1e15::bigint)' });
  const running = project.spawn('run');
  await running.printed(/start +g.a/);
  running.signal('SIGINT');
  expect((await running.done).status).toBe(130);
  expect(await project.json('history --run 2')).toMatchObject({ status: 'cancelled' });
  expect(await project.query('from a')).toEqual([[1]]);
});

test('four processes started together run a tick once', async () => {
  const project = await realTime({
    transforms: { 'g.log': { materialize: 'incremental', schedule: { at: '04:00' } } },
  });
  const ticks = await Promise.all(
    [1, 2, 3, 4].map(() => project.spawn('tick --now 2026-01-05T04:00 --format json').done),
  );
  for (const { status, stderr } of ticks) expect(status, stderr).toBe(0);
  expect(ticks.flatMap(({ json }) => json.runs)).toHaveLength(1);
  expect(await project.query('from log')).toEqual([[1]]);
});

test('a downstream process waits for the upstream, leaves it the file, and is woken by its end', async () => {
  const project = await realTime({
    groups: { down: { depends_on: [{ group: 'up' }] } },
    // Between two attempts the upstream is live, and has let go of the file.
    transforms: { 'up.a': { sql: "from 'late.csv'", retries: 20, retry_delay: '1s' }, 'down.report': {} },
  });
  const upstream = project.spawn('run -s group:up');
  await upstream.printed(/retry +up.a/);
  const downstream = project.spawn('run -s report --format json');
  await downstream.printed(/next look in 3m/);
  project.write({ 'late.csv': 'n\n1\n' });
  expect((await upstream.done).status).toBe(0);
  // Its first look is further off than this test may last.
  expect(statusesOf((await downstream.done).json)).toEqual({ report: 'success' });
});

describe('while another process holds the DuckDB file', () => {
  async function locked(lock_wait_seconds) {
    const project = await realTime({
      target: { lock_wait_seconds },
      transforms: { 'g.a': { schedule: { at: '04:00' } } },
    });
    const holder = await DuckDBInstance.create(join(project.root, 'warehouse.duckdb'));
    return { project, unlock: () => holder.closeSync() };
  }

  test('a run says who, and goes on when it is let go', async () => {
    const { project, unlock } = await locked(600);
    const running = project.spawn('run');
    await running.printed(new RegExp(`wait .*${process.pid}\\); waiting up to 10m`));
    unlock();
    expect((await running.done).status).toBe(0);
  });

  test('the wait is bounded, and a tick stays due', async () => {
    const { project, unlock } = await locked(0);
    expect((await project.spawn('run').done).status).toBe(3);
    const tick = await project.spawn('tick --now 2026-01-05T04:00').done;
    expect(tick).toMatchObject({ status: 3, stderr: expect.stringContaining('ticks stay due') });
    unlock();
    expect((await project.json('tick --now 2026-01-05T04:20')).runs).toMatchObject([
      { run: 1, status: 'success' },
    ]);
  });
});

test('an idle scheduler leaves the DuckDB file to others', async () => {
  const project = await pipeline({ transforms: { 'g.a': { schedule: { at: '00:00' } } } });
  await project.start('scheduler').printed(/Run 1 succeeded/);
  expect((await project.spawn('run').done).status).toBe(0);
});
