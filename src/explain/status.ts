import { lastRunsOf } from '../audit/queries/history/last-runs.ts';
import { type MissedTicks, missedTicks, storedSchedules } from '../audit/queries/scheduling/ticks.ts';
import type { UnitRun } from '../audit/schema/records.ts';
import type { Reader } from '../audit/store.ts';
import type { Unit } from '../manifest/graph.ts';
import { DAY } from '../schedule/time.ts';
import type { Timetable } from '../schedule/timetable.ts';
import { type Here, type Problem, problemsOf } from './problems.ts';
import { checkedSources, type SourceStatus } from './sources.ts';
import { nextTicksOfGroups } from './timetable.ts';

const MOST_MISSES = 5;
const MISSES_SHOWN_FOR = 7 * DAY;

export interface GroupStatus {
  name: string;
  lastRun: UnitRun | undefined;
  /** The next tick that runs any of it. */
  nextTick: number | undefined;
  /** Its paused transforms. */
  paused: string[];
}

export interface ProjectStatus {
  groups: GroupStatus[];
  problems: Problem[];
  sources: SourceStatus[];
  /** The latest, newest first. They are dealt with, and so are no problems. */
  missed: MissedTicks[];
  /** There are schedules, and no scheduler has ever looked at them. */
  unattended: boolean;
}

/** Without a reader, there is no history yet. */
export async function projectStatus(
  reader: Reader | undefined,
  timetable: Timetable,
  here: Here,
  now: number,
): Promise<ProjectStatus> {
  const { graph } = timetable;
  const groups: GroupStatus[] = [];
  const units = [...graph.groups.keys()].map((name): Unit => ({ kind: 'group', name }));
  const lastRuns = reader ? await lastRunsOf(reader, units) : [];
  const lastRunByGroup = new Map(lastRuns.map((share) => [share.name, share]));
  const nextTicks = nextTicksOfGroups(timetable, now);
  for (const name of graph.groups.keys()) {
    const members = graph.members(name);
    groups.push({
      name,
      lastRun: lastRunByGroup.get(name),
      nextTick: nextTicks.get(name),
      paused: members.filter((node) => timetable.isPaused(node)).map(({ id }) => id),
    });
  }
  const isSeen = reader !== undefined && (await storedSchedules(reader)).cursors.size > 0;
  const problems = await problemsOf(reader, timetable, here, now);
  const misses = reader ? await missedTicks(reader, MOST_MISSES) : [];
  const missed = misses.filter(({ last }) => now - last < MISSES_SHOWN_FOR);
  const sources = await checkedSources(reader, graph.manifest);
  return { groups, problems, sources, missed, unattended: timetable.triggers.length > 0 && !isSeen };
}
