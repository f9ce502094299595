import { datesOfSuccesses } from '../audit/results.ts';
import type { Reader } from '../audit/store.ts';
import { cursors } from '../audit/ticks.ts';
import type { Node } from '../manifest/graph.ts';
import { instantOf, localDate, MINUTE } from '../schedule/time.ts';
import type { Timetable, Trigger } from '../schedule/timetable.ts';

/** Leaves room for an `etlcraft tick` that is called only every few minutes. */
const GRACE = 5 * MINUTE;

export interface OverdueTick {
  trigger: Trigger;
  at: number;
  /** The live run of its previous tick, if that is what keeps it. */
  liveRun: number | undefined;
}

/** For each schedule that a scheduler has seen, its first tick that nobody has dealt with in time. */
export async function overdueTicks(
  reader: Reader,
  timetable: Timetable,
  now: number,
): Promise<OverdueTick[]> {
  const seen = await cursors(reader);
  return timetable.triggers.flatMap((trigger) => {
    const cursor = seen.get(trigger.key);
    if (!cursor?.fingerprint || trigger.fires.length === 0) return [];
    const at = trigger.calendar.next(cursor.handledUntil);
    return at !== undefined && at <= now - GRACE ? { trigger, at, liveRun: cursor.liveRun?.id } : [];
  });
}

export interface Late {
  node: Node;
  date: string;
  readyBy: string;
}

/** The transforms whose `ready_by` has passed today without a success, on a day when they are meant to run. */
export async function lateTransforms(reader: Reader, timetable: Timetable, now: number): Promise<Late[]> {
  const { timezone } = timetable.graph.manifest;
  const date = localDate(now, timezone);
  const late: Late[] = [];
  for (const node of timetable.graph.nodes) {
    const readyBy = node.transform.ready_by?.at;
    if (!readyBy || timetable.isPaused(node) || now < instantOf(date, readyBy, timezone)) continue;
    const dates = await datesOfSuccesses(reader, node.id);
    if (dates.every((succeeded) => succeeded < date)) late.push({ node, date, readyBy });
  }
  if (late.length === 0 || timetable.triggers.length === 0) return late;
  const planned = new Set([...timetable.plans(date, 1)].flatMap((plan) => plan.transforms));
  return late.filter(({ node }) => planned.has(node));
}
