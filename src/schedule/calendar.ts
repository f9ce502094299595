import type { Schedule, Timing } from '../manifest/types.ts';
import { CronCalendar, closestDates, cronTimes } from './cron.ts';
import {
  addDays,
  DAY,
  dayName,
  instantOf,
  instantsOf,
  localDate,
  MINUTE,
  minuteOfDay,
  weekdayOf,
} from './time.ts';

const REMEMBERED_DAYS = 16;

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
  #cron: CronCalendar | undefined;

  constructor(timing: Timing, timeZone: string) {
    this.#timing = timing;
    this.#timeZone = timeZone;
  }

  /** The ticks of a local date, in order. */
  ticksOn(date: string): number[] {
    const known = this.#days.get(date);
    if (known) return known;
    const ticks = this.#compute(date);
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
    let date: string | undefined = localDate(after, this.#timeZone);
    while (date !== undefined) {
      const tick = this.ticksOn(date).find((each) => each > after);
      if (tick !== undefined) return tick;
      date = this.#cron ? this.#cron.dateAfter(date) : addDays(date, 1);
    }
    return undefined;
  }

  #compute(date: string): number[] {
    const timing = this.#timing;
    if ('cron' in timing) {
      this.#cron ??= new CronCalendar(timing.cron, this.#timeZone);
      return this.#cron.ticksOn(date);
    }
    if ('at' in timing) {
      const isDue = timing.days?.includes(weekdayOf(date)) ?? true;
      return isDue ? instantsOf(date, timing.at, this.#timeZone) : [];
    }
    const at = (time: string, day = date) => instantOf(day, time, this.#timeZone);
    const tomorrow = addDays(date, 1);
    const midnight = at('00:00', tomorrow);
    const ticks: number[] = [];
    const latest = Math.min(midnight - 1, at(timing.from, tomorrow) - timing.closest_minutes * MINUTE);
    // Counted on the clock, a day of 25 hours must not give a daily interval a second tick.
    const step = timing.every_minutes * MINUTE;
    for (let tick = at(timing.from); ticks.length === 0 || (tick <= latest && step < DAY); tick += step) {
      ticks.push(tick);
    }
    return ticks;
  }
}

/** The two ticks of a schedule that lie closest together on the clock. */
export function closestTicks(timing: Timing): { minutes: number; first: string; second: string } {
  if ('every_minutes' in timing) {
    const second = clockAt(minuteOfDay(timing.from) + timing.every_minutes);
    return { minutes: timing.every_minutes, first: timing.from, second };
  }
  const times = ('at' in timing ? timing.at : cronTimes(timing.cron)).map(minuteOfDay);
  const pattern = 'at' in timing ? `0 0 * * ${timing.days?.join(',') ?? '*'}` : timing.cron;
  times.push((times[0] ?? 0) + closestDates(pattern) * 1440);
  const gaps = times.slice(1).map((time, index) => time - (times[index] ?? 0));
  const minutes = Math.min(...gaps);
  const start = times[gaps.indexOf(minutes)] ?? 0;
  return { minutes, first: clockAt(start), second: clockAt(start + minutes) };
}

function clockAt(minute: number): string {
  return new Date(minute * MINUTE).toISOString().slice(11, 16);
}
