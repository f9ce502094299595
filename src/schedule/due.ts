import { Calendar, fingerprint } from './calendar.ts';
import { DAY, HOUR, localDate } from './time.ts';
import type { TickPlan, Timetable, Trigger } from './timetable.ts';

/** How far a schedule's ticks have been dealt with. */
export interface Cursor {
  /** Of the schedule as it was last seen; empty if it was paused or gone. */
  fingerprint: string;
  handledUntil: number;
  /** The run of its previous tick, while that is live. */
  liveRun?: { id: number; tickAt: number; claimedAt: number };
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
  /** Cursors of schedules that are new, edited, resumed, paused or gone. */
  sightings: Map<string, Cursor>;
  missed: Ticks[];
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

function identityOf(trigger: Trigger, timeZone: string): string {
  return trigger.fires.length === 0 ? '' : `${timeZone} ${fingerprint(trigger.schedule)}`;
}

/** What is to be done at `now`, given how far each schedule has been dealt with. */
export function whatIsDue(timetable: Timetable, cursors: ReadonlyMap<string, Cursor>, now: number): Due {
  const { timezone } = timetable.graph.manifest;
  const due: Due = { sightings: new Map(), missed: [], next: undefined, blocked: [] };
  const ready: Overdue[] = [];
  const unseen = new Map(cursors);
  for (const trigger of timetable.triggers) {
    const { key } = trigger;
    const cursor = cursors.get(key);
    const identity = identityOf(trigger, timezone);
    if (identity === '') continue;
    unseen.delete(key);
    let handledUntil = cursor?.handledUntil ?? -Infinity;
    if (cursor?.fingerprint !== identity) {
      due.missed.push(...ticksOf(key, cursor ? forfeited(cursor, now) : []));
      handledUntil = Math.max(handledUntil, now - 1);
      due.sightings.set(key, { fingerprint: identity, handledUntil });
    }
    const overdue = [...trigger.calendar.between(handledUntil, now)];
    const isMissed = (tick: number) => now - tick >= MISSED_AFTER[trigger.catchUp];
    const times = overdue.filter((tick) => !isMissed(tick));
    due.missed.push(...ticksOf(key, overdue.filter(isMissed)));
    const run = cursor?.liveRun?.id;
    if (run !== undefined) due.blocked.push(...ticksOf(key, times).map((ticks) => ({ ...ticks, run })));
    else if (times.length > 0) ready.push({ trigger, times });
  }
  for (const [key, cursor] of unseen) {
    if (cursor.fingerprint !== '')
      due.sightings.set(key, { fingerprint: '', handledUntil: cursor.handledUntil });
  }
  const next = firstRun(timetable, ready, now);
  const run = next && runAhead(next, cursors);
  if (next && run !== undefined) due.blocked.push(...next.ticks.map((ticks) => ({ ...ticks, run })));
  else due.next = next;
  return due;
}

/**
 * Ticks that were overdue together take turns, also across schedules: otherwise an upstream would race
 * through its dates before the downstream had read them. A tick that is on time waits for no other schedule.
 */
function runAhead({ tickAt }: DueRun, cursors: ReadonlyMap<string, Cursor>): number | undefined {
  const live = [...cursors.values()].flatMap(({ liveRun }) => liveRun ?? []);
  return live.find((run) => run.tickAt < tickAt && tickAt <= run.claimedAt)?.id;
}

/** The ticks that a schedule still owed when it was edited. */
function forfeited(cursor: Cursor, now: number): number[] {
  const [, timeZone, timing] = /^(\S+) (.+)$/.exec(cursor.fingerprint) ?? [];
  if (!timeZone || !timing) return [];
  return [...new Calendar(JSON.parse(timing), timeZone).between(cursor.handledUntil, now - 1)];
}

function ticksOf(key: string, times: number[]): Ticks[] {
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
