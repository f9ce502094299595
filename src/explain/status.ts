import { lastRunOf } from '../audit/last-runs.ts';
import { describeReason, endedAs } from '../audit/reason.ts';
import type { UnitRun } from '../audit/records.ts';
import { standingFailures } from '../audit/results.ts';
import type { Reader } from '../audit/store.ts';
import { cursors } from '../audit/ticks.ts';
import { describeUnit } from '../manifest/graph.ts';
import { formatInstant } from '../schedule/time.ts';
import type { Timetable } from '../schedule/timetable.ts';
import { lateTransforms, overdueTicks } from './overdue.ts';

export interface GroupStatus {
  name: string;
  lastRun: UnitRun | undefined;
  /** The next tick that runs any of it. */
  nextTick: number | undefined;
  /** Its paused transforms. */
  paused: string[];
}

export interface Problem {
  kind: 'failed' | 'overdue' | 'late';
  /** A transform's id, or `group:<name>`. */
  subject: string;
  message: string;
}

export interface ProjectStatus {
  groups: GroupStatus[];
  problems: Problem[];
  /** There are schedules, and no scheduler has ever looked at them. */
  unattended: boolean;
}

/** Without a reader, there is no history yet. */
export async function projectStatus(
  reader: Reader | undefined,
  timetable: Timetable,
  now: number,
): Promise<ProjectStatus> {
  const { graph } = timetable;
  const groups: GroupStatus[] = [];
  for (const name of graph.groups.keys()) {
    const members = graph.members(name);
    groups.push({
      name,
      lastRun: reader && (await lastRunOf(reader, { kind: 'group', name })),
      nextTick: timetable.nextRun(members, now),
      paused: members.filter((node) => timetable.isPaused(node)).map(({ id }) => id),
    });
  }
  const isSeen = reader !== undefined && (await cursors(reader)).size > 0;
  const problems = reader ? await problemsOf(reader, timetable, now) : [];
  return { groups, problems, unattended: timetable.triggers.length > 0 && !isSeen };
}

/** The failures that stand, of transforms that are still in the project and not paused. */
export async function unpausedFailures(reader: Reader, timetable: Timetable): Promise<UnitRun[]> {
  return (await standingFailures(reader)).filter(({ name }) => {
    const node = timetable.graph.find(name);
    return node !== undefined && !timetable.isPaused(node);
  });
}

async function problemsOf(reader: Reader, timetable: Timetable, now: number): Promise<Problem[]> {
  const { timezone } = timetable.graph.manifest;
  const problems: Problem[] = [];
  for (const { name, run, status, reason } of await unpausedFailures(reader, timetable)) {
    const because = reason ? `: ${describeReason(reason, timezone).split('\n')[0]}` : '';
    problems.push({
      kind: 'failed',
      subject: name,
      message: `${name} ${endedAs(status)} in run ${run}${because}`,
    });
  }
  for (const { trigger, at, liveRun } of await overdueTicks(reader, timetable, now)) {
    const cause = liveRun ? `run ${liveRun} is still live` : 'is a scheduler running?';
    const message = `the tick of ${describeUnit(trigger.owner)} at ${formatInstant(at, timezone)} is overdue; ${cause}`;
    problems.push({ kind: 'overdue', subject: trigger.key.replace(/^transform:/, ''), message });
  }
  for (const { node, readyBy } of await lateTransforms(reader, timetable, now)) {
    problems.push({
      kind: 'late',
      subject: node.id,
      message: `${node.id} was to be ready by ${readyBy}, and has not succeeded today`,
    });
  }
  return problems;
}
