import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf, statusesOf } from '../support/pipeline.ts';

keepWarehousesOpen();

describe('data tests', () => {
  const DOUBLED = 'select 4242 as n from range(2)';

  test('a failure shows the count and rows, keeps the earlier table, and skips what follows', async () => {
    const tests = [{ unique: ['n'] }];
    const project = await pipeline({ transforms: { 'g.a': { tests }, 'g.b': { from: ['a'] } } });
    await project.cli('run');
    const { status, stdout } = await project.define('g.a', { sql: DOUBLED, tests }).cli('run');
    expect([status, stdout]).toEqual([
      1,
      expect.stringMatching(/unique.*failed on \d rows?[\s\S]*a.yml:\d[\s\S]*4242/),
    ]);
    expect(await project.statuses('history --run 2')).toEqual({ a: 'failed', b: 'skipped' });
    expect(await project.query('from a')).toEqual([[1]]);
  });

  test('a warning is reported, and commits', async () => {
    const project = await pipeline({
      transforms: { 'g.a': { sql: DOUBLED, tests: [{ unique: ['n'], severity: 'warn' }] } },
    });
    expect(await project.cli('run')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('warning g.a'),
    });
    expect(await project.query('from a')).toEqual([[4242], [4242]]);
  });

  test('a table that a test reads is built first', async () => {
    const tests = [{ relationships: { column: 'n', to: 'z', field: 'n' } }, { sql: 'from a except from y' }];
    const project = await pipeline({ transforms: { 'g.a': { tests }, 'g.y': {}, 'g.z': {} } });
    expect((await project.cli('run --connections 1')).status).toBe(0);
  });

  test('`test` judges the tables as they are, and changes nothing', async () => {
    const tests = [{ not_null: ['n'] }, { accepted_values: { column: 'n', values: [1] } }];
    const project = await pipeline({ transforms: { 'g.a': { tests } } });
    await project.cli('run');
    expect(await project.cli('test')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('2 passed'),
    });
    await project.query('insert into a values (2), (3)');
    const { status, json } = await project.cli('test --format json');
    expect([status, json.transforms[0].failures]).toMatchObject([1, [{ count: 2 }]]);
    expect(await project.query('select count(*) from a')).toEqual([[3]]);
  });
});

describe('an incremental table', () => {
  const sql = '{{#if is_incremental}}select max(n) + 1 as n from {{ this }}{{else}}select 1 as n{{/if}}';

  test('grows from `this`, and is built anew by --full-refresh', async () => {
    const project = await pipeline({ transforms: { 'g.a': { sql, materialize: 'incremental' } } });
    for (const _ of [1, 2, 3]) await project.cli('run');
    expect(await project.query('from a')).toEqual([[1], [2], [3]]);
    await project.cli('run --full-refresh');
    expect(await project.query('from a')).toEqual([[1]]);
  });

  test('says what to do when its columns change', async () => {
    const project = await pipeline({ transforms: { 'g.a': { materialize: 'incremental' } } });
    await project.cli('run');
    const { status, stdout } = await project
      .define('g.a', { sql: 'select 1 as n, 2 as extra', materialize: 'incremental' })
      .cli('run');
    expect([status, stdout]).toEqual([1, expect.stringMatching(/extra[\s\S]*--full-refresh/)]);
  });

  test('can be made of a view, and a view of it', async () => {
    const project = await pipeline({ transforms: {} });
    for (const materialize of ['view', 'incremental', 'view', 'table']) {
      expect((await project.define('g.a', { materialize }).cli('run')).status).toBe(0);
      const kind = await project.query(
        "select table_type from information_schema.tables where table_name = 'a'",
      );
      expect(kind).toEqual([[materialize === 'view' ? 'VIEW' : 'BASE TABLE']]);
    }
  });
});

describe('a seed', () => {
  const seeded = async (csv) =>
    (await pipeline({ transforms: { 'g.a': { sql: 'from zips' }, 'g.other': {} } })).write({
      'seeds/zips.csv': csv,
    });
  const isLoadedBy = async (project, command) => /seed +main.zips/.test((await project.cli(command)).stderr);

  test('is loaded before a run that reads it, if it is missing or changed', async () => {
    const project = await seeded('zip\n01234\n');
    expect(await isLoadedBy(project, 'run -s other')).toBe(false);
    expect([await isLoadedBy(project, 'run'), await isLoadedBy(project, 'run')]).toEqual([true, false]);
    await project.query('drop table zips');
    expect(await isLoadedBy(project, 'run')).toBe(true);
    await project.write({ 'seeds/zips.csv': 'zip\n00007\n' }).cli('run');
    expect(await project.query('from a')).toEqual([['00007']]);
  });

  test('that is ambiguous fails its readers, and names the cause', async () => {
    const run = await (await seeded('day\n01/02/2026\n')).json('run');
    expect(statusesOf(run)).toEqual({ a: 'failed', other: 'success' });
    expect(resultOf(run, 'a')).toMatchObject({
      file: 'seeds/zips.csv',
      reason: expect.stringContaining('01/02/2026'),
    });
  });
});

test('old commit markers are removed', async () => {
  const project = await pipeline({ transforms: { 'g.a': {} } });
  await project.cli('run');
  project.clock.set('2026-02-01 00:00');
  await project.cli('run');
  expect(await project.query("select split_part(attempt, '_', 1) from _etlcraft.markers")).toEqual([['r2']]);
});

test('a value from `env` is in no record of a failed test, however it is cut or used', async () => {
  const sql = "select {{ literal (env 'TOKEN') }} from a";
  const project = await pipeline({ transforms: { 'g.a': { tests: [{ sql }] } } });
  project.env.TOKEN = `sk_live_${'0123456789'.repeat(6)}`;
  const { status, stdout, stderr } = await project.cli('run');
  const record = JSON.stringify(await project.json('history --run 1'));
  expect([status, stdout + stderr + record]).toEqual([1, expect.not.stringContaining('sk_live')]);
});
