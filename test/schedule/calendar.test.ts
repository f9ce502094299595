import { describe, expect, test } from 'vitest';
import { projectOf, settings, testClean, testDiagnostics } from '../compile/support.ts';

const scheduled = (schedule, project = '') => ({
  ...settings(project),
  'g/a.sql': 'select 1',
  'g/_group.yml': `schedule: ${schedule}`,
});

async function ticksOf(files, from, days = 1) {
  const { ticks } = await projectOf(files).json(`plan --from ${from} --days ${days}`);
  return ticks.map(({ at }) => at);
}

test.each([
  ['{ at: 4:00 }', '04:00'],
  ['{ at: 04:00 }', '04:00'],
  ['{ at: "04:00:00" }', '04:00'],
  ['{ at: [4pm, 12am, 9:30 AM, "16:00"] }', '00:00 09:30 16:00'],
  ['{ at: "04:00", days: Sat }', '04:00'],
  ['{ at: "04:00", days: [SATURDAY, mon] }', '04:00'],
  ['{ at: "04:00", days: weekends }', '04:00'],
  ['{ at: "04:00", days: [sun, weekdays] }', ''],
  ['"0 4,16 * * SAT"', '04:00 16:00'],
  ['30  */8 * * *', '00:30 08:30 16:30'],
  ['"0 4 1 * 6"', '04:00'],
  ['"0 4 29 2 *"', ''],
  ['{ every: 6h }', '00:00 06:00 12:00 18:00'],
  ['{ every: 1d, from: 5:00 }', '05:00'],
  ['{ every: 7h 50m, from: "00:15" }', '00:15 08:05 15:55'],
  ['{ every: 460 minutes }', '00:00 07:40 15:20 23:00'],
])('%s on a Saturday', async (schedule, expected) => {
  const ticks = await ticksOf(scheduled(schedule), '2026-01-10');
  expect(ticks.map((at) => at.slice(11, 16)).join(' ')).toBe(expected);
});

// biome-ignore format: one case a line
describe('when the clocks change', () => {
  test.each([
    ['Europe/Berlin', '2026-03-29', '{ at: "02:30" }', ['03-29T01:00']],
    ['Europe/Berlin', '2026-03-29', '{ at: ["02:00", "03:00"] }', ['03-29T01:00']],
    ['Europe/Berlin', '2026-03-29', '"30 1-3 * * *"', ['03-29T00:30', '03-29T01:00', '03-29T01:30']],
    ['Europe/Berlin', '2026-03-29', '{ every: 24h, from: "02:30" }', ['03-29T01:00']],
    ['Europe/Berlin', '2026-10-25', '"30 2 * * *"', ['10-25T00:30']],
    ['Europe/Berlin', '2026-10-25', '"0 1,2,3 * * *"', ['10-24T23:00', '10-25T00:00', '10-25T02:00']],
    ['Europe/Berlin', '2026-10-25', '{ every: 24h }', ['10-24T22:00']],
    ['America/New_York', '2026-03-08', '{ at: "02:30" }', ['03-08T07:00']],
    ['America/New_York', '2026-11-01', '{ at: "01:30" }', ['11-01T05:30']],
    ['America/Santiago', '2026-09-06', '{ at: "00:00" }', ['09-06T04:00']],
    ['America/Santiago', '2026-09-06', '"30 0 * * *"', ['09-06T04:00']],
    ['America/Santiago', '2026-04-04', '"30 23 * * *"', ['04-05T02:30']],
    ['America/Havana', '2026-11-01', '"30 0 * * *"', ['11-01T04:30']],
    ['Australia/Lord_Howe', '2026-10-04', '{ at: "02:15" }', ['10-03T15:30']],
    ['Australia/Lord_Howe', '2026-04-05', '{ at: "01:45" }', ['04-04T14:45']],
    ['Pacific/Kiritimati', '2026-01-01', '{ at: "00:00" }', ['12-31T10:00']],
  ])('%s, %s: %s', async (zone, date, schedule, expected) => {
    const ticks = await ticksOf(scheduled(schedule, `timezone: ${zone}`), date);
    expect(ticks.map((at) => at.slice(5, 16))).toEqual(expected);
  });

  describe.each(['"0 * * * *"', '"30 * * * *"', '{ every: 1h }', '{ every: 60m, from: "00:15" }'])('%s', (schedule) => {
    test.each([
      ['Europe/Berlin', '2026-03-28', 71],
      ['Europe/Berlin', '2026-10-24', 73],
      ['America/Santiago', '2026-04-03', 73],
    ])('fires every real hour in %s from %s', async (zone, from, count) => {
      const ticks = (await ticksOf(scheduled(schedule, `timezone: ${zone}`), from, 3)).map(Date.parse);
      const gaps = ticks.slice(1).map((tick, index) => (tick - ticks[index]) / 60_000);
      expect([ticks.length, ...new Set(gaps)]).toEqual([count, 60]);
    });
  });

  test('two ticks at the same time on the clock are told apart', async () => {
    const subject = projectOf(scheduled('{ every: 1h }', 'timezone: Europe/Berlin'));
    const { stdout } = await subject.cli('plan --from 2026-10-24 --days 3');
    expect(stdout.match(/^ {2}02:00/gm)).toHaveLength(3);
    expect(stdout).toContain('Mon 2026-10-26  as on Sat 2026-10-24');
  });
});

const DAILY = scheduled('{ at: "04:00" }');
const OWN = 'schedule: { at: "07:00" }';
const OVERRIDE = `${OWN}\noverride_group_schedule: true`;
const AT = 'g/_group.yml:1:';

