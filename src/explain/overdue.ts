import { datesOfSuccesses } from '../audit/queries/history/results.ts';
import { storedCheckouts } from '../audit/queries/scheduling/checkouts.ts';
import { storedSchedules } from '../audit/queries/scheduling/ticks.ts';
import type { Reader } from '../audit/store.ts';
import { type Node, toUnit, type Unit } from '../manifest/graph.ts';
import { identityOf } from '../schedule/checkout.ts';
import { holdersOf, openTicks, wantedUntil } from '../schedule/cursor.ts';
import { instantOf, localDate, MINUTE } from '../schedule/time.ts';
import type { Timetable } from '../schedule/timetable.ts';

/** Leaves room for an `etlcraft tick` that is called only every few minutes. */
export const GRACE = 5 * MINUTE;

interface OverdueTick {
  owner: Unit;
  at: number;
  /** The live run of its previous tick, if that is what keeps it. */
  liveRun: number | undefined;
  /** The tick is of a schedule that this checkout lacks, or has with other times. */
  isForeign: boolean;
}

/** For each schedule that a scheduler has seen, its first tick that nobody has dealt with in time. */
export async function overdueTicks(
  reader: Reader,
  timetable: Timetable,
  now: number,
): Promise<OverdueTick[]> {
  const { cursors, lastRuns } = await storedSchedules(reader);
  const checkouts = await storedCheckouts(reader);
  const triggers = new Map(timetable.triggers.map((trigger) => [trigger.key, trigger]));
  const overdue: OverdueTick[] = [];
  for (const [key, cursor] of cursors) {
    const trigger = triggers.get(key);
    if (trigger ? trigger.fires.length === 0 : timetable.pauses.has(key)) continue;
    const identity = identityOf(trigger, timetable.graph.manifest.timezone);
    const firsts = cursor.variants
      .filter(({ state }) => !state)
      .flatMap((variant) => {
        const isForeign = variant.identity !== identity;
        const wanted = isForeign ? wantedUntil(variant, holdersOf(variant, key, checkouts)) : Infinity;
        const calendar = isForeign ? undefined : trigger?.calendar;
        const [at] = openTicks(cursor, variant, Math.min(wanted, now - GRACE), calendar);
        return at === undefined ? [] : { at, isForeign };
      });
    const [first] = firsts.sort((a, b) => a.at - b.at);
    const last = lastRuns.get(key);
    if (first) overdue.push({ owner: toUnit(key), ...first, liveRun: last?.isLive ? last.id : undefined });
  }
  return overdue;
}

/** Why it is overdue, in words that can follow a semicolon. */
export function causeOfOverdue({ liveRun, isForeign }: OverdueTick): string {
  if (liveRun) return `run ${liveRun} is still live`;
  if (!isForeign) return 'no scheduler is running, or the warehouse is out of its reach';
  return 'this checkout has no such tick, so `etlcraft tick` records it as missed, within an hour if no other runs it';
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
