// The arithmetic of time intervals.
import type { Grain, IntervalSettings } from '../manifest/types.ts';
import { addDays, HOUR, instantOf, localDate, localTime } from './time.ts';

/** From `start` up to, not including, `end`. Both are whole seconds, in epoch milliseconds. */
export interface Interval {
  start: number;
  end: number;
}

/** SQL is given no fractions of a second, so none may be recorded. */
export function wholeSeconds(instant: number): number {
  return Math.floor(instant / 1000) * 1000;
}

/** `2026-01-05 04:00:00+00:00`, as templates and commands get it. */
export function formatUtc(instant: number): string {
  return `${localTime(instant, 'UTC')}+00:00`;
}

/** `2026-01-05 04:00 to 05:00`, on the clocks of a zone. */
export function describeInterval({ start, end }: Interval, timeZone: string): string {
  const [from, to] = [describeTime(start, timeZone), describeTime(end, timeZone)];
  if (start === end) return `empty, at ${from}`;
  return `${from} to ${to.startsWith(from.slice(0, 10)) ? to.slice(11) : to}`;
}

function describeTime(instant: number, timeZone: string): string {
  return localTime(instant, timeZone).replace(/:00$/, '');
}

/** It has 23 or 25 hours when the clocks change. */
export function intervalOfDay(date: string, timeZone: string): Interval {
  return { start: instantOf(date, '00:00', timeZone), end: instantOf(addDays(date, 1), '00:00', timeZone) };
}

function roundDown(instant: number, grain: Grain, timeZone: string): number {
  const local = localTime(instant, timeZone);
  // Counting back keeps apart the two hours that have one name when the clocks go back.
  if (grain === 'hour') return instant - (Date.parse(`${local}Z`) % HOUR);
  return instantOf(grain === 'day' ? local.slice(0, 10) : `${local.slice(0, 7)}-01`, '00:00', timeZone);
}

export function roundUp(instant: number, grain: Grain, timeZone: string): number {
  const floor = roundDown(instant, grain, timeZone);
  if (floor === instant) return instant;
  if (grain === 'hour') return floor + HOUR;
  const later = addDays(localDate(floor, timeZone), grain === 'day' ? 1 : 31);
  return roundDown(instantOf(later, '00:00', timeZone), grain, timeZone);
}

/** What follows `lastEnd`, up to `end`. With no last end, it is the first. */
export function nextInterval(
  { start: first, lookback_ms = 0, grain }: IntervalSettings,
  lastEnd: number | null,
  end: number,
  timeZone: string,
): Interval {
  const rounded = (start: number) => (grain && start > 0 ? roundDown(start, grain, timeZone) : start);
  if (lastEnd === null) {
    const start = first ?? 0;
    return end <= start ? { start: end, end } : { start: rounded(start), end };
  }
  // Stopping short of the last end would replace a whole total by a part of it.
  if (end < lastEnd) return { start: lastEnd, end: lastEnd };
  const earliest = Math.min(first ?? 0, lastEnd);
  return { start: rounded(Math.max(wholeSeconds(lastEnd - lookback_ms), earliest)), end };
}

/** A backfill's day or step, widened to whole units of the grain, and without what is still to come. */
export function backfillInterval(
  step: Interval,
  grain: Grain | undefined,
  now: number,
  timeZone: string,
): Interval {
  if (step.start >= now) return { start: now, end: now };
  const start = grain ? roundDown(step.start, grain, timeZone) : step.start;
  return { start, end: Math.min(grain ? roundUp(step.end, grain, timeZone) : step.end, now) };
}
