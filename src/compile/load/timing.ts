import { messageOf } from '../../diagnostics/failure.ts';
import { suggest } from '../../diagnostics/suggest.ts';
import { listed, plural } from '../../diagnostics/words.ts';
import type { Schedule, Timing } from '../../manifest/types.ts';
import { closestTicks } from '../../schedule/calendar.ts';
import { closestDates, cronTimes } from '../../schedule/cron.ts';
import { DAY, MINUTE, parseDuration, parseTimeOfDay, WEEKDAYS } from '../../schedule/time.ts';
import type { Quantity, ScheduleYaml, SharedYaml } from './config.ts';
import { asList, type Path, type YamlFile } from './yaml/file.ts';

type Yaml = YamlFile<SharedYaml>;

const FORMS =
  'Write { at: "04:00", days: [sat] }, { every: 90m, from: "00:15" } or a cron string such as "0 4 * * *".';
const DAY_SETS = new Map([
  ['weekdays', [1, 2, 3, 4, 5]],
  ['weekend', [6, 0]],
  ['weekends', [6, 0]],
]);
const CRON_NICKNAMES = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);
/** Timers cannot wait longer. */
const LONGEST_DURATION = 24 * DAY;

/** The `schedule` of a group or transform. Undefined if it has none or a bad one, which is reported. */
export function readSchedule(yaml: Yaml, floorMinutes: number): Schedule | undefined {
  const { schedule } = yaml.value;
  if (schedule === undefined) return undefined;
  const timing =
    typeof schedule === 'string' ? readCron(yaml, schedule) : readTiming(yaml, schedule, floorMinutes);
  if (!timing) return undefined;
  const { minutes, first, second } = closestTicks(timing);
  if (minutes < floorMinutes) {
    yaml.report(
      ['schedule'],
      `the ticks at ${first} and ${second} are ${plural(minutes, 'minute')} apart; the least allowed is ${floorMinutes}`,
      'Space them out, or lower `min_schedule_minutes` in etlcraft.yml.',
      'schedule-too-frequent',
    );
  }
  return { ...timing, place: yaml.place(['schedule'], 'key') };
}

function readCron(yaml: Yaml, text: string): Timing | undefined {
  const refuse = (message: string, help = FORMS) => yaml.report(['schedule'], message, help);
  const time = parseTimeOfDay(text);
  if (time) return refuse('a time alone is not a schedule', `Write { at: "${time}" }.`);
  if (text.trim().startsWith('@')) return readNickname(yaml, text.trim());
  const fields = text.trim().split(/\s+/);
  if (fields.length !== 5) {
    return refuse(
      `a cron string has five fields (minute, hour, day, month, weekday); this has ${fields.length}`,
    );
  }
  const cron = fields.join(' ');
  try {
    if (cronTimes(cron).length > 0 && Number.isFinite(closestDates(cron))) return { cron };
    return refuse('this cron string names a date that never comes', 'Check its day and month.');
  } catch (cause) {
    return refuse(`this is not a cron string: ${messageOf(cause).replace(/^CronPattern: /, '')}`);
  }
}

function readNickname(yaml: Yaml, typed: string): Timing | undefined {
  const nickname = typed.toLowerCase();
  const cron = CRON_NICKNAMES.get(nickname);
  if (cron) return { cron };
  const known = [...CRON_NICKNAMES.keys()];
  const choices = `The names are ${listed(known)}. YAML needs quotes around them: schedule: "@daily".`;
  if (nickname !== '@reboot')
    return yaml.report(['schedule'], `\`${typed}\` is not a schedule`, suggest(nickname, known, choices));
  const help = `To run at start-up, call \`etlcraft run\` from what starts the machine. ${choices}`;
  return yaml.report(['schedule'], '`@reboot` names no time, so it cannot be a schedule', help);
}

function readTiming(
  yaml: Yaml,
  schedule: Exclude<ScheduleYaml, string>,
  floorMinutes: number,
): Timing | undefined {
  const { at, days, every, from } = schedule;
  if (at !== undefined && every === undefined && from === undefined) {
    const times = asList(at).map((time, index) => readTime(yaml, ['schedule', 'at', index], time));
    const weekdays = asList(days).map((day, index) => readDays(yaml, ['schedule', 'days', index], day));
    if (times.includes(undefined) || weekdays.includes(undefined)) return undefined;
    const sorted = <T>(items: (T | undefined)[]) => [...new Set(items as T[])].sort();
    return { at: sorted(times), ...(days !== undefined && { days: sorted(weekdays.flat()) }) };
  }
  if (every === undefined || at !== undefined || days !== undefined) {
    return yaml.report(
      ['schedule'],
      'a schedule has either `at`, with `days`, or `every`, with `from`',
      FORMS,
    );
  }
  const interval = readDuration(yaml, ['schedule', 'every'], every);
  const start = readTime(yaml, ['schedule', 'from'], from ?? '00:00');
  if (interval === undefined || start === undefined) return undefined;
  if (interval % MINUTE !== 0 || interval === 0 || interval > DAY) {
    const help = 'It restarts each day. For longer periods, use `at` with `days`, or a cron string.';
    return yaml.report(['schedule', 'every'], '`every` must be whole minutes, from 1m to 24h', help);
  }
  return { every_minutes: interval / MINUTE, from: start, closest_minutes: floorMinutes };
}

export function readTime(yaml: Yaml, path: Path, value: Quantity): string | undefined {
  const help = 'Write hours and minutes, from "00:00" to "23:59". Several times go in a list.';
  return parseTimeOfDay(String(value)) ?? yaml.report(path, `\`${value}\` is not a time of day`, help);
}

function readDays(yaml: Yaml, path: Path, text: string): number[] | undefined {
  const name = text.trim().toLowerCase();
  const day = name.length < 2 ? -1 : WEEKDAYS.findIndex((weekday) => `${weekday}s`.startsWith(name));
  if (day >= 0) return [day];
  const help = suggest(
    name,
    WEEKDAYS,
    'List days by name, such as [mon, thursday], or write weekdays or weekends.',
  );
  return DAY_SETS.get(name) ?? yaml.report(path, `\`${text}\` is not a day of the week`, help);
}

export function readDuration(
  yaml: YamlFile<unknown>,
  path: Path,
  value: Quantity | undefined,
  longest = LONGEST_DURATION,
): number | undefined {
  if (value === undefined) return undefined;
  const ms = value === 0 || value === '0' ? 0 : parseDuration(String(value));
  if (ms === undefined) {
    return yaml.report(
      path,
      `\`${value}\` is not a duration`,
      'Write a number with its unit, such as 30s, 90m or 2h.',
    );
  }
  return ms <= longest
    ? ms
    : yaml.report(path, `\`${value}\` is past the limit of ${Math.floor(longest / DAY)} days`, 'Shorten it.');
}
