// What a pause, a resume or a cancel would affect.
import { reportOf } from '../../audit/queries/history/history.ts';
import type { Reader } from '../../audit/store.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { listed } from '../../diagnostics/words.ts';
import { endedAs } from '../../explain/reasons.ts';
import { currentTimetable } from '../../explain/timetable.ts';
import { describeUnit, type Graph, type Node, type Unit, unitKey } from '../../manifest/graph.ts';
import type { Setup } from '../../manifest/types.ts';
import { Timetable } from '../../schedule/timetable.ts';
import type { Project } from '../project/project.ts';
import type { Proposal } from '../proposal.ts';

export async function pauseProposal(
  verb: 'Pause' | 'Resume',
  reader: Reader | undefined,
  graph: Graph,
  units: Unit[],
): Promise<Proposal> {
  const now = await currentTimetable(reader, graph);
  const pauses = new Map(now.pauses);
  for (const key of units.map(unitKey)) {
    if (verb === 'Pause') pauses.set(key, 0);
    else pauses.delete(key);
  }
  const then = new Timetable(graph, pauses);
  const [runsNow, runsThen] = [reachedByTicks(now), reachedByTicks(then)];
  const transforms = graph.nodes.flatMap((node): Proposal['transforms'] => {
    if (now.isPaused(node) !== then.isPaused(node)) return [{ id: node.id }];
    if (runsNow.has(node) === runsThen.has(node)) return [];
    return [{ id: node.id, detail: `ticks reach it only through ${listed(units.map(describeUnit))}` }];
  });
  const title = `${verb} ${listed(units.map(describeUnit))}`;
  return { title, setup: graph.manifest, transforms, basis: transforms };
}

/** What a schedule fires, and what follows that. */
function reachedByTicks(timetable: Timetable): Set<Node> {
  const reached = new Set(timetable.triggers.flatMap(({ fires }) => fires));
  for (const { downstream } of reached) {
    for (const { to, dependency } of downstream) {
      if (dependency.followed && !timetable.isPaused(to)) reached.add(to);
    }
  }
  return reached;
}

/** Throws if there is nothing to cancel. */
export async function cancelProposal(
  project: Project,
  reader: Reader,
  setup: Setup,
  id: number,
): Promise<Proposal> {
  const { run, transforms } = await reportOf(reader, id);
  if (run.finished_at !== null && !run.resumable) {
    const help = `\`${project.command('history')}\` lists the runs.`;
    throw new UsageError(`run ${id} is not live: it ${endedAs(run.status)}`, help);
  }
  const having = (wanted: string, detail: string) =>
    transforms.filter(({ status }) => status === wanted).map(({ name }) => ({ id: name, detail }));
  return {
    title: `Cancel run ${id}`,
    setup,
    transforms: [...having('running', 'executing'), ...having('queued', 'not started')],
    basis: run.reopenings,
  };
}
