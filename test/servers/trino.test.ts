import { describe, expect, inject, test } from 'vitest';
import { project } from '../support/project.ts';
import { eventually, queryTrino, randomName, statuses } from './projects.ts';
import { proxyTo } from './proxy.ts';
import { freePorts } from './support.ts';

/** A project with a schema of its own, over TLS unless `warehouse` says otherwise. */
function onTrino(files, warehouse = {}, target = {}) {
  const schema = randomName('s');
  const { password, ...tls } = inject('trinoTls');
  const keys = { type: 'trino', catalog: 'memory', ...tls, password: '{{ env "PASSWORD" }}', ...warehouse };
  const dev = { warehouse: keys, schema, ...target };
  const made = project({ 'etlcraft.yml': { name: 'test', targets: { dev } }, ...files });
  made.env.PASSWORD = password;
  return Object.assign(made, {
    rows: (table: string) => queryTrino(`select * from memory.${schema}.${table} order by 1`),
    tables: async () => (await queryTrino(`show tables from memory.${schema}`)).flat().sort(),
  });
}

test('a project over tpch.tiny gives what direct queries give', async () => {
  const project = onTrino({
    'transforms/staging/lines.sql': `select o.orderkey, o.custkey, o.orderdate, l.linenumber,
        cast(l.extendedprice as decimal(12, 2)) as price
      from tpch.tiny.orders o join tpch.tiny.lineitem l on l.orderkey = o.orderkey`,
    'transforms/staging/lines.yml': { tests: [{ unique: ['orderkey', 'linenumber'] }] },
    'transforms/staging/customers.sql': `create or replace table customers as
      select c.custkey, n.name as nation from tpch.tiny.customer c join tpch.tiny.nation n using (nationkey);`,
    'transforms/marts/nations.sql':
      'select nation, sum(price) as revenue from lines join customers using (custkey) group by 1',
    'transforms/marts/nations.yml': { materialize: 'view' },
    'transforms/marts/daily.sql': `select orderdate, count(*) as lines from lines
      where orderdate = date '{{ run_date }}' group by 1`,
    'transforms/marts/daily.yml': { materialize: 'incremental', partition_by: 'orderdate' },
  });
  const nodes = await queryTrino("select coordinator from system.runtime.nodes where state = 'active'");
  expect(nodes.flat().sort()).toEqual([false, true]);
  expect(await project.spawn('run --date 1995-03-01').done).toMatchObject({ status: 0 });
  expect(await project.cli('backfill -s daily --from 1995-03-01 --to 1995-03-02')).toMatchObject({
    status: 0,
  });

  const joined = 'tpch.tiny.lineitem join tpch.tiny.orders using (orderkey)';
  const nations =
    await queryTrino(`select nation.name, sum(cast(extendedprice as decimal(12, 2))) from ${joined}
    join tpch.tiny.customer using (custkey) join tpch.tiny.nation using (nationkey) group by 1 order by 1`);
  const daily = await queryTrino(`select orderdate, count(*) from ${joined}
    where orderdate in (date '1995-03-01', date '1995-03-02') group by 1 order by 1`);
  expect([nations.length, daily.length]).toEqual([25, 2]);
  expect(await project.rows('nations')).toEqual(nations);
  expect(await project.rows('daily')).toEqual(daily);
  expect(await project.tables()).toEqual(['customers', 'daily', 'lines', 'nations']);
});

describe('a user and a password over TLS', () => {
  const FILES = { 'transforms/g/who.sql': 'select current_user as name' };

  test('pass `debug`, and are whom the SQL runs as', async () => {
    const project = onTrino(FILES);
    const { ok, checks } = await project.json('debug');
    expect(checks).toContainEqual({ ok: true, check: 'create a view in schema _etlcraft' });
    expect(ok).toBe(true);
    expect(await project.spawn('run').done).toMatchObject({ status: 0 });
    expect(await project.rows('who')).toEqual([[inject('trinoTls').user]]);
  });

  test.each([
    ['a wrong password', async () => ({}), /refused the credentials/],
    ['an unknown authority', async () => ({ ca_file: undefined }), /certificate.*ca_file/s],
    ['plain HTTP', async () => ({ url: inject('trinoUrl') }), /will not be sent over plain HTTP/],
    ['a closed port', async () => ({ url: `https://127.0.0.1:${await freePorts(1)}` }), /ECONNREFUSED/],
  ])('%s is named without the secret', async (_, keys, message) => {
    const project = onTrino(FILES, await keys());
    project.env.PASSWORD = 'hunter2';
    for (const command of ['run', 'debug']) {
      const { status, stdout, stderr } = await project.cli(command);
      expect(stdout + stderr).toMatch(message);
      expect(stdout + stderr).not.toContain('hunter2');
      expect(status).toBe(3);
    }
  });
});

test('`debug` names a catalog that takes no tables', async () => {
  const { status, stdout } = await onTrino({}, { catalog: 'tpch' }, { schema: 'tiny' }).cli('debug');
  expect(stdout).toMatch(/failed +create a table in schema tiny: .*does not support/);
  expect(status).toBe(3);
});

describe('in mid-run', () => {
  const APPENDING = {
    'transforms/g/log.sql': 'select 1 as n',
    'transforms/g/log.yml': { materialize: 'incremental' },
  };
  const SWAP = /alter table \S+_new_/;

  /** A project that has run once, and whose way to the cluster a test can read and break. */
  async function proxied(target) {
    const proxy = await proxyTo(inject('trinoUrl'));
    const project = onTrino(APPENDING, { url: proxy.url, password: undefined }, target);
    await project.cli('run');
    return { proxy, project };
  }

  test('a cluster that goes away in a swap, and comes back, is waited for', async () => {
    const { proxy, project } = await proxied({ lock_wait_seconds: 120 });
    const running = project.spawn('run --format json');
    await proxy.at(SWAP, 'stall');
    proxy.down();
    await running.printed(/cannot reach Trino at .*; waiting up to 2m/);
    proxy.up();
    expect(statuses((await running.done).json)).toEqual({ log: 'success' });
    expect(await project.rows('log')).toEqual([[1], [1]]);
  });

  test('one that stays away gives status 3, and the next command finishes the swap', async () => {
    const { proxy, project } = await proxied({ lock_wait_seconds: 0.5 });
    const running = project.spawn('run');
    await proxy.at(SWAP, 'stall');
    proxy.down();
    expect(await running.done).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('cannot reach Trino'),
    });
    proxy.up();
    expect(statuses(await project.json('history --run 2'))).toEqual({ log: 'success' });
    expect(await project.rows('log')).toEqual([[1], [1]]);
    expect(await project.tables()).toEqual(['log']);
  });

  test('the query of a killed process is cancelled by the next command, and the old table stays', async () => {
    const project = onTrino(APPENDING);
    await project.cli('run');
    project.write({ 'transforms/g/log.sql': 'select max(linenumber) as n from tpch.sf10000.lineitem' });
    const endless = () =>
      queryTrino(`select 1 from system.runtime.queries
        where query like 'create table%sf10000.%' and state not in ('FINISHED', 'FAILED')`);
    const running = project.spawn('run');
    await eventually(endless).toHaveLength(1);
    running.signal('SIGKILL');
    await running.done;
    expect(statuses(await project.json('history --run 2'))).toEqual({ log: 'cancelled' });
    await eventually(endless).toEqual([]);
    expect(await project.rows('log')).toEqual([[1]]);
    expect(await project.tables()).toEqual(['log']);
  });
});
