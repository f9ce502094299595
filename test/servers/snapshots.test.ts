import { expect, inject, test } from 'vitest';
import { pipeline } from '../support/pipeline.ts';
import { SERVERS } from './engines.ts';

const served = Object.keys(SERVERS).filter((engine) => inject(`${engine}Url`));
const snapshotOf = (rows, columns = 'id, v') => ({
  sql: `select * from (values ${rows}) as source (${columns})`,
  materialize: 'snapshot',
  unique_key: 'id',
  on_schema_change: 'sync',
});
const LATEST = { sql: 'select id, v from hist where valid_to is null', materialize: 'view' };

test.each(served)('on %s, a snapshot goes on across a kill, and in an environment', async (engine) => {
  const { target, rowsOf } = await SERVERS[engine]();
  const project = await pipeline({
    target,
    transforms: { 'g.hist': snapshotOf('(1, 1), (2, 2)'), 'g.latest': LATEST },
  });
  const run = async (time, command) => {
    project.clock.set(time);
    const { transforms } = await project.json(command);
    expect(transforms).toMatchObject([{ status: 'success' }, { status: 'success' }]);
    return transforms[0].rows;
  };
  await run('04:00', 'run');
  project.define('g.hist', snapshotOf("(1, 5000000000, 'new')", 'id, v, w'));
  expect(await run('05:00', 'run -e me')).toBe(2);
  expect(await rowsOf('hist')).toHaveLength(2);
  await project.killAt('marked', 'g.hist', 'run');
  expect(await run('06:00', 'run --full-refresh')).toBe(0);
  project.define('g.hist', { sql: 'select 1 as id, 1 as v' });
  expect((await project.json('run')).transforms[0].reason).toContain('holds the history of a snapshot');
  expect(await rowsOf('hist')).toHaveLength(3);
  expect((await rowsOf('latest')).map(String)).toEqual(['1,5000000000']);
});

test.runIf(served.includes('postgres'))("check binds a snapshot's columns on PostgreSQL", async () => {
  const { target } = await SERVERS.postgres();
  const project = await pipeline({
    target,
    transforms: { 'g.hist': snapshotOf('(1, 1)'), 'g.latest': LATEST },
  });
  expect((await project.cli('check --strict')).stdout).toContain('Bound 2 of 2');
  expect((await project.cli('lineage hist.valid_to')).status).toBe(0);
});
