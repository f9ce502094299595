import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf, statusesOf } from '../support/pipeline.ts';
import { copyOf } from '../support/project.ts';

keepWarehousesOpen();

const ENDLESS = 'select count(*) as n from range(1e15::bigint)';
const started = ({ stderr }) => [...stderr.matchAll(/start +\w+\.(\w+)/g)].map(([, name]) => name);

describe('the template', () => {
  const CITY_SALES = [
    ['Leeds', 3, 210],
    ['Lyon', 1, 40],
    ['Oslo', 1, 120],
  ];
  const citySales = (shop) =>
    shop.query('select city, orders, revenue::integer from transforms.city_sales order by city');

  test('gives the rows that its README shows, and a selection runs every time', async () => {
    const shop = copyOf();
    expect((await shop.cli('run')).status).toBe(0);
    expect(await citySales(shop)).toEqual(CITY_SALES);
    for (const _ of [1, 2]) {
      const statuses = statusesOf(await shop.json('run --select order_shipping+'));
      expect(statuses).toMatchObject({ order_shipping: 'success', city_sales: 'success' });
    }
  });

  test('with catalog_items broken skips what follows, runs the rest, and keeps the old tables', async () => {
    const shop = copyOf();
    await shop.cli('run');
    shop.write({
      'transforms/run_1st/catalog_items.sql':
        'create or replace table transforms.catalog_items as\r\nselect {{ vars.premium_price }}, prise from range(3)',
    });
    const { status, stdout } = await shop.cli('run');
    expect(status).toBe(1);
    expect(stdout).toMatch(/failed run_1st.catalog_items: .*prise[\s\S]*catalog_items.sql:2:34/);
    expect(stdout).toContain('run_1st.orders was skipped');
    expect(statusesOf(await shop.json('history --run 2'))).toMatchObject({
      catalog_items: 'failed',
      orders: 'skipped',
      order_shipping: 'skipped',
      sales_lookup: 'success',
      customers: 'success',
    });
    expect(await citySales(shop)).toEqual(CITY_SALES);
    expect((await shop.cli('ls -s result:failed')).stdout).toBe('run_1st.catalog_items\n');
  });
});

describe('order', () => {
  test('holds through transforms that are not selected', async () => {
    const project = await pipeline({
      transforms: { 'g.z': {}, 'g.m': { from: ['z'] }, 'g.a': { from: ['m'] } },
    });
    await project.cli('run');
    const { stderr } = await project.cli('run -s a z');
    expect(stderr).toMatch(/success +g.z.*\n.*start +g.a/);
  });

  test('puts the longest remaining path first', async () => {
    const project = await pipeline({
      transforms: { 'g.a': {}, 'g.x': {}, 'g.y': { from: ['x'] }, 'g.z': { from: ['y'] } },
    });
    expect(started(await project.cli('run --connections 1')).slice(0, 2)).toEqual(['x', 'y']);
  });

  test.each([1, 3])('executes %i at once, and no more', async (connections) => {
    const transforms = Object.fromEntries([...'abcdefgh'].map((name) => [`g.${name}`, {}]));
    const project = await pipeline({ transforms, target: { connections } });
    const executing = new Set();
    let most = 0;
    let fill = () => {};
    const full = new Promise<void>((resolve) => {
      fill = resolve;
    });
    const onStep = async (step, id) => {
      if (step === 'recorded') executing.delete(id);
      if (step !== 'started') return;
      most = Math.max(most, executing.add(id).size);
      if (most === connections) fill();
      await full;
    };
    await project.start('run', { onStep }).done;
    expect(most).toBe(connections);
  });
});

describe('links', () => {
  test.each([
    ['mend', ['success', 'always', 'has_data']],
    ['empty', ['success', 'always']],
    ['break', ['failure', 'always']],
  ])('after `%s`, those of the types %j are satisfied', async (change, expected) => {
    const types = ['success', 'failure', 'always', 'has_data'];
    const downstream = types.map((type) => [`g.${type}`, { depends_on: [{ transform: 'up', type }] }]);
    const project = await pipeline({ transforms: { 'g.up': {}, ...Object.fromEntries(downstream) } });
    const run = await project[change]('up').json('run');
    expect(types.filter((type) => statusesOf(run)[type] === 'success')).toEqual(expected);
    expect(run.status).toBe(change === 'break' ? 'failed' : 'success');
  });

  test.each([
    ['all', 'skipped'],
    [3, 'skipped'],
    [2, 'success'],
    ['any', 'success'],
  ])('with one of three failed, `needs: %s` gives %s', async (needs, status) => {
    const depends_on = ['a', 'b', 'c'].map((transform) => ({ transform }));
    const project = await pipeline({
      transforms: { 'g.a': {}, 'g.b': {}, 'g.c': {}, 'g.last': { depends_on, needs } },
    });
    expect((await project.break('b').statuses('run')).last).toBe(status);
  });

  test('`needs` does not excuse an inferred link', async () => {
    const last = { from: ['b'], depends_on: [{ transform: 'a' }], needs: 'any' };
    const project = await pipeline({ transforms: { 'g.a': {}, 'g.b': {}, 'h.last': last } });
    expect((await project.break('b').json('run')).groups).toContainEqual({ id: 'h', status: 'failed' });
  });
});

