import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { notifying, webhook } from '../support/webhook.ts';

keepWarehousesOpen();

test('a failing scheduled run is told once, with its first cause, and so is the recovery', async () => {
  const { project, heard, events } = await notifying({ notify: [{ command: 'cat >> heard.json' }] });
  await project.break('first').cli('run');
  expect(heard).toEqual([]);
  await Promise.all([project.tick('04:00'), project.tick('04:00')]);
  await project.tick('04:01');
  await project.cli('retry');
  expect(heard).toMatchObject([
    {
      event: 'failed',
      run: 2,
      text: expect.stringMatching(/g.first failed.*first is broken/),
      cause: { transform: 'g.first' },
    },
  ]);
  expect(JSON.parse(project.read('heard.json'))).toEqual(heard[0]);
  await project.mend('first').cli('retry');
  await project.tick('2026-01-06 04:00');
  expect(events()).toEqual(['failed', 'recovered']);
});

test.each([
  [
    'gate_skipped',
    { group: { depends_on: [{ group: 'other' }] } },
    '04:00',
    /skipped by a gate.*group other/,
  ],
  ['ticks_merged', {}, '2026-01-06 04:00', /2 overdue ticks.*backfill --from 2026-01-05/],
  ['ticks_missed', { group: { catch_up: 'none' } }, '06:00', /missed 1 tick/],
])('%s is told once', async (event, options, time, text) => {
  const { project, heard } = await notifying(options);
  await project.tick(time);
  await project.tick(time);
  expect(heard).toMatchObject([{ event, text: expect.stringMatching(text) }]);
});

test('merged ticks that intervals cover tell nobody', async () => {
  const sql =
    "select timestamp '2026-01-05 12:00' as t where t >= '{{ interval_start }}' and t < '{{ interval_end }}'";
  const { project, heard } = await notifying({ last: { sql, materialize: 'incremental' } });
  expect(await project.tick('2026-01-07 04:00')).toMatchObject([{ status: 'success' }]);
  expect(heard).toEqual([]);
});

test('a ready_by that passes unmet is told once, with the first cause', async () => {
  const { project, heard, events } = await notifying({ last: { ready_by: '06:00' } });
  project.break('first');
  for (const time of ['04:00', '05:59', '06:00', '06:01']) await project.tick(time);
  expect(events()).toEqual(['failed', 'late']);
  expect(heard[1].text).toMatch(/g.last was not ready by 06:00. g.first failed/);
});

test('a notifier that fails gives a warning without its secret, and the run stands', async () => {
  const { project } = await notifying({
    answer: (response) => response.writeHead(404).end(),
    notify: [{ command: 'exit 3' }],
  });
  project.clock.set('2026-01-06 04:00');
  const { status, stderr } = await project.cli('tick');
  expect(status).toBe(0);
  expect(stderr).toContain('notifier 1 was not told: it answered with HTTP status 404');
  expect(stderr).toContain('notifier 2 was not told: the command ended with status 3');
  expect(stderr).not.toContain('s3cret');
});

test('a notifier that hangs blocks no run, and is given up', async () => {
  const { project } = await notifying({
    group: { catch_up: 'none' },
    answer: () => {},
    notify: [{ command: 'sleep 600' }],
  });
  project.clock.set('2026-01-06 04:00');
  const tick = project.start('tick');
  await tick.printed(/Run 1 succeeded/);
  await project.clock.awaited(10_000);
  project.clock.advance(10_000);
  expect((await tick.done).status).toBe(0);
  expect(tick.stderr.match(/did not answer within 10s/g)).toHaveLength(2);
});

test('a failure handler stands failed only as long as the failure that it was skipped for', async () => {
  const { project, events } = await notifying();
  project.define('g.handler', { depends_on: [{ transform: 'last', type: 'failure' }] });
  project.define('g.follower', { from: ['handler'] });
  await project.break('first').tick('04:00');
  expect((await project.json('status')).problems).toHaveLength(4);
  await project.mend('first').tick('2026-01-06 04:00');
  expect((await project.json('status')).problems).toEqual([]);
  expect(events()).toEqual(['failed', 'recovered']);
});

test('without remind, a failure is told at every tick', async () => {
  const { project, events } = await notifying({ group: { schedule: '0 * * * *' } });
  project.break('first');
  for (const time of ['01:00', '02:00', '02:30', '03:00']) await project.tick(time);
  await project.mend('first').tick('04:00');
  expect(events()).toEqual(['failed', 'failed', 'failed', 'recovered']);
});

