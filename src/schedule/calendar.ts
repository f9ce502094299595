import { Cron } from 'croner';
import type { Schedule, Timing } from '../manifest/types.ts';
import { addDays, DAY, dayName, instantOf, localDate, MINUTE, minuteOfDay, weekdayOf } from './time.ts';

const REMEMBERED_DAYS = 16;
/** Enough to reach the next 29 February. */
const LONGEST_WAIT_DAYS = 8 * 366;

/** Equal for schedules that say the same, wherever they are written. */
export function fingerprint(schedule: Timing | Schedule): string {
  return JSON.stringify({ ...schedule, place: undefined });
}

export function describeTiming(timing: Timing): string {
  if ('cron' in timing) return `cron ${timing.cron}`;
  if ('at' in timing) {
    return `${timing.days ? timing.days.map(dayName).join(', ') : 'daily'} at ${timing.at.join(', ')}`;
  }
  const minutes = timing.every_minutes;
  return `every ${minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`} from ${timing.from}`;
}

/** The ticks of one schedule in one time zone, as epoch milliseconds. */
export class Calendar {
  readonly #timing: Timing;
  readonly #timeZone: string;
  readonly #days = new Map<string, number[]>();
  #cron: Cron | undefined;

  constructor(timing: Timing, timeZone: string) {
    this.#timing = timing;
    this.#timeZone = timeZone;
  }

  /** The ticks of a local date, in order. */
  ticksOn(date: string): number[] {
    const ticks = this.#days.get(date) ?? this.#compute(date);
    if (this.#days.size >= REMEMBERED_DAYS) this.#days.clear();
    this.#days.set(date, ticks);
    return ticks;
  }

  /** The ticks later than `after`, up to and including `until`. */
  *between(after: number, until: number): Generator<number> {
    const last = localDate(until, this.#timeZone);
    for (let date = localDate(after, this.#timeZone); date <= last; date = addDays(date, 1)) {
      yield* this.ticksOn(date).filter((tick) => tick > after && tick <= until);
    }
  }

  next(after: number): number | undefined {
    if ('cron' in this.#timing) return this.#nextCron(this.#timing.cron, after);
    return this.between(after, after + LONGEST_WAIT_DAYS * DAY).next().value;
  }

  #compute(date: string): number[] {
    const timing = this.#timing;
    const at = (time: string, day = date) => instantOf(day, time, this.#timeZone);
    if ('at' in timing) {
      if (timing.days && !timing.days.includes(weekdayOf(date))) return [];
      // Two times inside one gap fall on the same instant.
      return [...new Set(timing.at.map((time) => at(time)))];
    }
    const tomorrow = addDays(date, 1);
    const midnight = at('00:00', tomorrow);
    const ticks: number[] = [];
    if ('cron' in timing) {
      let tick = this.#nextCron(timing.cron, at('00:00') - 1);
      for (; tick !== undefined && tick < midnight; tick = this.#nextCron(timing.cron, tick))
        ticks.push(tick);
      return ticks;
    }
    const latest = Math.min(midnight - 1, at(timing.from, tomorrow) - timing.closest_minutes * MINUTE);
    // Counted on the clock, a day of 25 hours must not give a daily interval a second tick.
    const step = timing.every_minutes * MINUTE;
    for (let tick = at(timing.from); ticks.length === 0 || (tick <= latest && step < DAY); tick += step) {
      ticks.push(tick);
    }
    return ticks;
  }

  #nextCron(pattern: string, after: number): number | undefined {
    this.#cron ??= parseCron(pattern, this.#timeZone);
    return this.#cron.nextRun(new Date(after))?.getTime();
  }
}

/** Throws if the pattern is not five valid fields. */
export function parseCron(pattern: string, timezone: string): Cron {
  return new Cron(pattern, { timezone, mode: '5-part', sloppyRanges: true });
}

/** The two ticks of a schedule that lie closest together on the clock. */
export function closestTicks(timing: Timing): { minutes: number; first: string; second: string } {
  if ('every_minutes' in timing) {
    const second = clockAt(minuteOfDay(timing.from) + timing.every_minutes);
    return { minutes: timing.every_minutes, first: timing.from, second };
  }
  const times = 'at' in timing ? timing.at.map(minuteOfDay) : cronTimes(timing.cron);
  times.push((times[0] ?? 0) + closestDays(timing) * 1440);
  const gaps = times.slice(1).map((time, index) => time - (times[index] ?? 0));
  const minutes = Math.min(...gaps);
  const start = times[gaps.indexOf(minutes)] ?? 0;
  return { minutes, first: clockAt(start), second: clockAt(start + minutes) };
}

function clockAt(minute: number): string {
  return new Date(minute * MINUTE).toISOString().slice(11, 16);
}

function cronTimes(pattern: string): number[] {
  const [minutes, hours] = pattern.split(' ');
  const daily = new Calendar({ cron: `${minutes} ${hours} * * *` }, 'UTC');
  return daily.ticksOn('2001-01-01').map((tick) => (tick % DAY) / MINUTE);
}

/** The fewest days from one date with ticks to the next. */
function closestDays(timing: Exclude<Timing, { every_minutes: number }>): number {
  const days =
    'cron' in timing ? timing.cron.split(' ').slice(2).join(' ') : `* * ${timing.days?.join(',') ?? '*'}`;
  if (days === '* * *') return 1;
  const dates = parseCron(`0 0 ${days}`, 'UTC').nextRuns(100, new Date(0));
  return Math.min(...dates.slice(1).map((date, index) => (Number(date) - Number(dates[index])) / DAY));
}