describe('flags', () => {
  test('--fail-fast stops what executes and what waits', async () => {
    const project = await pipeline({
      transforms: { 'g.bad': {}, 'g.slow': { sql: ENDLESS }, 'g.z': { from: ['slow'] } },
    });
    const { status, json } = await project.break('bad').cli('run --fail-fast --format json');
    expect([status, statusesOf(json)]).toEqual([1, { bad: 'failed', slow: 'skipped', z: 'skipped' }]);
  });

  test('--dry-run prints the rendered SQL, and records nothing', async () => {
    const project = await pipeline({
      transforms: { 'g.a': { sql: "select '{{ run_date }}', {{ literal vars.x }}" } },
    });
    const { stdout } = await project.cli(['run', '--dry-run', '--date', '2025-02-03', '--var', "x=it's"]);
    expect(stdout).toContain("select '2025-02-03', 'it''s'");
    expect(['.etlcraft', 'warehouse.duckdb'].filter((path) => existsSync(join(project.root, path)))).toEqual(
      [],
    );
  });

  test("run_date is today in the project's time zone", async () => {
    const project = await pipeline({ timezone: 'America/Denver', transforms: { 'g.a': {} } });
    expect((await project.json('run')).run_date).toBe('2026-01-04');
  });

  test('--manifest needs neither the SQL nor the YAML', async () => {
    const project = await pipeline({ transforms: { 'g.a': {}, 'g.b': { from: ['a'] } } });
    await project.cli('compile');
    project.write({ transforms: null, 'etlcraft.yml': null });
    expect(await project.statuses('run --manifest .etlcraft/manifest.json')).toEqual({
      a: 'success',
      b: 'success',
    });
  });

  test.each(['--date 01/02/2026', '--connections 0', '--at 05:00', '-s nothing', '--var x'])(
    '%s is refused, and nothing runs',
    async (flag) => {
      const project = await pipeline({ transforms: { 'g.a': {} } });
      expect(await project.cli(`run ${flag}`)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('help:'),
      });
      expect((await project.json('history')).runs).toEqual([]);
    },
  );
});

describe('the record', () => {
  test('has the SQL that ran, its rows and the git commit, and no secret', async () => {
    const sql = "select {{ vars.n }} as n from range(3) where {{ literal (env 'TOKEN') }} <> ''";
    const project = await pipeline({ vars: { n: 7 }, transforms: { 'g.a': { sql } } });
    project.env.TOKEN = 'hunter2hunter2';
    const git = (...args) => execFileSync('git', args, { cwd: project.root, encoding: 'utf8' }).trim();
    git('init', '-q');
    git(
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@example.com',
      'commit',
      '-q',
      '--allow-empty',
      '-m',
      'first',
    );
    await project.cli('run');
    const record = await project.json('history --run 1');
    expect(record.git_commit).toBe(git('rev-parse', 'HEAD'));
    expect(resultOf(record, 'a')).toMatchObject({ rows: 3, sql: expect.stringContaining('select 7 as n') });
    project.write({ 'transforms/g/a.sql': "select error({{ literal (env 'TOKEN') }})" });
    const { stdout, stderr } = await project.cli('run');
    expect(stdout + stderr + project.read('.etlcraft/dev.db')).not.toContain('hunter2');
  });

  test('shows live progress and colour on a terminal only', async () => {
    const project = await pipeline({ transforms: { 'g.a': {} } });
    let terminal = '';
    const stderr = { isTTY: true, write: (text) => (terminal += text) };
    await project.start('run', { stderr }).done;
    expect(terminal).toContain('[0/1] executing g.a');
    expect(terminal).toContain('\x1b[32m');
    const plain = await project.cli('run');
    expect(plain.stdout + plain.stderr).not.toContain('\x1b');
  });
});

describe('retries and timeouts', () => {
  test('the delay grows, holds no connection, and each attempt is recorded', async () => {
    const flaky = { sql: "from 'late.csv'", retries: 3, retry_delay: '20s' };
    const project = await pipeline({
      target: { connections: 1 },
      transforms: { 'g.flaky': flaky, 'g.other': {} },
    });
    const running = project.start('run');
    await running.printed(/retry +g.flaky in 20s/);
    await running.printed(/success +g.other/);
    await project.clock.awaited(20_000);
    project.clock.advance(20_000);
    await project.clock.awaited(40_000);
    project.write({ 'late.csv': 'n\n1\n' }).clock.advance(40_000);
    expect((await running.done).status).toBe(0);
    const { attempts } = resultOf(await project.json('history --run 1'), 'flaky');
    expect(attempts.map(({ status }) => status)).toEqual(['failed', 'failed', 'success']);
  });

  test('retries come to an end', async () => {
    const project = await pipeline({ transforms: { 'g.a': { retries: 2, retry_delay: '0s' } } });
    const run = await project.break('a').cli('run');
    expect([run.status, started(run)]).toEqual([1, ['a', 'a', 'a']]);
  });

  test('a timeout cancels the query and leaves the earlier table', async () => {
    const project = await pipeline({ transforms: { 'g.a': {} } });
    await project.cli('run');
    const running = project.define('g.a', { sql: ENDLESS, timeout: '2h' }).start('run');
    await project.clock.awaited(7_200_000);
    project.clock.advance(7_200_000);
    expect(await running.done).toMatchObject({ status: 1, stdout: expect.stringContaining('timeout of 2h') });
    expect(await project.query('from a')).toEqual([[1]]);
  });
});
