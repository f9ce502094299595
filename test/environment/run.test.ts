import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { confined, inProduction, targetState } from '../support/environment.ts';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { project as newProject } from '../support/project.ts';

keepWarehousesOpen();

const RAW = 'create schema raw; create table raw.events as select range::int as n from range(1, 4)';
const CHAIN = {
  'transforms/g/a.sql': 'select n from raw.events',
  'transforms/g/total.sql': 'select sum(n)::int as n from a',
};
const TENFOLD = { 'transforms/g/a.sql': 'select n * 10 as n from raw.events' };
const tablesIn = async (project, schema) =>
  (
    await project.query(
      `select table_name from information_schema.tables where table_schema = '${schema}' order by 1`,
    )
  ).flat();

test("a read takes the environment's table if there is one, and says how old it is", async () => {
  const project = await inProduction(CHAIN, RAW);
  project.write(TENFOLD);
  await confined(project, 'run -e alice -s total');
  expect(await project.query('from main__alice.total')).toEqual([[6]]);
  expect((await confined(project, 'run -e alice')).stderr).not.toContain('earlier');
  const later = await confined(project, 'run -e alice -s total');
  expect(later.stderr).toMatch(/main\.a from an earlier run of alice, built .* ago/);
  expect(await project.query('from main__alice.total')).toEqual([[60]]);
});

test('all unsafe statements are refused before anything runs, in every branch', async () => {
  const project = await inProduction(CHAIN, RAW);
  project.write({
    'transforms/g/export.sql': "create or replace table e as from a;\ncopy a to 'a.csv';",
    'transforms/g/late.sql':
      "create table if not exists late (n int);\n{{#if is_incremental}}\ncopy a to 'b.csv';\n{{/if}}",
  });
  const { json } = await confined(project, 'run -e alice --format json', 2);
  expect(json.diagnostics).toMatchObject([
    { code: 'unsafe-in-environment', file: 'transforms/g/export.sql', line: 2 },
    { code: 'unsafe-in-environment', file: 'transforms/g/late.sql', line: 3 },
  ]);
  expect(json.error.help).toContain('--exclude g.export g.late');
  await confined(project, 'backfill -e alice -s export --from 2026-01-01 --to 2026-01-01', 2);
  expect(await tablesIn(project, 'main__alice')).toEqual([]);
  await confined(project, 'run -e alice --exclude g.export g.late');
});

test("errors and the history keep the user's names and places", async () => {
  const project = await inProduction(CHAIN, RAW);
  const sql = 'select (select 1 from a), nope from a';
  project.write({
    'transforms/g/total.sql': sql,
    'transforms/g/w.sql': 'create table a2 (n int); create table a2 (n int)',
  });
  const { stdout, stderr } = await confined(project, 'run -e alice', 1);
  expect(stdout).toContain(`transforms/g/total.sql:1:${sql.indexOf('nope') + 1}`);
  const history = await project.cli('history total --run 1 -e alice');
  expect(history.stdout).toContain(sql);
  expect(stdout + stderr + history.stdout).not.toContain('__alice');
});

test('a dry run shows the SQL that would be sent, and creates nothing', async () => {
  const project = await inProduction(CHAIN, RAW);
  const sqlOfTotal = async (flags) =>
    (await project.json(`run -e alice --dry-run${flags}`)).transforms.at(-1).sql.replaceAll('"', '');
  expect(await sqlOfTotal('')).toContain('main__alice.a');
  expect(await sqlOfTotal(' -s total')).not.toContain('main__alice.a');
  expect(await project.query(`from duckdb_schemas() where contains(schema_name, 'alice')`)).toEqual([]);
  expect(existsSync(join(project.root, '.etlcraft', 'environments'))).toBe(false);
  await project.cli('run -e alice -s a');
  expect(await sqlOfTotal(' -s total')).toContain('main__alice.a');

  const fresh = newProject(CHAIN);
  expect((await fresh.cli('run -e alice --dry-run')).status).toBe(0);
  expect(existsSync(join(fresh.root, 'warehouse.duckdb'))).toBe(false);
});

