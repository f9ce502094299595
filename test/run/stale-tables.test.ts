import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf } from '../support/pipeline.ts';

keepWarehousesOpen();

const NEW_DAYS = 'select day from raw {{#if is_incremental}} where day > (select max(day) from t) {{/if}}';

describe('an incremental table that is empty', () => {
  async function emptyAtFirst(transform) {
    const project = await pipeline({ transforms: { 'g.t': transform } });
    await project.query('create table raw (day integer)');
    await project.cli('run');
    await project.query('insert into raw values (1), (2)');
    return project;
  }
  const script = (create) =>
    `{{#if is_incremental}} insert into t {{else}} ${create} t as {{/if}} ${NEW_DAYS}`;

  test.each([
    { sql: NEW_DAYS, materialize: 'incremental' },
    { sql: NEW_DAYS, materialize: 'incremental', unique_key: ['day'] },
    { sql: script('create or replace table') },
    { sql: script('drop table if exists t; create table') },
  ])('is built whole, and then added to: %j', async (transform) => {
    const project = await emptyAtFirst(transform);
    expect(resultOf(await project.json('run --date 2026-01-06'), 't')).toMatchObject({ rows: 2, reason: '' });
    await project.query('insert into raw values (3)');
    expect(resultOf(await project.json('run --date 2026-01-07'), 't').rows).toBe(1);
    expect(await project.query('from t order by 1')).toEqual([[1], [2], [3]]);
  });

  test('keeps what hangs on it, and takes all rows', async () => {
    const project = await emptyAtFirst({ sql: NEW_DAYS, materialize: 'incremental' });
    await project.query('create index by_day on t (day)');
    await project.cli('run');
    expect(await project.query('select count(*), (select index_name from duckdb_indexes()) from t')).toEqual([
      [2, 'by_day'],
    ]);
  });

  test('says so if its script cannot build it whole, and nothing came in', async () => {
    const project = await emptyAtFirst({ sql: script('create table') });
    expect(resultOf(await project.json('run'), 't')).toMatchObject({
      status: 'success',
      reason: expect.stringContaining('main.t is empty and stays so'),
    });
  });
});

describe('a table that the store knows to have been built', () => {
  test.each([
    { sql: "select '{{ run_date }}' as d", materialize: 'incremental', partition_by: 'd' },
    { sql: "create table if not exists t (d date); insert into t values ('{{ run_date }}')" },
  ])('gives a warning when it is gone: %j', async (transform) => {
    const project = await pipeline({
      groups: { g: { schedule: { at: '04:00' } } },
      transforms: { 'g.t': transform },
    });
    await project.tick('03:00');
    expect(resultOf((await project.tick('04:00'))[0], 't').reason).toBe('');
    project.write({ 'warehouse.duckdb': null }).clock.set('2026-01-06 04:00');
    const warning = 'it succeeded in run 1, but main.t is gone';
    expect((await project.cli('tick')).stderr).toContain(`warning: g.t: ${warning}`);
    expect((await project.cli('why t')).stdout).toContain(warning);
    expect(resultOf((await project.tick('2026-01-07 04:00'))[0], 't').reason).toBe('');
  });

  test('gives none for a view that becomes an incremental table', async () => {
    const project = await pipeline({ transforms: { 'g.t': { materialize: 'view' } } });
    await project.cli('run');
    project.define('g.t', { materialize: 'incremental' });
    expect(resultOf(await project.json('run'), 't')).toMatchObject({ status: 'success', reason: '' });
  });
});

describe('a query with a statement beside it', () => {
  const sql = "set timezone = 'UTC'; select 2 as x";

  test.each([{}, { materialize: 'view' }, { sql, materialize: 'table' }])(
    'fails if it used to build its table: %j',
    async (before) => {
      const project = await pipeline({ transforms: { 'g.t': { sql: 'select 1 as x', ...before } } });
      await project.cli('run');
      project.define('g.t', { sql });
      expect(resultOf(await project.json('run'), 't')).toMatchObject({
        status: 'failed',
        reason: expect.stringContaining('its query built main.t in run 1'),
      });
      project.define('g.t', { sql, materialize: 'table' });
      expect((await project.cli('retry')).status).toBe(0);
      expect(await project.query('from t')).toEqual([[2]]);
      project.define('g.t', { sql, writes: [] });
      expect((await project.cli('run')).status).toBe(0);
    },
  );

  test('runs as a script if it never did', async () => {
    const project = await pipeline({ transforms: { 'g.t': { sql } } });
    await project.cli('run');
    expect((await project.cli('run')).status).toBe(0);
  });
});
