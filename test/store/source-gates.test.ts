import { createRequire } from 'node:module';
import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen, releaseWarehouses } from '../support/open-warehouses.ts';
import { startLoader } from '../support/outside-loader.ts';
import { pipeline, resultOf, statusesOf } from '../support/pipeline.ts';

keepWarehousesOpen();

const MINUTE = 60_000;
const NOTIFY = [{ command: 'cat >> notices.jsonl; echo >> notices.jsonl' }];

function noticesOf(project) {
  return project
    .read('notices.jsonl')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

function load(project, time, table = 'orders') {
  return project.query(`insert into raw.${table} values (1, '${time}')`);
}

/** For a load while a command is under way. */
async function land(project, time, table = 'orders') {
  const finish = await startLoader(project, `insert into raw.${table} values (1, '${time}')`);
  await finish();
}

/** Resolves once the command has announced this many waits. */
function looked(running, count) {
  return running.printed(new RegExp(`^(?:(?:(?!next look)[^])*next look){${count}}`));
}

/** Lets a command's looks pass until it ends, and gives how often it waited. */
async function waitOut(project, running, step) {
  let looks = 0;
  while (await looked(running, looks + 1).catch(() => false)) {
    looks++;
    project.clock.advance(step);
  }
  return looks;
}

describe.each(['group', 'transform'])('a source gate of a %s', (kind) => {
  async function gated(wait, target = {}, transforms = {}) {
    const gate = { depends_on: [{ source: 'RAW.Orders', wait }] };
    const project = await pipeline({
      target: { notify: NOTIFY, ...target },
      sources: { 'raw.orders': { loaded_at: 'loaded' } },
      groups: { daily: { schedule: { at: '04:00' }, ...(kind === 'group' && gate) } },
      transforms: {
        'daily.orders': { sql: 'select n from raw.orders', ...(kind === 'transform' && gate) },
        ...transforms,
      },
    });
    await project.query('create schema raw; create table raw.orders (n int, loaded timestamp)');
    return project.write({ 'notices.jsonl': '' });
  }

  async function tickAt4(project, date = '2026-01-05') {
    await project.tick(`${date} 03:59`);
    project.clock.set('04:00');
    return project.start('tick --format json');
  }

  test('lets a 04:00 group run soon after its source lands at 04:20, and once', async () => {
    const project = await gated('30m');
    await load(project, '2026-01-04 04:10');
    await project.cli('run');
    const tick = await tickAt4(project);
    for (let minute = 1; minute <= 20; minute++) {
      await looked(tick, minute);
      project.clock.advance(MINUTE);
    }
    await looked(tick, 21);
    const waiting = (await project.cli('why orders')).stdout;
    expect(waiting).toContain('waiting for source raw.orders to have new rows');
    expect(waiting).toContain('is of 2026-01-04 04:10:00; run 1 consumed up to 2026-01-04 04:10:00');
    await land(project, '2026-01-05 04:20');
    project.clock.advance(MINUTE);
    expect((await tick.done).json.runs).toMatchObject([
      { status: 'success', transforms: [{ rows: 2, started_at: '2026-01-05T04:21:00.000Z' }] },
    ]);
    expect(await project.tick('04:30')).toEqual([]);
    expect((await project.cli('why orders')).stdout).toContain(
      'newest row is of 2026-01-05 04:20:00; before, run 1 consumed up to 2026-01-04 04:10:00',
    );
    const { gates, consumed } = await project.json('history --run 2');
    expect(gates.map(({ decision }) => decision)).toEqual(['held', 'satisfied']);
    expect(consumed).toMatchObject([
      {
        upstream: { kind: 'source', id: 'raw.orders' },
        upstream_run: null,
        loaded_at: '2026-01-05T04:20:00.000Z',
      },
    ]);
    expect(noticesOf(project)).toEqual([]);
  });

  test.each([
    [undefined, ['gate_skipped', 'gate_skipped', 'recovered']],
    ['7d', ['gate_skipped', 'recovered']],
  ])('tells a person if it never lands, with remind %s', async (remind, events) => {
    const project = await gated(undefined, { remind });
    expect(await waitOut(project, await tickAt4(project), 2 * MINUTE)).toBe(30);
    await project.tick('06:00');
    expect(noticesOf(project)).toMatchObject([
      { text: expect.stringMatching(/raw.orders, and it is empty/) },
    ]);
    await waitOut(project, await tickAt4(project, '2026-01-06'), 60 * MINUTE);
    expect((await project.cli('why orders')).stdout).toMatch(
      /Once raw.orders has new rows:\n +etlcraft retry 2/,
    );
    await load(project, '2026-01-06 04:59');
    expect(await project.statuses('retry 2')).toEqual({ orders: 'success' });
    await project.tick('07:00');
    expect(noticesOf(project).map(({ event }) => event)).toEqual(events);
  });

  test('with `wait: 0` skips at once and tells nobody', async () => {
    const project = await gated(0, {}, { 'after.report': { from: ['orders'] } });
    const tick = await (await tickAt4(project)).done;
    expect([tick.status, tick.json.runs.map(statusesOf)]).toEqual([
      0,
      [{ orders: 'skipped', report: 'skipped' }],
    ]);
    expect(noticesOf(project)).toEqual([]);
    expect((await project.cli('status')).status).toBe(0);
  });

  test('consumes only with success, to the microsecond, and remembers it through `prune`', async () => {
    const project = await gated(0);
    const run = async (command = 'run') => (await project.statuses(command)).orders;
    await load(project, '2026-01-04 23:00:00.000001');
    project.break('orders');
    expect(await run()).toBe('failed');
    project.mend('orders');
    expect([await run(), await run(), await run('retry 2 -s orders')]).toEqual([
      'success',
      'skipped',
      'success',
    ]);
    await load(project, '2026-01-04 23:00:00.000002');
    expect([await run(), await run('run --gates off')]).toEqual(['success', 'success']);
    project.clock.set('2026-03-01 00:00');
    expect((await project.cli('prune --keep 1d')).status).toBe(0);
    expect(resultOf(await project.json('run'), 'orders').reason).toContain(
      'up to 2026-01-04 23:00:00.000002',
    );
    await project.query("delete from raw.orders where loaded > '2026-01-04 23:00:00.000001'");
    expect(await run()).toBe('skipped');
  });

  test('reserves the rows, so that two runs cannot both take them', async () => {
    const project = await gated(0);
    await load(project, '2026-01-04 23:00');
    const first = await project.startHeld('run', 'orders');
    expect(resultOf(await project.json('run'), 'orders').reason).toContain('which run 1 is using');
    expect((await first.release()).json.status).toBe('success');
  });

  test('is bypassed by `warn`, which consumes nothing', async () => {
    const project = await gated(0, { gates: 'warn' });
    expect(await project.statuses('run')).toEqual({ orders: 'success' });
    expect(await project.json('history --run 1')).toMatchObject({
      gates: [{ decision: 'bypassed' }],
      consumed: [],
    });
  });

  test('is not blinded by a time far in the future', async () => {
    const project = await gated(0);
    const statuses = [];
    for (const time of ['9999-12-31', '9999-12-31', '2026-01-04 10:00', 'infinity', '2026-01-04 11:00']) {
      await load(project, time);
      statuses.push((await project.json('run')).status);
    }
    expect(statuses).toEqual(['success', 'skipped', 'success', 'skipped', 'success']);
  });

  test('waits for a missing table, holding no connection and no file, and resumes after a restart', async () => {
    const project = await gated('30m', { connections: 1 }, { 'free.free': { schedule: { at: '04:00' } } });
    await project.query('drop table raw.orders');
    const stopped = await tickAt4(project);
    await stopped.printed(/the warehouse has no table raw.orders/);
    await stopped.printed(/success +free.free/);
    expect((await project.spawn('run -s free').done).status).toBe(0);
    stopped.signal('SIGTERM');
    await stopped.done;
    project.clock.set('04:28');
    const resumed = project.start('tick --format json');
    expect(await waitOut(project, resumed, MINUTE)).toBe(2);
    expect(resultOf(resumed.json.runs[0], 'orders').status).toBe('skipped');
  });

  test('is taken up after SIGKILL during its wait, and consumes the rows once', async () => {
    const project = await gated('30m');
    await project.tick('03:59');
    const killed = project.spawn('tick --now 2026-01-05T04:00');
    await looked(killed, 1);
    killed.signal('SIGKILL');
    await killed.done;
    await load(project, '2026-01-05 04:10');
    expect(await project.tick('04:20')).toMatchObject([{ run: 1, status: 'success' }]);
    expect(await project.tick('04:21')).toEqual([]);
    expect(await project.query('select n from main.orders')).toEqual([[1]]);
    expect(noticesOf(project)).toEqual([]);
    const next = await tickAt4(project, '2026-01-06');
    await waitOut(project, next, 15 * MINUTE);
    expect(resultOf(next.json.runs[0], 'orders').status).toBe('skipped');
  });

  test('goes on waiting while a loader has the DuckDB file', async () => {
    const project = await gated('30m');
    const run = project.start('run --format json');
    await looked(run, 1);
    const finish = await startLoader(project, "insert into raw.orders values (1, '2026-01-05')");
    project.clock.advance(MINUTE);
    await run.printed(/is open in another process.*next look in 1m/);
    await finish();
    project.clock.advance(MINUTE);
    expect((await run.done).json.status).toBe('success');
  });

  test('waits for a transform of the same run that loads the source', async () => {
    const sql = "insert into raw.orders select 1, timestamp '2026-01-04 23:00' from b";
    const project = await gated(
      0,
      {},
      { 'in.a': {}, 'in.b': { from: ['a'] }, 'in.load': { sql }, 'daily.early': {} },
    );
    expect(await project.statuses('run')).toMatchObject({ orders: 'success', early: 'success' });
  });

  test('does not wait for one that only clears the source afterwards', async () => {
    const project = await gated(
      0,
      {},
      { 'out.clear': { sql: 'delete from raw.orders', depends_on: ['orders'] } },
    );
    project.write({ 'transforms/daily/orders.sql': 'select 1 as n' });
    await load(project, '2026-01-04 23:00');
    expect(await project.statuses('run')).toEqual({ orders: 'success', clear: 'success' });
  });

  test.each([
    ['rename loaded to loadet', 'raw.orders has no column loaded'],
    ['alter loaded type text', 'raw.orders.loaded is varchar, which is no time'],
  ])('fails at once, at `loaded_at`, after %s', async (change, reason) => {
    const project = await gated('30m');
    await project.query(`alter table raw.orders ${change}`);
    const result = resultOf(await project.json('run'), 'orders');
    expect(result).toMatchObject({ status: 'failed', reason, file: 'etlcraft.yml', line: 4 });
  });
});

test('a group with a source gate waits for a command that loads the source, and is not reached by links', async () => {
  const project = await pipeline({
    sources: { orders: { loaded_at: 'loaded' } },
    groups: {
      ingest: { schedule: { at: ['02:00', '04:00'] } },
      daily: { schedule: { at: '04:00' }, depends_on: [{ source: 'orders', wait: 0 }] },
    },
    transforms: { 'daily.early': {}, 'daily.report': { from: ['orders'] } },
  });
  releaseWarehouses();
  const script = `require(process.argv[1]).DuckDBInstance.create('warehouse.duckdb').then(async (instance) =>
    (await instance.connect()).run("create or replace table orders as select 1 as n, date '2026-01-05' as loaded"))`;
  const command = [
    process.execPath,
    '-e',
    script,
    createRequire(import.meta.url).resolve('@duckdb/node-api'),
  ];
  project.write({ 'transforms/ingest/load.yml': { command, writes: 'orders' } });
  expect(await project.statuses('run --at 2026-01-05T04:00')).toEqual({
    load: 'success',
    early: 'success',
    report: 'success',
  });
  expect(await project.statuses('run --at 2026-01-06T02:00')).toEqual({ load: 'success' });
});

describe('several source gates', () => {
  async function twoSources(yaml) {
    const project = await pipeline({
      sources: { 'raw.a': { loaded_at: 'loaded' }, 'raw.b': { loaded_at: 'loaded' } },
      transforms: { 'g.report': yaml },
    });
    await project.query(
      'create schema raw; create table raw.a (n int, loaded date); create table raw.b as from raw.a',
    );
    return project;
  }

  test('count their waits from the start of the check', async () => {
    const project = await twoSources({
      depends_on: ['a', 'b'].map((name) => ({ source: `raw.${name}`, wait: '30m' })),
    });
    const run = project.start('run --format json');
    await looked(run, 1);
    await land(project, '2026-01-05', 'a');
    await waitOut(project, run, 10 * MINUTE);
    expect(run.json).toMatchObject({ status: 'skipped', finished_at: '2026-01-05T00:30:00.000Z' });
    expect((await project.json('history --run 1')).consumed).toEqual([]);
  });

  test('with `needs: any` pass on either', async () => {
    const depends_on = ['a', 'b'].map((name) => ({ source: `raw.${name}`, wait: 0 }));
    const project = await twoSources({ depends_on, needs: 'any' });
    await load(project, '2026-01-05', 'b');
    expect([(await project.json('run')).status, (await project.json('run')).status]).toEqual([
      'success',
      'skipped',
    ]);
  });
});