describe('a table to be changed', () => {
  const INCREMENTAL = {
    'transforms/g/log.sql': `select n, {{#if is_incremental}}'added'{{else}}'first'{{/if}} as how from raw.events
      {{#if is_incremental}}where n > (select max(n) from {{ this }}){{/if}}`,
    'transforms/g/log.yml': { materialize: 'incremental' },
    'transforms/g/script.sql': `{{#if is_incremental}}insert into {{ target.schema }}.script select max(n) + 1 from script
      {{else}}create or replace table script as select 1 as n{{/if}}`,
    'transforms/g/whole.sql': 'select n from raw.events',
  };
  const HOW = 'select how, count(*) from main__alice.log group by 1 order by 1';

  test('is copied once, so that an increment is tried as it will really run', async () => {
    const project = await inProduction(INCREMENTAL, RAW);
    await project.query('insert into raw.events values (4)');
    const { stderr } = await confined(project, 'run -e alice');
    expect(stderr.match(/(?<=copy +)main\.\w+/g).sort()).toEqual(['main.log', 'main.script']);
    expect(await project.query(HOW)).toEqual([
      ['added', 1],
      ['first', 3],
    ]);
    expect((await confined(project, 'run -e alice')).stderr).not.toMatch(/copy +main/);
    expect(await project.query('from main__alice.script order by 1')).toEqual([[1], [2], [3]]);
  });

  test('is not copied for --full-refresh, unless the script cannot build it', async () => {
    const project = await inProduction(INCREMENTAL, RAW);
    project.write({
      'transforms/h/fix.sql': 'create schema if not exists raw; delete from raw.other where n = 1',
    });
    await project.query('create table raw.other as from raw.events');
    const { stderr } = await confined(project, 'run -e alice --full-refresh');
    expect(stderr.match(/(?<=copy +)\w+\.\w+/g)).toEqual(['raw.other']);
    expect(await project.query(HOW)).toEqual([['first', 3]]);
    expect(await project.query('from raw__alice.other order by 1')).toEqual([[2], [3]]);
  });

  test("is refused if it is a view of the target's", async () => {
    const project = await inProduction(CHAIN, `${RAW}; create view raw.v as from raw.events`);
    project.write({ 'transforms/g/w.sql': 'delete from raw.v' });
    const { stderr } = await confined(project, 'run -e alice', 2);
    expect(stderr).toContain('unsafe-in-environment');
    expect(await tablesIn(project, 'main__alice')).toEqual([]);
  });
});

describe("the project's views and macros", () => {
  const LAYERS = {
    ...CHAIN,
    'transforms/g/b.sql': 'select 100 as n',
    'transforms/g/low.sql': 'select n from a union all select n from b',
    'transforms/g/low.yml': { materialize: 'view' },
    'transforms/g/high.sql': `create or replace table side as select 1 as n;
      drop view if exists high; create view high as select n from low;
      create macro if not exists summed() as (select sum(n)::int from high);
      create or replace view apart as select 0 as n`,
    'transforms/g/total.sql': 'select summed() + n as n from apart',
  };

  test("are created where they stand over the environment's tables, however deep", async () => {
    const project = await inProduction(LAYERS, RAW);
    project.write(TENFOLD);
    await confined(project, 'run -e alice -s a total');
    expect(await project.query('from main__alice.total')).toEqual([[160]]);
    expect(await tablesIn(project, 'main__alice')).toEqual(['a', 'high', 'low', 'total']);

    project.write({ 'transforms/g/b.sql': 'select 200 as n' });
    await confined(project, 'run -e alice -s b');
    await confined(project, 'run -e alice -s total');
    expect(await project.query('from main__alice.total')).toEqual([[260]]);
  });

  test('are created for `test` too', async () => {
    const project = await inProduction(
      { ...LAYERS, 'transforms/g/low.yml': { materialize: 'view', tests: [{ unique: 'n' }] } },
      RAW,
    );
    await confined(project, 'test -e alice');
    project.write({ 'transforms/g/a.sql': 'select 100 as n' });
    await confined(project, 'run -e alice -s a');
    expect((await confined(project, 'test -e alice', 1)).stdout).toMatch(/failed g.low/);
    await confined(project, 'test');
  });

  test("do not give way to the target's once the environment has lost them", async () => {
    const project = await inProduction({ ...CHAIN, 'transforms/g/a.yml': { materialize: 'view' } }, RAW);
    project.write(TENFOLD);
    await confined(project, 'run -e alice -s a');
    await project.query('drop view main__alice.a');
    await confined(project, 'run -e alice -s total');
    expect(await project.query('from main__alice.total')).toEqual([[60]]);
  });
});

test("a seed is loaded there only if the target's is missing or differs", async () => {
  const project = await inProduction({
    'seeds/rates.csv': 'n\n1\n',
    'transforms/g/v.sql': 'select n from rates',
    'transforms/g/v.yml': { materialize: 'view' },
    'transforms/g/a.sql': 'select n from v',
  });
  await confined(project, 'run -e alice -s a');
  expect(await tablesIn(project, 'main__alice')).toEqual(['a']);
  for (const n of [2, 1]) {
    project.write({ 'seeds/rates.csv': `n\n${n}\n` });
    await confined(project, 'run -e alice -s a');
    expect(await project.query('from main__alice.a')).toEqual([[n]]);
  }
});

