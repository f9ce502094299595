import { pauses } from '../audit/queries/scheduling/interventions.ts';
import type { Reader } from '../audit/store.ts';
import type { Graph } from '../manifest/graph.ts';
import { intervalOfDay } from '../schedule/interval.ts';
import { localDate } from '../schedule/time.ts';
import { Timetable } from '../schedule/timetable.ts';

interface NextTicks {
  byGroup: Map<string, number | undefined>;
  /** They hold for these pauses, and from one instant up to another. */
  paused: string;
  from: number;
  until: number;
}

/** The page asks again and again, and in a large project these are most of the work of a status. */
const knownNextTicks = new WeakMap<Graph, NextTicks>();

/** The timetable with the pauses that are in force. Without a reader, there are only those of the YAML. */
export async function currentTimetable(reader: Reader | undefined, graph: Graph): Promise<Timetable> {
  const inForce = reader ? [...(await pauses(reader)).values()] : [];
  return new Timetable(graph, new Map(inForce.map(({ unit, paused_at }) => [unit, paused_at])));
}

/** For each group, the next tick that runs any of it. */
export function nextTicksOfGroups(timetable: Timetable, now: number): NextTicks['byGroup'] {
  const { graph } = timetable;
  const paused = JSON.stringify([...timetable.pauses.keys()]);
  const known = knownNextTicks.get(graph);
  if (known?.paused === paused && known.from <= now && now < known.until) return known.byGroup;
  const byGroup: NextTicks['byGroup'] = new Map();
  // A tick that is too far ahead to be found today may be found tomorrow.
  let until = intervalOfDay(localDate(now, graph.manifest.timezone), graph.manifest.timezone).end;
  for (const name of graph.groups.keys()) {
    const next = timetable.nextRun(graph.members(name), now);
    byGroup.set(name, next);
    until = Math.min(until, next ?? until);
  }
  knownNextTicks.set(graph, { byGroup, paused, from: now, until });
  return byGroup;
}
