import { expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf } from '../support/pipeline.ts';

keepWarehousesOpen();

const SNAPSHOT = { sql: 'select * from src', materialize: 'snapshot', unique_key: 'id' };
const READER = { sql: 'select id, valid_from from hist where valid_to is null' };
const SOURCES = { 'main.src': { columns: { id: 'integer', v: 'varchar' } } };

async function started(hist = {}, more = {}) {
  const project = await pipeline({
    sources: SOURCES,
    transforms: { 'g.hist': { ...SNAPSHOT, ...hist }, ...more },
  });
  await project.query("create table src as from (values (1, 'a'), (2, 'b')) as t (id, v)");
  project.clock.set('04:00');
  expect((await project.json('run')).status).toBe('success');
  await project.query("update src set v = 'c' where id = 1; delete from src where id = 2");
  project.clock.set('05:00');
  return project;
}

const versions = async (project, table = 'hist') =>
  (await project.query(`select id, v, hour(valid_from), hour(valid_to) from ${table} order by all`)).map(
    String,
  );
const BEFORE = ['1,a,4,', '2,b,4,'];
const AFTER = ['1,a,4,5', '1,c,5,', '2,b,4,5'];

test('--full-refresh continues a snapshot, and backfill refuses it', async () => {
  const project = await started();
  expect(resultOf(await project.json('run --full-refresh'), 'hist')).toMatchObject({
    rows: 2,
    reason: expect.stringContaining('did not rebuild it, since it is a snapshot'),
  });
  expect(resultOf(await project.json('run'), 'hist')).toMatchObject({ rows: 0, reason: '' });
  const backfill = await project.cli('backfill --from 2026-01-01 --to 2026-01-02 -s hist');
  expect([backfill.status, backfill.stderr]).toEqual([2, expect.stringContaining('--exclude g.hist')]);
  expect(await versions(project)).toEqual(AFTER);
});

test.each(['executed', 'marked'])('a kill when it is %s loses and doubles no version', async (step) => {
  const project = await started();
  await project.killAt(step, 'g.hist', 'run');
  expect((await project.json('run')).status).toBe('success');
  expect(await versions(project)).toEqual(AFTER);
});

test.each(['', ' --full-refresh'])(
  "an environment continues a copy of the target's history%s",
  async (flag) => {
    const project = await started();
    expect((await project.json(`run -e me${flag}`)).status).toBe('success');
    expect(await versions(project, 'main__me.hist')).toEqual(AFTER);
    expect(await versions(project)).toEqual(BEFORE);
  },
);

const REFUSED = {
  status: 'failed',
  reason: expect.stringContaining('main.hist holds the history of a snapshot'),
};

test('nothing else is built over a snapshot, until its YAML is back', async () => {
  const project = await started();
  const { sql } = SNAPSHOT;
  for (const [transform, command] of [
    [{ sql }, 'run'],
    [{ sql, materialize: 'view' }, 'run --full-refresh'],
    [{ ...SNAPSHOT, materialize: 'incremental', on_schema_change: 'sync' }, 'run'],
    [{ sql: `create or replace table hist as ${sql}` }, 'run'],
  ]) {
    expect(resultOf(await project.define('g.hist', transform).json(command), 'hist')).toMatchObject(REFUSED);
  }
  expect(await versions(project)).toEqual(BEFORE);
  await project.define('g.hist', SNAPSHOT).json('run');
  expect(await versions(project)).toEqual(AFTER);
});

test.each([
  ['moved', { 'transforms/other/hist.sql': SNAPSHOT.sql }],
  ['renamed', { 'transforms/g/log.sql': SNAPSHOT.sql, 'transforms/g/log.yml': { renamed_from: 'hist' } }],
])('a snapshot that is %s without its keys is refused until the table makes way', async (_, files) => {
  const project = await started({ valid_columns: { from: 'Since', to: 'till' } });
  project.write({ 'transforms/g/hist.sql': null, 'transforms/g/hist.yml': null, ...files });
  expect((await project.json('run')).transforms).toMatchObject([REFUSED]);
  await project.query('alter table hist rename to archive');
  expect((await project.json('run')).transforms).toMatchObject([{ status: 'success', rows: 1 }]);
});

test('a snapshot is still known after prune, and is forgotten once a table has taken its place', async () => {
  const project = await started();
  project.define('g.hist', { sql: 'select *, now() as valid_from, now() as valid_to from src' });
  await project.json('run');
  project.clock.set('2026-06-01 00:00');
  expect((await project.cli('prune --keep 1d')).status).toBe(0);
  expect(resultOf(await project.json('run'), 'hist')).toMatchObject(REFUSED);
  expect((await project.json('run -e me')).status).toBe('success');
  await project.query('drop table hist');
  expect((await project.json('run')).status).toBe('success');
  expect((await project.json('run')).status).toBe('success');
});

