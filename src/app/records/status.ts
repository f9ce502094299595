import { recentRuns } from '../../audit/queries/history/history.ts';
import { lastRunsOf } from '../../audit/queries/history/last-runs.ts';
import { liveRuns } from '../../audit/queries/runs/owners.ts';
import { type GroupStatus, projectStatus } from '../../explain/status.ts';
import { type Graph, type Unit, unitKey } from '../../manifest/graph.ts';
import { nameWord } from '../../manifest/names.ts';
import type { RunContext } from '../context.ts';
import { iso, missedJson, sourceJson } from '../json.ts';
import { loadOrLastGood } from '../project/last-good.ts';
import type { Project } from '../project/project.ts';
import { readRecords } from '../runtime.ts';
import { type View, viewOf } from './view.ts';

/** Each group's last run and next tick, and all that needs a person. */
export async function status(project: Project, _request: object, context: RunContext) {
  const deployed = loadOrLastGood(project, context);
  const { graph } = deployed;
  const found = await readRecords(project, { setup: graph.manifest, context }, async (reader) =>
    statusIn(await viewOf(deployed, reader, project.now())),
  );
  return {
    ok: found.problems.length === 0,
    groups: found.groups.map(groupJson),
    problems: found.problems.map(({ kind, unit, source, message }) => {
      return { kind, subject: unit ? subjectOf(unit) : (source ?? graph.manifest.project), message };
    }),
    sources: found.sources.map(sourceJson),
    missed_ticks: found.missed.map(missedJson),
    details: { ...found, graph },
  };
}

export function statusIn(view: View) {
  return projectStatus(view.reader, view.timetable, view, view.now);
}

/** Each transform's latest share of a run, and the runs that are live. */
export async function activityIn({ graph, reader }: View) {
  if (!reader) return { lastRuns: [], live: [], hasRuns: false };
  const units = graph.nodes.map(({ id }): Unit => ({ kind: 'transform', name: id }));
  return {
    lastRuns: await lastRunsOf(reader, units),
    live: await liveRuns(reader),
    hasRuns: (await recentRuns(reader, 1)).length > 0,
  };
}

/** The command that says more about a problem. `why` knows only units that are still in the project. */
export function commandFor(unit: Unit, graph: Graph): string {
  const isInProject = unit.kind === 'group' ? graph.groups.has(unit.name) : graph.find(unit.name);
  return isInProject ? `why ${nameWord(subjectOf(unit))}` : 'tick';
}

/** The name that commands take for it. */
function subjectOf(unit: Unit): string {
  return unit.kind === 'group' ? unitKey(unit) : unit.name;
}

function groupJson({ name, lastRun, nextTick, paused }: GroupStatus) {
  const last = lastRun && { run: lastRun.run, status: lastRun.status, finished_at: iso(lastRun.finishedAt) };
  return { id: name, last_run: last ?? null, next_tick: iso(nextTick), paused };
}
