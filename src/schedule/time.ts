import { Cron } from 'croner';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

const UNITS = new Map<string, number>();
for (const [names, ms] of [
  ['ms', 1],
  ['s sec secs second seconds', 1000],
  ['m min mins minute minutes', MINUTE],
  ['h hr hrs hour hours', HOUR],
  ['d day days', DAY],
  ['w week weeks', 7 * DAY],
] as const) {
  for (const name of names.split(' ')) UNITS.set(name, ms);
}

/** Milliseconds in `30s`, `1h 30m` or `90 days`. A number without a unit is refused as ambiguous. */
export function parseDuration(text: string): number | undefined {
  let total = 0;
  const rest = text.toLowerCase().replace(/(\d{1,12}(?:\.\d{1,6})?) ?([a-z]{1,7}) ?/gy, (_, count, unit) => {
    total += Number(count) * (UNITS.get(unit) ?? Number.NaN);
    return '';
  });
  return text !== '' && rest === '' && !Number.isNaN(total) ? Math.round(total) : undefined;
}

/** `HH:MM` for a time of day as people write it: `4:00`, `04:00:00`, `4pm`. */
export function parseTimeOfDay(text: string): string | undefined {
  const match = /^(\d{1,2})(?::(\d{2})(?::00)?)? ?(am|pm)?$/i.exec(text.trim());
  if (!match) return undefined;
  const [, hours, minutes, half] = match;
  let hour = Number(hours);
  if (half && (hour < 1 || hour > 12)) return undefined;
  if (half) hour = (hour % 12) + (half.toLowerCase() === 'pm' ? 12 : 0);
  if ((!half && !minutes) || hour > 23 || Number(minutes) > 59) return undefined;
  return `${String(hour).padStart(2, '0')}:${minutes ?? '00'}`;
}

export function minuteOfDay(time: string): number {
  return Number(time.slice(0, 2)) * 60 + Number(time.slice(3, 5));
}

/** Whether the text is a real date, spelled `YYYY-MM-DD`. */
export function isDate(text: string): boolean {
  return /^[12]\d{3}-\d{2}-\d{2}$/.test(text) && !Number.isNaN(Date.parse(text)) && addDays(text, 0) === text;
}

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);
}

export function weekdayOf(date: string): number {
  return new Date(date).getUTCDay();
}

export function dayName(weekday: number): string {
  const name = WEEKDAYS[weekday] ?? '';
  return name.charAt(0).toUpperCase() + name.slice(1, 3);
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** `YYYY-MM-DD HH:MM:SS` on the clocks of a time zone. Throws a RangeError if there is no such zone. */
export function localTime(instant: number, timeZone: string): string {
  // Loading the zone data takes longer than compiling a small project.
  if (timeZone === 'UTC') return new Date(instant).toISOString().slice(0, 19).replace('T', ' ');
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  formats.set(timeZone, format);
  return format.format(instant);
}

export function localDate(instant: number, timeZone: string): string {
  return localTime(instant, timeZone).slice(0, 10);
}

/** `HH:MM`. */
export function localClock(instant: number, timeZone: string): string {
  return localTime(instant, timeZone).slice(11, 16);
}

/** `Mon 2026-01-05 09:00`. */
export function formatInstant(instant: number, timeZone: string): string {
  const local = localTime(instant, timeZone);
  return `${dayName(weekdayOf(local.slice(0, 10)))} ${local.slice(0, 16)}`;
}

/** When clocks first show `HH:MM` on a date; for a time that they skip, the end of the gap. */
export function instantOf(date: string, time: string, timeZone: string): number {
  const asUtc = Date.parse(`${date}T${time}Z`);
  if (timeZone === 'UTC') return asUtc;
  // The offset of the day before holds unless the clocks have changed, and asking croner takes far longer.
  const dayBefore = asUtc - DAY;
  const guess = asUtc - (Date.parse(`${localTime(dayBefore, timeZone)}Z`) - dayBefore);
  if (localTime(guess, timeZone) === `${date} ${time}:00`) return guess;
  const pattern = [time.slice(3), time.slice(0, 2), date.slice(8), date.slice(5, 7)].map(Number).join(' ');
  const next = new Cron(`${pattern} *`, { timezone: timeZone }).nextRun(new Date(asUtc - 2 * DAY));
  return next?.getTime() ?? asUtc;
}

/** Two times inside one gap fall on the same instant, which is given once. */
export function instantsOf(date: string, times: string[], timeZone: string): number[] {
  return [...new Set(times.map((time) => instantOf(date, time, timeZone)))];
}

/** An ISO time, or a time of day on `today`. Without an offset it is in the given zone. */
export function parseInstant(text: string, timeZone: string, today: string): number | undefined {
  const timeToday = parseTimeOfDay(text);
  if (timeToday) return instantOf(today, timeToday, timeZone);
  const match = /^(.{10})(?:[T ](\d{1,2}:\d{2})(?::([0-5]\d(?:\.\d+)?))? ?(Z|[+-]\d{2}:?\d{2})?)?$/i.exec(
    text.trim(),
  );
  const [, date = '', clock = '00:00', seconds = '0', offset] = match ?? [];
  const time = parseTimeOfDay(clock);
  if (!time || !isDate(date)) return undefined;
  const minute = offset
    ? Date.parse(`${date}T${time}${offset.toUpperCase()}`)
    : instantOf(date, time, timeZone);
  return Number.isNaN(minute) ? undefined : minute + Math.round(Number(seconds) * 1000);
}