// biome-ignore format: one case a line
describe('errors', () => testDiagnostics('error', [
  ['two times too close', scheduled('{ at: ["04:00", "04:59"] }'), `schedule-too-frequent ${AT}11`, '04:00 and 04:59 are 59 minutes apart'],
  ['across midnight', scheduled('{ at: ["00:10", "23:30"] }'), `schedule-too-frequent ${AT}11`, '23:30 and 00:10 are 40 minutes apart'],
  ['across the end of the week', scheduled('{ at: ["00:10", "23:30"], days: [sat, sun] }'), `schedule-too-frequent ${AT}11`, '40 minutes'],
  ['a cron string too frequent', scheduled('"*/15 * * * *"'), `schedule-too-frequent ${AT}11`, '15 minutes'],
  ['across the end of the month', scheduled('"0 0,23 1,31 * *"', 'min_schedule_minutes: 61'), `schedule-too-frequent ${AT}11`, '23:00 and 00:00'],
  ['an interval too short', scheduled('{ every: 30m }'), `schedule-too-frequent ${AT}11`, 'min_schedule_minutes'],
  ['an interval too long', scheduled('{ every: 2d }'), `invalid-config ${AT}20`, '24h'],
  ['an interval without a unit', scheduled('{ every: 90 }'), `invalid-config ${AT}20`, 'unit'],
  ['a bad time', scheduled('{ at: ["04:00", "24:00"] }'), `invalid-config ${AT}27`, '`24:00` is not a time'],
  ['a number for a time', scheduled('{ at: 4 }'), `invalid-config ${AT}17`, 'not a time'],
  ['a time alone', scheduled('04:00'), `invalid-config ${AT}11`, '{ at: "04:00" }'],
  ['a bad day', scheduled('{ at: "04:00", days: [satruday] }'), `invalid-config ${AT}33`, 'Did you mean `saturday`?'],
  ['a range of days', scheduled('{ at: "04:00", days: mon-fri }'), `invalid-config ${AT}32`, 'weekdays'],
  ['days alone', scheduled('{ days: sat }'), `invalid-config ${AT}11`, 'either `at`'],
  ['`at` with `every`', scheduled('{ at: "04:00", every: 2h }'), `invalid-config ${AT}11`, 'either `at`'],
  ['six fields', scheduled('"0 0 4 * * *"'), `invalid-config ${AT}11`, 'five fields'],
  ['a bad field', scheduled('"0 25 * * *"'), `invalid-config ${AT}11`, 'not a cron string'],
  ['a field with a colon', scheduled('"04:00 * * * *"'), `invalid-config ${AT}11`, 'not a cron string'],
  ['a field that means the time of starting', scheduled('"? ? * * *"'), `schedule-too-frequent ${AT}11`, '1 minute apart'],
  ['a date that never comes', scheduled('"0 0 30 2 *"'), `invalid-config ${AT}11`, 'never comes'],
  ['an unquoted star', scheduled('*/90 * * * *'), `invalid-config ${AT}16`, 'starts with * in quotes'],
  ['a root against its group', { ...DAILY, 'g/a.yml': OWN }, 'schedule-conflict g/a.yml:1:1', 'override_group_schedule: true'],
  ['an override on no root', { ...DAILY, 'g/b.sql': 'from a', 'g/b.yml': OVERRIDE }, 'schedule-conflict g/b.yml:1:1', 'Only a root'],
  ['pausing makes no root', { ...DAILY, 'g/a.yml': 'paused: true', 'g/b.sql': 'from a', 'g/b.yml': OVERRIDE }, 'schedule-conflict g/b.yml:1:1', 'Only a root'],
  ['an override of nothing', { ...DAILY, 'g/a.yml': 'override_group_schedule: true' }, 'invalid-config g/a.yml:1:26', 'no schedule'],
]));

// biome-ignore format: one case a line
describe('a schedule is idle', () => testDiagnostics('warning', [
  ['in a group without roots', { ...DAILY, 'g/a.sql': 'from b', 'h/b.sql': 'select 1' }, `idle-schedule ${AT}1`, 'gate'],
  ['if every root overrides it', { ...DAILY, 'g/a.yml': OVERRIDE }, `idle-schedule ${AT}1`, 'attaches to nothing'],
]));

// biome-ignore format: one case a line
describe('accepted', () => testClean([
  ['times exactly an hour apart', scheduled('{ at: ["00:30", "23:30"] }')],
  ['times around midnight on days that do not touch', scheduled('{ at: ["00:10", "23:30"], days: [mon, wed] }')],
  ['a lower floor', scheduled('"* * * * *"', 'min_schedule_minutes: 1')],
  ['an override on a root', { ...DAILY, 'g/b.sql': 'select 1', 'g/b.yml': OVERRIDE }],
  ['any transform of a group without a schedule', { ...DAILY, 'h/b.sql': 'from a', 'h/b.yml': OWN }],
  ['a gated group that only reads other groups', { ...scheduled('{ at: "04:00" }\ndepends_on: [h]'), 'g/a.sql': 'from b', 'h/b.sql': 'select 1' }],
]));

test('a conflict shows both places', async () => {
  const { stderr } = await projectOf({ ...DAILY, 'g/a.yml': OWN }).cli('compile');
  expect(stderr).toMatch(/g\/a.yml:1:1.*07:00.*the group's schedule.*g\/_group.yml:1:1.*04:00/s);
});
