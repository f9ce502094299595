// What became of each tick. The records come first, since the schedules may have been edited since.
import { storedSchedules } from '../audit/queries/scheduling/ticks.ts';
import {
  firstTicks,
  type RecordedTicks,
  runsById,
  runsOfTicksOn,
  type Span,
  ticksWithin,
} from '../audit/queries/scheduling/timeline.ts';
import type { Run } from '../audit/schema/records.ts';
import type { Reader } from '../audit/store.ts';
import { append, type Node, unitKey } from '../manifest/graph.ts';
import type { Calendar } from '../schedule/calendar.ts';
import { identityOf } from '../schedule/checkout.ts';
import { type Cursor, calendarOf, currentVariant } from '../schedule/cursor.ts';
import { intervalOfDay } from '../schedule/interval.ts';
import { localDate } from '../schedule/time.ts';
import type { Timetable, Trigger } from '../schedule/timetable.ts';
import { causeOfOverdue, GRACE, overdueTicks } from './overdue.ts';
import type { Pause } from './pauses.ts';

export type Outcome =
  /** `merged` into the run of a later tick, which has `passed-over` it if that leaves its date unbuilt. */
  | { is: 'ran' | 'merged' | 'passed-over'; run: Run }
  | { is: 'overdue'; cause: string }
  | { is: 'paused'; pauses: Pause[] }
  | { is: 'missed' | 'due' | 'unattended' | 'unrecorded' };

export interface TickOutcome {
  at: number;
  /** Of the schedule. Absent for a run that claimed no tick, as one of `run --at`. */
  key: string | undefined;
  outcome: Outcome;
}

export interface Days {
  dates: string[];
  now: number;
  pauses: Pause[];
}

interface Records {
  ticks: RecordedTicks[];
  runs: Map<number, Run>;
  cursors: Map<string, Cursor>;
  firsts: Map<string, number>;
  overdue: Awaited<ReturnType<typeof overdueTicks>>;
}

const NO_RECORDS: Records = {
  ticks: [],
  runs: new Map(),
  cursors: new Map(),
  firsts: new Map(),
  overdue: [],
};

export function spanOf(dates: string[], timeZone: string): Span {
  const [first = '', last = first] = [dates[0], dates.at(-1)];
  return { from: intervalOfDay(first, timeZone).start, until: intervalOfDay(last, timeZone).end };
}

/** Of the ticks on consecutive dates. One that is still to come has an outcome only if it is paused. */
export async function tickOutcomes(
  reader: Reader | undefined,
  timetable: Timetable,
  days: Days,
): Promise<TickOutcome[]> {
  const { timezone } = timetable.graph.manifest;
  const span = spanOf(days.dates, timezone);
  const records = reader ? await readRecords(reader, timetable, span, days) : NO_RECORDS;
  const recorded = recordedOutcomes(records, timetable).filter(
    ({ at }) => span.from <= at && at < span.until,
  );
  const byKey = new Map<string | undefined, number[]>();
  for (const { key, at } of recorded) append(byKey, key, at);
  const inferred = timetable.triggers.flatMap((trigger) => {
    const outcomeAt = inference(trigger, timetable, records, days);
    return unrecordedTicks(trigger, byKey.get(trigger.key) ?? [], days, timezone).flatMap((at) => {
      const outcome = outcomeAt(at);
      return outcome ? { at, key: trigger.key, outcome } : [];
    });
  });
  return [...recorded, ...inferred];
}

async function readRecords(reader: Reader, timetable: Timetable, span: Span, days: Days): Promise<Records> {
  const ticks = await ticksWithin(reader, span);
  const runs = new Map((await runsOfTicksOn(reader, days.dates)).map((run) => [run.id, run]));
  const later = new Set(ticks.flatMap(({ run }) => (run === null || runs.has(run) ? [] : run)));
  for (const run of await runsById(reader, [...later])) runs.set(run.id, run);
  const { cursors } = await storedSchedules(reader);
  const overdue = await overdueTicks(reader, timetable, days.now);
  return { ticks, runs, cursors, firsts: await firstTicks(reader), overdue };
}

