import { isDeepStrictEqual } from 'node:util';
import { type Checkouts, identityOf } from './checkout.ts';
import { advance, type Cursor, currentVariant, openTicks, reconcile, type Variant } from './cursor.ts';
import { DAY, HOUR, localDate } from './time.ts';
import type { TickPlan, Timetable, Trigger } from './timetable.ts';

/** The run of a schedule's previous tick. */
export interface LastRun {
  id: number;
  isLive: boolean;
  tickAt: number;
  claimedAt: number;
}

/** What the store says of the schedules, by key, and of the checkouts that have them. */
interface StoredSchedules extends Checkouts {
  cursors: ReadonlyMap<string, Cursor>;
  lastRuns: ReadonlyMap<string, LastRun>;
}

/** Consecutive ticks of one schedule. */
export interface Ticks {
  key: string;
  first: number;
  last: number;
  count: number;
}

export interface DueRun {
  ticks: Ticks[];
  plan: TickPlan;
  /** The latest of its ticks, and that tick's local date. */
  tickAt: number;
  runDate: string;
  /** The other dates of its ticks, which get no run of their own. */
  passedOver: string[];
}

export interface Due {
  /** Cursors that move without a run. They are to be stored, with `missed`, before `next` is claimed. */
  moved: Map<string, Cursor>;
  missed: Ticks[];
  /** The schedules that miss a tick because another checkout has run them at another time. */
  contested: string[];
  /** The run to start first. Ask again once it is claimed. */
  next: DueRun | undefined;
  /** Ticks that stay due because a run that must come first is live. */
  blocked: (Ticks & { run: number })[];
}

/** With `catch_up: each`, older ticks are recorded as missed, so that a wrong clock starts no flood. */
const LONGEST_CATCH_UP = 31 * DAY;
const MISSED_AFTER = { merge: Infinity, each: LONGEST_CATCH_UP, none: HOUR };

interface Overdue {
  trigger: Trigger;
  times: number[];
}

/** What is to be done at `now`, given how far each schedule has been dealt with. */
export function whatIsDue(timetable: Timetable, seen: StoredSchedules, now: number): Due {
  const { timezone } = timetable.graph.manifest;
  const due: Due = { moved: new Map(), missed: [], contested: [], next: undefined, blocked: [] };
  const ready: Overdue[] = [];
  const triggers = new Map(timetable.triggers.map((trigger) => [trigger.key, trigger]));
  for (const key of new Set([...triggers.keys(), ...seen.cursors.keys()])) {
    const trigger = triggers.get(key);
    const identity = identityOf(trigger, timezone);
    const stored = seen.cursors.get(key) ?? { variants: [], handledUntil: -Infinity, lastTick: null };
    if (identity === undefined && stored.variants.length === 0) continue;
    const cursor = { ...stored, variants: stored.variants.map((variant) => ({ ...variant })) };
    const isPaused = trigger !== undefined && identity === undefined;
    const viewpoint = { ...seen, key, identity, isPaused, pausedAt: timetable.pausedAt(key), now };
    due.missed.push(...reconcile(cursor, viewpoint).flatMap((times) => ticksOf(key, times)));
    const variant = currentVariant(cursor, identity);
    if (trigger && variant) {
      const { missed, times, isContested } = splitOpenTicks(trigger, cursor, variant, timezone, now);
      due.missed.push(...ticksOf(key, missed));
      if (isContested) due.contested.push(key);
      const last = seen.lastRuns.get(key);
      if (last?.isLive) due.blocked.push(...ticksOf(key, times).map((ticks) => ({ ...ticks, run: last.id })));
      else if (times.length > 0) ready.push({ trigger, times });
    }
    if (!isDeepStrictEqual(cursor, stored)) due.moved.set(key, cursor);
  }
  const next = firstRun(timetable, ready, now);
  const run = next && runAhead(next, seen);
  if (next && run !== undefined) due.blocked.push(...next.ticks.map((ticks) => ({ ...ticks, run })));
  else due.next = next;
  return due;
}

/** Parts a variant's open ticks into those to miss and those to run, and moves it up to the first to run. */
function splitOpenTicks(trigger: Trigger, cursor: Cursor, variant: Variant, timeZone: string, now: number) {
  const { calendar, catchUp } = trigger;
  const open = [...openTicks(cursor, variant, now, calendar)];
  const coveredUntil = coveredByAnother(trigger, cursor, variant, timeZone);
  const isMissed = (tick: number) => tick <= coveredUntil || now - tick >= MISSED_AFTER[catchUp];
  const times = open.filter((tick) => !isMissed(tick));
  const settled = [...calendar.between(variant.handledUntil, (times[0] ?? now + 1) - 1)];
  advance(cursor, variant, settled.at(-1) ?? variant.handledUntil);
  return { missed: open.filter(isMissed), times, isContested: open.some((tick) => tick <= coveredUntil) };
}

/**
 * Checkouts that differ in a schedule's time must not both run it, which would append each day twice. So a run
 * at another variant's tick stands in for this one's ticks before it, and for its next of the same day.
 */
function coveredByAnother(
  { calendar }: Trigger,
  { lastTick }: Cursor,
  variant: Variant,
  timeZone: string,
): number {
  if (lastTick === null || lastTick <= variant.handledUntil) return -Infinity;
  const next = calendar.next(lastTick - 1);
  return next !== undefined && localDate(next, timeZone) === localDate(lastTick, timeZone) ? next : lastTick;
}

/**
 * Ticks that were overdue together take turns, also across schedules: otherwise an upstream would race
 * through its dates before the downstream had read them. A tick that is on time waits for no other schedule.
 */
function runAhead({ tickAt }: DueRun, { lastRuns }: StoredSchedules): number | undefined {
  return [...lastRuns.values()].find((run) => run.isLive && run.tickAt < tickAt && tickAt <= run.claimedAt)
    ?.id;
}

export function ticksOf(key: string, times: number[]): Ticks[] {
  const [first] = times;
  return first === undefined ? [] : [{ key, first, last: times.at(-1) ?? first, count: times.length }];
}

/** Schedules that merge give one run, at their latest tick; the others give one run for each tick. */
function firstRun(timetable: Timetable, ready: Overdue[], now: number): DueRun | undefined {
  if (ready.length === 0) return undefined;
  const dateOf = (instant: number) => localDate(instant, timetable.graph.manifest.timezone);
  const merging = ready.filter(({ trigger }) => trigger.catchUp !== 'each');
  const single = ready.filter(({ trigger }) => trigger.catchUp === 'each');
  const mergedAt = merging.length > 0 ? Math.max(...merging.map(({ times }) => times.at(-1) ?? 0)) : Infinity;
  const tickAt = Math.min(mergedAt, ...single.map(({ times }) => times[0] ?? 0));
  const isMerge = tickAt === mergedAt;
  const chosen = [
    ...(isMerge ? merging : []),
    ...single.filter(({ times }) => times[0] === tickAt).map(({ trigger }) => ({ trigger, times: [tickAt] })),
  ];
  const runDate = dateOf(tickAt);
  // A tick that is a little late stays in its own day.
  const slippedPastMidnight = now - tickAt < HOUR && dateOf(now) !== runDate;
  const plan = timetable.plan(
    chosen.map(({ trigger }) => trigger),
    isMerge && !slippedPastMidnight ? now : tickAt,
  );
  const dates = new Set(chosen.flatMap(({ times }) => times.map(dateOf)));
  dates.delete(runDate);
  const ticks = chosen.flatMap(({ trigger, times }) => ticksOf(trigger.key, times));
  return { ticks, plan, tickAt, runDate, passedOver: [...dates].sort() };
}
