import { expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { notifying } from '../support/webhook.ts';

keepWarehousesOpen();

const HOURLY = { schedule: '0 * * * *' };

function reminding(remind, options = {}) {
  return notifying({ target: { remind }, ...options });
}

async function tickAt(project, ...times) {
  for (const time of times) await project.tick(time);
}

test('a standing failure is told once, again after that long, and when it is over', async () => {
  const { project, heard, events } = await reminding('3h', { group: HOURLY });
  await tickAt(project.break('first'), '01:00', '02:00', '03:00', '03:59');
  expect(events()).toEqual(['failed']);
  await Promise.all([project.tick('04:00'), project.tick('04:00')]);
  await project.tick('05:00');
  expect(heard[1]).toMatchObject({
    run: 5,
    since: '2026-01-05T01:00:00.000Z',
    text: expect.stringMatching(/reminder \(first told Mon 2026-01-05 01:00\).*first is broken/),
  });
  await tickAt(project.mend('first'), '06:00', '07:00');
  await project.break('first').tick('08:00');
  expect(events()).toEqual(['failed', 'failed again', 'recovered', 'failed']);
});

test('a reminder needs no run, and has the cause', async () => {
  const { project, heard, events } = await reminding('2h');
  await tickAt(project.break('first'), '04:00', '05:59', '06:00', '06:01', '08:00');
  expect(events()).toEqual(['failed', 'failed again', 'failed again']);
  expect(heard[1]).toMatchObject({ run: 1, transforms: ['g.first', 'g.last'], cause: heard[0].cause });
});

test('no reminder comes just before the run that mends its problem', async () => {
  const { project, events } = await reminding('24h');
  await project.break('first').tick('04:00');
  await project.mend('first').tick('2026-01-06 04:00');
  expect(events()).toEqual(['failed', 'recovered']);
});

test('a second cause is told at once, and each recovers apart', async () => {
  const { project, heard } = await reminding('24h', { group: HOURLY });
  project.define('g.second', {}).define('g.last', { from: ['first', 'second'] });
  await project.break('first').tick('01:00');
  await tickAt(project.break('second'), '02:00', '03:00');
  await tickAt(project.mend('first'), '04:00', '05:00');
  await project.mend('second').tick('06:00');
  expect(heard).toMatchObject([
    { event: 'failed', cause: { transform: 'g.first' } },
    { event: 'failed', cause: { transform: 'g.second' } },
    { event: 'recovered', transforms: ['g.first'] },
    { event: 'recovered', transforms: ['g.second', 'g.last'] },
  ]);
});

test('a failure that was hidden behind another is told when it shows again', async () => {
  const { project, heard } = await reminding('24h', { group: HOURLY });
  await project.break('last').tick('01:00');
  await project.break('first').tick('02:00');
  await project.mend('first').tick('03:00');
  expect(heard.map(({ event, cause, transforms }) => `${event} ${cause?.transform ?? transforms}`)).toEqual([
    'failed g.last',
    'failed g.first',
    'failed g.last',
    'recovered g.first',
  ]);
});

test('a gate that keeps skipping is told once, even while a known failure stands', async () => {
  const { project, events } = await reminding('24h', { group: HOURLY });
  await project.break('first').tick('01:00');
  project.define('g.gated', { depends_on: [{ transform: 'other.elsewhere', gate: true }] });
  await tickAt(project, '02:00', '03:00');
  await project.cli('run -s elsewhere');
  await project.tick('04:00');
  expect(events()).toEqual(['failed', 'gate_skipped', 'recovered']);
});

test('a ready_by that stays unmet is told once, and adds no reminders to those of its cause', async () => {
  const { project, events } = await reminding('30h', { last: { ready_by: '06:00' } });
  await tickAt(project.break('first'), '04:00', '06:00', '2026-01-06 04:00', '06:00', '10:00', '12:00');
  await project.mend('first').cli('retry');
  expect(events()).toEqual(['failed', 'late', 'failed again', 'recovered']);
});

test.each([
  ['paused', (project) => project.cli('pause g')],
  ['removed', (project) => project.write({ 'transforms/g': null })],
])('what is %s is not reminded of', async (_, act) => {
  const { project, events } = await reminding('2h');
  await project.break('first').tick('04:00');
  await act(project);
  await project.tick('07:00');
  expect(events()).toEqual(['failed']);
});

test('a test that keeps warning is told once, and another test at once', async () => {
  const first = { not_null: ['m'], severity: 'warn' };
  const second = { sql: 'select 1 from last', severity: 'warn' };
  const sql = 'select null::int as m';
  const { project, heard, events } = await reminding('3h', { group: HOURLY, last: { sql, tests: [first] } });
  await project.tick('01:00');
  await tickAt(project.define('g.last', { sql, tests: [first, second] }), '02:00', '03:00', '04:00');
  expect(events()).toEqual(['warned', 'warned', 'warned again']);
  expect(heard[1].tests).toHaveLength(1);
  expect(heard[2].tests).toEqual(heard[0].tests);
});

test('a project that stays broken is reminded of', async () => {
  const { project, events } = await reminding('2h');
  await tickAt(project.write({ 'transforms/g/last.yml': 'retrys: 1' }), '01:00', '02:59', '03:00', '03:01');
  expect(events()).toEqual(['broken', 'broken again']);
});

test('tick --now sets the time of reminders', async () => {
  const { project, events } = await reminding('2h');
  project.break('first');
  for (const time of ['04:00', '05:00', '06:00']) await project.cli(['tick', '--now', `2026-01-05 ${time}`]);
  expect(events()).toEqual(['failed', 'failed again']);
});

test('prune keeps a standing problem', async () => {
  const { project, events } = await reminding('20d');
  await project.break('first').tick('04:00');
  project.clock.set('2026-01-06 03:00');
  await project.cli('prune --keep 1h');
  await project.tick('04:00');
  expect(events()).toEqual(['failed']);
});

test('a source that stays stale is reminded of, and another is told at once', async () => {
  const { project, heard, events } = await reminding('2h');
  const sources = 'sources: { a: { loaded_at: t, error_after: 1h }, b: { loaded_at: t, error_after: 2h } }';
  project.write({ 'etlcraft.yml': `${project.read('etlcraft.yml')}${sources}` });
  await project.query("create table a as select timestamp '2026-01-05 00:00' as t; create table b as from a");
  await tickAt(project, '01:30', '02:30', '03:29', '03:30');
  await project.query("insert into a values ('2026-01-05 03:35')");
  await project.tick('03:40');
  expect(events()).toEqual(['stale', 'stale', 'stale again', 'recovered']);
  expect(heard.map(({ sources }) => sources.join())).toEqual(['main.a', 'main.b', 'main.a', 'main.a']);
});
