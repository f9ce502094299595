import { expect, test } from 'vitest';
import { pipeline, resultOf } from '../support/pipeline.ts';

const appending = (target = {}) =>
  pipeline({ target, transforms: { 'g.log': { materialize: 'incremental' }, 'g.after': { from: ['log'] } } });

test('a written table is leased, so overlapping runs cannot duplicate rows', async () => {
  const project = await pipeline({
    transforms: { 'g.t': { sql: 'delete from t; insert into t values (1)' } },
  });
  await project.query('create table t (n integer)');
  const first = await project.startHeld('run', 't', 'executed');
  const second = project.start('run');
  await second.printed(/g.t waits while run 1 writes main.t/);
  await first.release();
  expect((await second.done).status).toBe(0);
  expect(await project.query('from t')).toEqual([[1]]);
});

test.each(['started', 'executed', 'committed'])(
  'an owner that froze when it had %s loses its lease, records nothing, and doubles nothing',
  async (step) => {
    const project = await appending({ lease_seconds: 1 });
    await project.cli('run');
    // Its clock stands still, so it renews nothing. PostgreSQL keeps leases by its own clock.
    const frozen = await project.startHeld('run', 'log', step);
    project.clock = new project.clock.constructor();
    project.clock.advance(2000);
    await expect
      .poll(async () => (await project.json('history --run 2')).status, { timeout: 30_000 })
      .toBe('cancelled');
    const closed = await project.json('history --run 2');
    expect(resultOf(closed, 'log').status).toBe(step === 'committed' ? 'success' : 'cancelled');
    expect(await frozen.release()).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('taken over run 2'),
    });
    expect(await project.json('history --run 2')).toEqual(closed);
    project.write({
      'etlcraft.yml': project.read('etlcraft.yml').replace('lease_seconds: 1', 'lease_seconds: 60'),
    });
    expect((await project.json('retry 2')).status).toBe('success');
    expect(await project.query('select count(*) from log')).toEqual([[2]]);
  },
);

test('records belong to one project name and target', async () => {
  const project = await appending();
  await project.cli('run');
  project.write({ 'etlcraft.yml': project.read('etlcraft.yml').replace('name: test', 'name: other') });
  expect((await project.json('history')).runs).toEqual([]);
  expect((await project.cli('retry 1')).stderr).toContain('there is no run 1');
});
