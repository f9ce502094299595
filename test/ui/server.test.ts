import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { copyOf, project } from '../support/project.ts';
import { brokenShop, serve } from './support.ts';

describe('listening', () => {
  test('binds to 127.0.0.1, and ends well on Ctrl-C', async () => {
    const { url, running, ask } = await serve(copyOf());
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    expect((await ask('/')).headers['content-type']).toBe('text/html; charset=utf-8');
    running.signal('SIGINT');
    expect(await running.done).toMatchObject({ status: 0, stderr: '' });
  });

  test('names a port that is in use', async () => {
    const shop = copyOf();
    const { port } = await serve(shop);
    const { status, stderr } = await shop.spawn(`ui --port ${port}`).done;
    expect(status).toBe(2);
    expect(stderr).toContain(`port ${port} of 127.0.0.1 is in use`);
  });

  test.each([
    [['--port', 'http'], 'not `http`'],
    [['--port', '65536'], 'from 0 to 65,535'],
    [['--port', '0', '--host', ''], '--host is empty'],
    [['--port', '0', '--target', 'prd'], 'prd'],
  ])('refuses %j', async (options, message) => {
    const { status, stderr } = await copyOf().spawn(['ui', ...options]).done;
    expect(status).toBe(2);
    expect(stderr).toContain(message);
  });
});

describe('requests', () => {
  test('answers only to its own names and those allowed', async () => {
    const { ask, port } = await serve(copyOf(), '--allow-host', 'Pipelines.example');
    const own = [`localhost:${port}`, 'LOCALHOST:8080', `[::1]:${port}`, 'pipelines.example'];
    const foreign = [
      'other.example',
      `localhost.other.example:${port}`,
      '127.0.0.1.other.example',
      '192.0.2.1',
    ];
    for (const path of ['/', '/data/project', '/metrics']) {
      for (const host of [...own, ...foreign]) {
        const { status } = await ask(path, { headers: { host } });
        expect(status, `${host}${path}`).toBe(own.includes(host) ? 200 : 403);
      }
    }
  });

  test('only reads', async () => {
    const { ask } = await serve(copyOf());
    for (const method of ['POST', 'PUT', 'DELETE']) expect((await ask('/', { method })).status).toBe(405);
    expect(await ask('/', { method: 'HEAD' })).toMatchObject({ status: 200, body: '' });
  });

  test('serves no file of the project, and nothing that is not there', async () => {
    const { ask } = await serve(await brokenShop());
    const paths = [
      '/etlcraft.yml',
      '/seeds/raw_customers.csv',
      '/transforms/run_1st/orders.sql',
      '/warehouse.duckdb',
      '/.etlcraft/dev.db',
      '/data/../etlcraft.yml',
      '/data/transform?key=../etlcraft.yml',
      '/data/transform?key=%',
      '/data/constructor',
      '/data/group?key=__proto__',
      '/data/run?key=99',
      '/data/runs?key=last',
      '/data/timetable?key=2026-02-30',
    ];
    for (const path of paths) {
      expect(await ask(path), path).toMatchObject({ status: 404, body: 'There is nothing here.\n' });
    }
  });

  test('creates neither a warehouse nor an audit store', async () => {
    const shop = copyOf();
    const { ask, data } = await serve(shop);
    expect((await data('status')).history).toBe('none');
    expect((await ask('/metrics')).status).toBe(200);
    expect(existsSync(join(shop.root, '.etlcraft'))).toBe(false);
    expect(existsSync(join(shop.root, 'warehouse.duckdb'))).toBe(false);
  });
});

describe('answers', () => {
  test('the timetable is that of `plan`, pauses included', async () => {
    const shop = copyOf();
    await shop.cli('pause price_bands');
    const { data } = await serve(shop);
    const { days, plans, ids } = await data('timetable', '2026-01-05');
    const named = (indexes) => indexes.map((index) => ids[index]);
    const shown = days
      .flatMap(({ ticks }) => ticks)
      // A paused tick is shown too, but has no plan.
      .filter(({ plan }) => plan !== undefined)
      .map(({ at, plan }) => ({
        at: new Date(at).toISOString(),
        transforms: named(plans[plan].transforms),
        held: named(plans[plan].holds.flatMap(({ transforms }) => transforms)),
      }));
    expect(shown).toHaveLength(22);
    expect((await shop.json('plan --from 2026-01-05 --days 7')).ticks).toMatchObject(shown);
  });

  test('a backfill is listed, but is no transform’s latest status', async () => {
    const shop = project({ 'transforms/a.sql': 'select nope' });
    await shop.cli('run');
    await shop
      .write({ 'transforms/a.sql': 'select 1' })
      .cli('backfill -s a --from 2026-01-05 --to 2026-01-05');
    const { data } = await serve(shop);
    expect((await data('runs')).runs).toMatchObject([{ kind: 'backfill', status: 'success' }, { id: 1 }]);
    expect((await data('status')).statuses).toEqual({ 'default.a': 'failed' });
  });

  test('older runs come a page at a time', async () => {
    const shop = project({ 'transforms/a.sql': 'select 1' });
    await shop.cli('backfill -s a --from 2026-01-01 --to 2026-02-21');
    const { data } = await serve(shop);
    const latest = await data('runs');
    expect(latest.runs).toHaveLength(50);
    expect(latest.hasOlder).toBe(true);
    expect(await data('runs', `before=${latest.runs.at(-1).id}`)).toMatchObject({
      runs: [{ id: 2 }, { id: 1 }],
      hasOlder: false,
    });
  });

  test('a manifest serves without the files that it came from', async () => {
    const shop = copyOf();
    await shop.cli('compile');
    shop.write({ transforms: null, 'etlcraft.yml': null });
    const { data } = await serve(shop, '--manifest', '.etlcraft/manifest.json');
    expect((await data('transform', 'run_1st.orders')).writes).toEqual(['transforms.orders']);
  });

  test('an edit that removes the target does not end the server', async () => {
    const target = { warehouse: { type: 'duckdb', path: 'ci.duckdb' } };
    const shop = project({
      'etlcraft.yml': { name: 'x', targets: { ci: target } },
      'transforms/a.sql': 'select 1',
    });
    const { data } = await serve(shop, '--target', 'ci');
    shop.write({ 'etlcraft.yml': 'name: x\n' });
    expect(await data('project')).toMatchObject({
      compiles: false,
      commandOptions: { usual: ' --target ci' },
      outline: { target: 'ci' },
    });
  });
});