test.each(['drop table raw.events', 'drop schema raw cascade; create schema raw'])(
  "after `%s`, the target's is not read instead",
  async (sql) => {
    const project = await inProduction(CHAIN, RAW);
    project.write({ 'transforms/g/tidy.sql': sql });
    await confined(project, 'run -e alice -s tidy');
    // As in another checkout.
    project.write({ '.etlcraft': null });
    const { stdout } = await confined(project, 'run -e alice -s a', 1);
    expect(stdout).toMatch(/raw\.events was dropped in this environment/);
    const shown = await project.cli('show a -e alice');
    expect(shown.stderr).toMatch(/raw\.events was dropped in this environment/);
  },
);

test('a DROP hides nothing if it was rolled back, or once the table has been built again and cleaned', async () => {
  const project = await inProduction(CHAIN, RAW);
  const tidy = (sql, status = 0) =>
    confined(project.write({ 'transforms/g/tidy.sql': sql }), 'run -e alice -s tidy', status);
  await tidy('drop table raw.events; select nope', 1);
  await confined(project, 'run -e alice -s a');
  await tidy('drop table raw.events');
  await tidy('create table raw.events as select 7 as n');
  await confined(project, 'clean raw.events -e alice --yes');
  await confined(project, 'run -e alice --exclude tidy');
  expect(await project.query('from main__alice.total')).toEqual([[6]]);
});

test("a write to another environment's schema is refused", async () => {
  const project = await inProduction(CHAIN, RAW);
  await confined(project, 'run -e bob');
  project.write({ 'transforms/g/w.sql': 'delete from main__bob.a' });
  const { stderr } = await confined(project, 'run -e alice -s w', 2);
  expect(stderr).toMatch(/unsafe-in-environment.*main__bob/s);
});

test("no table of an environment's keeps the target from replacing a macro", async () => {
  const project = await inProduction({ 'transforms/g/m.sql': 'create or replace macro f(x) as x + 1' });
  for (const [sql, transaction] of [
    ['create table t (a int default f(1))', false],
    ['create table t (a int check (f(a) > 0))', true],
    ['create table t (a int, b as (f(a)))', true],
    ['create table t (a int); alter table t alter a set default f(1)', true],
    ['create table t (a int); create index i on t (f(a))', true],
    ['create macro g(x) as f(x); create table t (a int default g(1))', true],
  ]) {
    project.write({ 'transforms/g/t.sql': sql, 'transforms/g/t.yml': { transaction } });
    const { stdout } = await project.cli('run -e alice -s t');
    expect(stdout, String(sql)).toMatch(/the target's macro main\.f.*t\.sql:1/s);
  }
  await confined(project, 'run -e alice -s m t');
  expect((await project.cli('run -s m')).status).toBe(0);
});

test("help on a wrong run names the environment's history", async () => {
  const project = await inProduction(CHAIN, RAW);
  await project.cli('run -e alice');
  for (const command of ['history --run 9', 'history --run x', 'cancel 9'])
    expect((await project.cli(`${command} -e alice`)).stderr).toContain('`etlcraft history -e alice`');
});

describe('appends', () => {
  const APPEND = {
    'transforms/g/days.sql': `create table if not exists days (day date); insert into days values ('{{ run_date }}')`,
  };
  const COUNT = 'select count(*) from main__alice.days';

  test.each(['started', 'committed'])(
    'a process killed when the job has %s is recovered, and appends once',
    async (step) => {
      const project = await inProduction(APPEND);
      const before = await targetState(project);
      await project.killAt(step, 'g.days', 'run -e alice --date 2026-01-01');
      expect((await project.cli('retry -e alice')).stderr).toContain('closed a run whose process had died');
      expect(await project.query(COUNT)).toEqual([[2]]);
      expect(await targetState(project)).toEqual(before);
    },
  );

  test('a backfill copies once, and a repeat or a lost table is warned of', async () => {
    const project = await inProduction(APPEND);
    await confined(project, 'backfill -e alice -s days --from 2026-01-01 --to 2026-01-02 --allow-append');
    expect(await project.query(COUNT)).toEqual([[3]]);
    expect((await confined(project, 'run -e alice --date 2026-01-02')).stderr).toContain('safe to repeat');
    await project.query('drop table main__alice.days');
    const { stderr } = await confined(project, 'run -e alice --date 2026-01-02');
    expect(stderr).not.toContain('safe to repeat');
    expect(stderr).toContain("its copy may hold this run's date already");
    expect(stderr).toMatch(/main\.days .*is gone/);
  });
});