function recordedOutcomes({ ticks, runs, cursors, overdue }: Records, timetable: Timetable): TickOutcome[] {
  const { timezone } = timetable.graph.manifest;
  const today = new Map(timetable.triggers.map(({ key, calendar }) => [key, [calendar]]));
  const found = ticks.flatMap((record) => {
    const { key } = record;
    const calendars = () => [
      ...(today.get(key) ?? []),
      ...(cursors.get(key)?.variants.map(calendarOf) ?? []),
    ];
    const run = record.run === null ? undefined : runs.get(record.run);
    return instantsOf(record, calendars).map((at): TickOutcome => {
      if (run) return { at, key, outcome: { is: partIn(run, at, timezone), run } };
      return { at, key, outcome: { is: record.run === null ? 'missed' : 'unrecorded' } };
    });
  });
  const claimed = new Set(ticks.map(({ run }) => run));
  for (const run of runs.values()) {
    if (!claimed.has(run.id) && run.tick_at !== null)
      found.push({ at: run.tick_at, key: undefined, outcome: { is: 'ran', run } });
  }
  for (const tick of overdue.filter(({ isForeign }) => isForeign)) {
    const outcome = { is: 'overdue' as const, cause: causeOfOverdue(tick) };
    found.push({ at: tick.at, key: unitKey(tick.owner), outcome });
  }
  return found;
}

/** A record holds only its ends and a count. The ticks between are known if some calendar agrees with all three. */
function instantsOf({ first, last, count }: RecordedTicks, calendars: () => Calendar[]): number[] {
  const ends = [...new Set([first, last])];
  if (count <= 2) return ends;
  for (const calendar of calendars()) {
    const ticks = [...calendar.between(first - 1, last)];
    if (ticks.length === count && ticks[0] === first && ticks.at(-1) === last) return ticks;
  }
  return ends;
}

function partIn({ tick_at, settings: { merged } }: Run, at: number, timeZone: string) {
  if (at === tick_at) return 'ran';
  return !merged?.covered && merged?.dates.includes(localDate(at, timeZone)) ? 'passed-over' : 'merged';
}

/** Today's times say nothing of a past on which the records show other ones. */
function unrecordedTicks({ calendar }: Trigger, recorded: number[], { dates, now }: Days, timeZone: string) {
  const ticks = new Set(dates.flatMap((date) => calendar.ticksOn(date)));
  const editedOn = new Set(recorded.filter((at) => !ticks.has(at)).map((at) => localDate(at, timeZone)));
  const known = new Set(recorded);
  return dates.flatMap((date) =>
    calendar.ticksOn(date).filter((at) => !known.has(at) && (at > now || !editedOn.has(date))),
  );
}

/** Gives a function that says what became of a tick of this schedule that has no record of its own. */
function inference(trigger: Trigger, timetable: Timetable, records: Records, { now, pauses }: Days) {
  const { graph } = timetable;
  const cursor = records.cursors.get(trigger.key);
  const variant = cursor && currentVariant(cursor, identityOf(trigger, graph.manifest.timezone));
  const overdue = records.overdue.find(({ owner }) => unitKey(owner) === trigger.key);
  const starts = cursor?.variants.map(({ since }) => since + 1) ?? [];
  const attendedFrom = Math.min(records.firsts.get(trigger.key) ?? Infinity, ...starts);
  const fired = graph.nodesOf(trigger.owner).filter((node) => timetable.triggerOf(node) === trigger);
  const pausesOfEach = fired.map((node) => pauses.filter((pause) => concerns(pause, node)));

  return (at: number): Outcome | undefined => {
    // A pause in YAML has no date, so it is taken to have begun when schedulers last dealt with the schedule.
    const yamlSince = (cursor?.handledUntil ?? -Infinity) + 1;
    const holds = ({ since = yamlSince, until = Infinity }: Pause) =>
      Math.min(since, now) <= at && at < until;
    const holding = pausesOfEach.map((each) => each.filter(holds));
    if (holding.every((each) => each.length > 0))
      return { is: 'paused', pauses: [...new Set(holding.flat())] };
    if (at > now || graph.manifest.environment) return undefined;
    if (variant && at > variant.handledUntil) {
      if (now - at < GRACE) return { is: 'due' };
      if (overdue) return { is: 'overdue', cause: causeOfOverdue({ ...overdue, isForeign: false }) };
    }
    const isUnseen = !variant && trigger.fires.length > 0 && at > (cursor?.handledUntil ?? -Infinity);
    return { is: at < attendedFrom || isUnseen ? 'unattended' : 'unrecorded' };
  };
}

function concerns({ unit }: Pause, { id, transform }: Node): boolean {
  return unit.name === (unit.kind === 'group' ? transform.group : id);
}
