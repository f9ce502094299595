import { expect, test } from 'vitest';
import { resourcesOf } from '../support/metrics.ts';
import { pipeline } from '../support/pipeline.ts';

const nightly = (group = {}, settings = {}) =>
  pipeline({
    groups: { g: { schedule: { at: '04:00' }, ...group } },
    transforms: { 'g.a': {} },
    ...settings,
  });

const weekOf = (project, from = '2026-01-05') => resourcesOf(project).resource('timetable', from);

/** A line for each outcome, such as `06 04:00 ran 1 success`. */
async function outcomes(project, from?) {
  const ticks = (await weekOf(project, from)).days.flatMap((day) => day.ticks);
  return ticks.flatMap(({ at, outcomes }) => {
    const when = new Date(at).toISOString().slice(8, 16).replace('T', ' ');
    return outcomes.map(({ is, run }) => [when, is, run?.id, run?.status].filter(Boolean).join(' '));
  });
}

test('says what became of each past tick', async () => {
  const project = await nightly();
  project.env.USER = 'ann';
  await project.tick('05:00');
  await project.tick('2026-01-07 04:00');
  await project.break('a').tick('2026-01-08 04:00');
  project.clock.set('12:00');
  await project.cli(['pause', 'group:g', '--reason', 'vendor outage']);
  await project.tick('2026-01-09 12:00');
  await project.cli('resume group:g');
  await project.tick('13:00');
  project.clock.set('2026-01-11 04:01');
  expect(await outcomes(project)).toEqual([
    '05 04:00 unattended',
    '06 04:00 passed-over 1 success',
    '07 04:00 ran 1 success',
    '08 04:00 ran 2 failed',
    '09 04:00 paused',
    '10 04:00 overdue',
    '11 04:00 due',
  ]);
  const { days, interventions } = await weekOf(project);
  expect(days[1].ticks[0].outcomes[0].command.words).toBe(
    'backfill --from 2026-01-06 --to 2026-01-06 -s group:g+',
  );
  expect(days[4].ticks[0].outcomes[0].pauses).toMatchObject([
    { actor: expect.stringMatching(/^ann@/), note: 'vendor outage', until: Date.parse('2026-01-09T12:00Z') },
  ]);
  expect(interventions.map(({ what }) => what)).toEqual(['resume group g', 'pause group g']);
  // The run of a tick may lie beyond the week.
  expect((await outcomes(project, '2025-12-31')).at(-1)).toBe('06 04:00 passed-over 1 success');
});

test('the past stays as it was recorded when a schedule is edited or removed', async () => {
  const project = await nightly({ catch_up: 'none' });
  await project.tick('00:00');
  await project.tick('2026-01-07 06:00');
  await project.tick('2026-01-08 04:00');
  project.clock.set('12:00');
  const past = ['05 04:00 missed', '06 04:00 missed', '07 04:00 missed', '08 04:00 ran 1 success'];
  expect(await outcomes(project)).toEqual(past);
  expect(await outcomes(project.setGroup('g', { schedule: { at: '09:00' } }))).toEqual(past);
  expect(await outcomes(project.setGroup('g', {}))).toEqual(past);
  const message = expect.stringContaining('group g missed 3 ticks');
  expect((await weekOf(project)).missed).toEqual([message]);
  expect((await resourcesOf(project).resource('status', '')).missed).toMatchObject([{ message }]);
});

test('a run of `run --at` stands beside the tick that was missed', async () => {
  const project = await nightly({ catch_up: 'none' });
  await project.tick('00:00');
  await project.tick('06:00');
  await project.cli('run --at 04:00');
  expect(await outcomes(project)).toEqual(['05 04:00 missed', '05 04:00 ran 1 success']);
});

test('a pause in YAML covers no tick that ran, and a pruned tick is not called missed', async () => {
  const project = await nightly();
  for (const time of ['00:00', '04:00', '2026-01-06 04:00']) await project.tick(time);
  project.setGroup('g', { schedule: { at: '04:00' }, paused: true }).clock.set('2026-01-07 03:00');
  expect((await project.cli('prune --keep 1d')).status).toBe(0);
  expect((await outcomes(project)).slice(0, 3)).toEqual([
    '05 04:00 unrecorded',
    '06 04:00 ran 2 success',
    '07 04:00 paused',
  ]);
  expect((await weekOf(project)).isAllPaused).toBe(true);
});

test('a store that cannot be read says nothing of the past', async () => {
  const project = await nightly({}, { target: { audit: { type: 'sqlite' } } });
  project.clock.set('12:00');
  expect(await outcomes(project)).toEqual(['05 04:00 unattended']);
  expect(await outcomes(project.write({ '.etlcraft/dev.db': 'not a database' }))).toEqual([]);
});