describe('--notify', () => {
  test('tells of a manual run, of a retry that asks again, and of the recovery', async () => {
    const { project, heard, events } = await notifying();
    await project.cli('run --notify');
    expect(heard).toEqual([]);
    await project.break('first').cli('run --notify');
    await project.cli('retry');
    expect(heard).toMatchObject([{ event: 'failed', run: 2, transforms: ['g.first', 'g.last'] }]);
    await project.cli('retry --notify');
    await project.mend('first').cli('retry');
    expect(events()).toEqual(['failed', 'failed', 'recovered']);
  });

  test('tells of a backfill, which no run of today recovers', async () => {
    const { project, heard } = await notifying();
    await project.break('first').cli('backfill -s first --from 2026-01-01 --to 2026-01-03 --notify');
    await project.mend('first').tick('04:00');
    expect(heard).toMatchObject([
      { event: 'failed', text: expect.stringContaining('backfill of 2026-01-01') },
    ]);
  });

  test('outlives its process: whoever closes the run tells of it', async () => {
    const { project, heard } = await notifying();
    await project.killAt('started', 'g.first', 'run --notify');
    await project.tick('00:01');
    expect(heard).toMatchObject([{ event: 'failed', text: expect.stringContaining('died') }]);
  });

  test.each([
    ['the warehouse cannot be opened', { 'warehouse.duckdb': 'this is no database' }, 3, /warehouse.duckdb/],
    [
      'the project does not compile',
      { 'transforms/g/last.yml': 'retrys: 1' },
      2,
      /last.yml:1:1: unknown key/,
    ],
  ])('tells that %s, except from an environment', async (_, files, status, text) => {
    const { project, heard } = await notifying();
    await project.write(files).cli('run');
    await project.cli('run --notify -e mine');
    expect((await project.cli('run --notify')).status).toBe(status);
    expect(heard).toMatchObject([{ event: 'failed', text: expect.stringMatching(text) }]);
  });

  test('warns if there is nobody to tell', async () => {
    const { project } = await notifying({ target: { notify: [] } });
    expect((await project.cli('run --notify')).stderr).toContain('the target dev has no notifier');
  });
});

describe('warned', () => {
  const warns = (sql) => ({ from: ['first'], tests: [{ sql, severity: 'warn' }] });

  test('names the test and not its rows, at every tick, until it passes', async () => {
    const { project, heard, events } = await notifying({ last: warns("select 'priv' || 'ate' from last") });
    await project.cli('run');
    await project.tick('04:00');
    expect(heard).toMatchObject([
      { event: 'warned', run: 2, tests: [{ transform: 'g.last', count: 1, file: 'transforms/g/last.yml' }] },
    ]);
    expect(JSON.stringify(heard)).not.toContain('private');
    await project.tick('2026-01-06 04:00');
    await project.define('g.last', warns('select 1 from last where false')).tick('2026-01-07 04:00');
    expect(events()).toEqual(['warned', 'warned', 'recovered']);
    expect(heard[2]).toMatchObject({ resolves: 'warned', transforms: ['g.last'] });
  });

  test('is told beside a failure of the same run', async () => {
    const { project, events } = await notifying({ last: warns('select 1 from last') });
    await project.define('g.third', {}).break('third').tick('04:00');
    expect(events()).toEqual(['failed', 'warned']);
  });
});

describe('broken', () => {
  const BROKEN = { 'transforms/g/last.yml': 'retrys: 1' };

  test('is told once with its errors, while ticks go on, and so is its end', async () => {
    const { project, heard, events } = await notifying();
    project.write(BROKEN);
    await project.tick('03:59');
    expect(await project.tick('04:00')).toHaveLength(1);
    await project.tick('09:00');
    expect(heard).toMatchObject([
      {
        event: 'broken',
        text: expect.stringMatching(/last.yml:1:1: unknown key `retrys`\nTicks go on/),
        errors: [{ code: 'invalid-config', file: 'transforms/g/last.yml', line: 1 }],
      },
    ]);
    await project.define('g.last', {}).tick('09:01');
    await project.tick('09:02');
    expect(events()).toEqual(['broken', 'recovered']);
  });

  test.each(['tick', 'scheduler'])('is told by a %s that has no manifest to go on with', async (command) => {
    const { project, heard } = await notifying();
    project.write({ ...BROKEN, '.etlcraft/last-good.json': null });
    expect((await project.cli(command)).status).toBe(2);
    expect((await project.cli(command)).status).toBe(2);
    expect(heard).toMatchObject([{ event: 'broken', text: expect.stringContaining('Nothing runs') }]);
  });

  test('is not ended by another checkout until its own has fallen silent', async () => {
    const { project, events } = await notifying();
    await project.cli('compile');
    const tickOther = (time) => {
      project.clock.set(time);
      return project.cli('tick --manifest .etlcraft/manifest.json');
    };
    project.write(BROKEN);
    for (const time of ['01:00', '01:08', '01:16']) {
      await project.tick(time);
      await tickOther(time);
    }
    await tickOther('01:25');
    expect(events()).toEqual(['broken']);
    await tickOther('01:26');
    expect(events()).toEqual(['broken', 'recovered']);
  });
});

test("a failed command's alert has its last lines, without secrets", async () => {
  const monitor = await webhook();
  const { project, heard } = await notifying({ notify: [{ heartbeat: monitor.url }] });
  const command = `seq 100; echo "$HOOK"; grep -o 'http://.*' etlcraft.yml; echo '<!here> down'; exit 3`;
  await project.write({ 'transforms/g/load.yml': { command } }).tick('04:00');
  expect(heard[0].cause.output).toMatch(/^84\n85\n.*100\n\*\*\*\n\*\*\*\n<!here> down$/s);
  expect(heard[0].text).toMatch(/status 3.*Its last lines:\n84\n.*< !here> down$/s);
});

test('a gate that skips only because of a routine skip upstream tells nobody', async () => {
  const { project, heard } = await notifying({ group: { depends_on: [{ group: 'other' }] } });
  const settings = project.read('etlcraft.yml');
  project.write({ 'etlcraft.yml': `${settings}sources: { raw.events: { loaded_at: at } }\n` });
  project.setGroup('other', { schedule: { at: '03:00' }, depends_on: [{ source: 'raw.events', wait: 0 }] });
  await project.tick('02:00');
  const runs = [...(await project.tick('03:00')), ...(await project.tick('04:00'))];
  expect(runs).toMatchObject([{ status: 'skipped' }, { status: 'skipped' }]);
  expect(heard).toEqual([]);
});