test('an updated_at that goes back makes no version, and is told', async () => {
  const sql = "select *, if(v = 'c', date '2025-01-01', date '2025-06-01') as t from src";
  const project = await started({ sql, updated_at: 't', deletes: 'keep' });
  expect(resultOf(await project.json('run'), 'hist')).toMatchObject({
    rows: 0,
    reason: expect.stringContaining('1 key whose t has gone back'),
  });
  expect(await versions(project)).toEqual(['1,a,0,', '2,b,0,']);
});

test('a retry does not take a snapshot of dated rows back to an earlier date', async () => {
  const project = await started({ sql: "select id, '{{ run_date }}' as v from src" });
  await project.break('hist').json('run --date 2026-01-06');
  await project.mend('hist').json('run --date 2026-01-07');
  expect((await project.cli('retry 2')).stderr).toContain('back to 2026-01-06');
});

test('versions that are seen at one instant still follow each other', async () => {
  const project = await started();
  project.clock.set('04:00');
  await project.json('run');
  const starts = 'select millisecond(valid_from), millisecond(valid_to) from hist where id = 1 order by 1';
  expect(await project.query(starts)).toEqual([
    [0, 1],
    [1, null],
  ]);
});

test('full_refresh: false keeps the rows and the last end of an incremental table', async () => {
  const sql = "select '{{ interval_start }}' as since, {{#if is_incremental}}2{{else}}1{{/if}} as n";
  const project = await pipeline({
    transforms: { 'g.log': { sql, materialize: 'incremental', full_refresh: false } },
  });
  project.clock.set('04:00');
  await project.json('run --full-refresh');
  project.clock.set('05:00');
  expect((await project.json('run --full-refresh --dry-run')).transforms[0].sql).toContain('2 as n');
  expect(resultOf(await project.json('run --full-refresh'), 'log').reason).toContain('`full_refresh: false`');
  expect(await project.query('select n, since[:13] from log order by 1')).toEqual([
    [1, '1970-01-01 00'],
    [2, '2026-01-05 04'],
  ]);
});

test('a run says which columns it has changed', async () => {
  const project = await started({ on_schema_change: 'sync' });
  project.define('g.hist', {
    ...SNAPSHOT,
    sql: 'select id::bigint as id, v as w from src',
    on_schema_change: 'sync',
  });
  expect(resultOf(await project.json('run'), 'hist').reason).toContain(
    'main.hist: added w, dropped v, widened id from INTEGER to BIGINT',
  );
});

test('check and lineage know its columns, and a unit test can give its history', async () => {
  const unit_tests = [
    {
      name: 'a change',
      run_date: '2026-02-01',
      given: { src: [{ id: 1, v: 'b' }], hist: [{ id: 1, v: 'a', valid_from: '2026-01-01' }] },
      expect: [
        { v: 'a', valid_to: '2026-02-01' },
        { v: 'b', valid_to: null },
      ],
    },
  ];
  const transforms = { 'g.hist': { ...SNAPSHOT, unit_tests }, 'g.now': READER };
  const project = await pipeline({ sources: SOURCES, transforms });
  const checked = await project.cli('check --strict');
  expect([checked.status, checked.stdout + checked.stderr]).toEqual([
    0,
    expect.stringContaining('Unit tests: 1 passed'),
  ]);
  expect((await project.cli('lineage now.valid_from')).stdout).toContain('hist.valid_from');
  for (const [yaml, message] of [
    [{ updated_at: 'v' }, 'must be a date or a timestamp'],
    [{ check_columns: 'vv' }, '`check_columns` names vv'],
    [{ sql: 'select *, 1 as valid_to from src' }, 'which the snapshot adds itself'],
  ]) {
    const { diagnostics } = await project.define('g.hist', { ...SNAPSHOT, ...yaml }).json('check');
    expect(diagnostics).toMatchObject([
      { file: 'transforms/g/hist.yml', message: expect.stringContaining(message) },
    ]);
  }
});

test.each([
  [{ materialize: 'snapshot' }, 'a snapshot needs `unique_key`'],
  [{ updated_at: 't' }, '`updated_at` applies only to a snapshot'],
  [{ on_schema_change: 'sync' }, 'applies only to an incremental table or a snapshot'],
  [{ full_refresh: false }, 'cannot keep a table'],
  [{ ...SNAPSHOT, full_refresh: true }, 'never refreshed'],
  [{ ...SNAPSHOT, partition_by: 'v' }, 'does not apply to a snapshot'],
  [{ ...SNAPSHOT, valid_columns: { from: 'Valid_To' } }, 'two columns one name'],
  [{ ...SNAPSHOT, sql: "select * from src where t > '{{ interval_start }}'" }, 'would close every key'],
  [{ ...SNAPSHOT, sql: 'select * from hist' }, 'which it reads'],
])('compile refuses %j', async (yaml, message) => {
  const project = await pipeline({ sources: SOURCES, transforms: { 'g.hist': yaml } });
  expect((await project.json('compile')).diagnostics).toMatchObject([
    { severity: 'error', message: expect.stringContaining(message) },
  ]);
});
