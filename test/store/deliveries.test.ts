import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { notifying, status, webhook } from '../support/webhook.ts';

keepWarehousesOpen();

/** Starts the 04:00 tick of a pipeline that fails. */
async function failing(options) {
  const setup = await notifying(options);
  setup.project.break('first').clock.set('04:00');
  return { ...setup, tick: setup.project.start('tick') };
}

async function wait({ clock }, ms) {
  await clock.awaited(ms);
  clock.advance(ms);
}

describe('a webhook that fails', () => {
  test('is tried again within seconds, with the same id, and the other notifiers are told once', async () => {
    const other = await webhook();
    const { project, hook, heard, tick } = await failing({
      answer: status(503),
      notify: [{ webhook: other.url }],
    });
    await tick.printed(/notifier 1 was not told: it answered with HTTP status 503; trying again in 1s/);
    await wait(project, 1000);
    await hook.reached(2);
    hook.answer = status(200);
    await wait(project, 4000);
    await tick.done;
    await project.tick('05:00');
    expect(other.heard).toHaveLength(1);
    expect(heard).toEqual([...other.heard, ...other.heard, ...other.heard]);
  });

  test.each(['120', 'Mon, 05 Jan 2026 04:02:00 GMT'])(
    'is left alone for a Retry-After of %s',
    async (after) => {
      const { project, hook, events, tick } = await failing({
        answer: status(429, { 'retry-after': after }),
      });
      expect((await tick.done).stderr).toContain('trying again in 2m');
      hook.answer = status(200);
      await project.mend('first').cli('retry');
      project.clock.set('04:01');
      expect((await project.cli('tick')).stderr).toMatch(/waiting for notifier 1 since .* 04:00/);
      expect(events()).toEqual(['failed']);
      await Promise.all([project.tick('04:02'), project.tick('04:02')]);
      expect(events()).toEqual(['failed', 'failed', 'recovered']);
    },
  );

  test('holds up no run and no shutdown, and the next process sends its alert', async () => {
    const { project, hook, events } = await notifying({ answer: status(503) });
    project.break('first').clock.set('04:00');
    const scheduler = project.start('scheduler');
    await scheduler.printed(/trying again in 1s/);
    scheduler.signal('SIGTERM');
    expect((await scheduler.done).status).toBe(0);
    hook.answer = status(200);
    await project.tick('04:01');
    await project.tick('04:02');
    expect(events()).toEqual(['failed', 'failed']);
  });

  test('is given up after a day, with the alert in the log', async () => {
    const { project, heard, tick } = await failing({ answer: status(503, { 'retry-after': '60' }) });
    await tick.done;
    await project.cli('pause g');
    await project.tick('2026-01-06 03:00');
    project.clock.set('04:00');
    expect((await project.cli('tick')).stderr).toMatch(/It would have heard: .*first is broken/);
    await project.tick('05:00');
    expect(heard).toHaveLength(3);
  });

  test('on one alert alone does not keep the later ones back for long', async () => {
    const { project, hook, heard, events } = await notifying();
    hook.answer = (response) =>
      status(heard.at(-1).event === 'failed' ? 500 : 200, { 'retry-after': '60' })(response);
    await project.break('first').tick('04:00');
    await project.mend('first').cli('retry');
    await project.tick('04:10');
    await project.tick('04:15');
    expect(events()).toEqual(['failed', 'failed', 'failed', 'recovered']);
  });

  test.each([302, 400, 404])('with status %i is not tried again', async (code) => {
    const elsewhere = await webhook();
    const { project, heard, tick } = await failing({ answer: status(code, { location: elsewhere.url }) });
    await tick.done;
    await project.tick('05:00');
    expect([heard.length, elsewhere.requests.length]).toEqual([1, 0]);
  });
});

test('an alert waits for a process that has the variable with its URL', async () => {
  const { project, hook, events } = await notifying();
  project.env.HOOK = undefined;
  expect((await project.break('first').cli('run --notify')).stderr).toContain('HOOK is not set');
  project.env.HOOK = hook.url;
  await project.tick('00:01');
  expect(events()).toEqual(['failed']);
});

test('an alert whose process is killed while it sends is sent by another', async () => {
  const { project, hook, heard } = await notifying({ answer: () => {} });
  const run = project.break('first').spawn('run --notify');
  await hook.reached(1);
  run.signal('SIGKILL');
  await run.done;
  hook.answer = status(200);
  await project.cli('pause g');
  project.clock.advance(Date.now() + 61_000 - project.clock.now());
  await project.cli('tick');
  expect(heard).toEqual([heard[0], heard[0]]);
});

describe('a heartbeat', () => {
  async function beating(answer = undefined) {
    const monitor = await webhook(answer);
    return { monitor, ...(await notifying({ notify: [{ heartbeat: monitor.url }] })) };
  }

  test('is called by each tick, even one whose run fails, and by nothing else', async () => {
    const { project, monitor } = await beating();
    await project.break('first').tick('04:00');
    await project.cli('run --notify');
    await project.cli('debug --notify');
    expect(monitor.requests).toMatchObject([{ method: 'GET' }, { method: 'GET' }]);
  });

  test('is called once a minute by a scheduler, which warns once of an outage', async () => {
    const { project, monitor } = await beating(status(503));
    const scheduler = project.start('scheduler');
    await scheduler.printed(/the heartbeat of notifier 2 failed/);
    for (let round = 0; round < 12; round++) await wait(project, 5000);
    await monitor.reached(3);
    scheduler.signal('SIGTERM');
    await scheduler.done;
    expect(monitor.requests).toHaveLength(3);
    expect(scheduler.stderr.match(/heartbeat of notifier/g)).toHaveLength(1);
    expect(scheduler.stderr).not.toContain('s3cret');
  });

  test('goes on while a tick waits for a long run', async () => {
    const { project, monitor } = await beating();
    project.clock.set('04:00');
    const tick = await project.startHeld('tick', 'first');
    await wait(project, 60_000);
    await monitor.reached(2);
    await tick.release();
    expect(monitor.requests).toHaveLength(2);
  });

  test('goes on while a command has the DuckDB file and another tick falls due', async () => {
    const { project, monitor } = await beating();
    const command = 'echo loading; until test -f finish; do sleep 0.05; done';
    project.write({ 'transforms/g/load.yml': { command, writes: ['raw.orders'] } });
    await project.setGroup('other', { schedule: { at: '04:01' } }).tick('03:59');
    project.clock.set('04:00');
    const scheduler = project.start('scheduler');
    project.beforeRemoval(() => project.write({ finish: '' }));
    await scheduler.printed(/\| loading/);
    await monitor.reached(3);
    await project.clock.awaited(5000);
    project.clock.set('04:01');
    await monitor.reached(4);
    expect(scheduler.stderr).not.toContain('ticks stay due');
  });

  test('stops while the warehouse is out of reach', async () => {
    const { project, monitor } = await beating();
    project.write({ 'warehouse.duckdb': 'this is no database' }).clock.set('04:00');
    expect((await project.cli('tick')).status).toBe(3);
    expect(monitor.requests).toHaveLength(1);
  });

  test('keeps its URL out of the manifest, which still calls it', async () => {
    const { project, monitor } = await beating();
    await project.cli('compile');
    for (const file of ['manifest.json', 'last-good.json'])
      expect(readFileSync(join(project.root, '.etlcraft', file), 'utf8')).not.toContain('s3cret');
    await project.cli('tick --manifest .etlcraft/manifest.json');
    expect(monitor.requests).toHaveLength(2);
  });
});
