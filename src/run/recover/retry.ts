import type { RunReport } from '../../audit/queries/history/history.ts';
import { datesOfSuccesses } from '../../audit/queries/history/results.ts';
import { reopenRun } from '../../audit/queries/runs/open-run.ts';
import { type Actor, recordIntervention } from '../../audit/queries/scheduling/interventions.ts';
import type { Run, RunSettings, UnitRun } from '../../audit/schema/records.ts';
import type { Reader } from '../../audit/store.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { describeOwner } from '../../explain/reasons.ts';
import { currentTimetable } from '../../explain/timetable.ts';
import { type Graph, inOrder, type Node } from '../../manifest/graph.ts';
import { replacesByDate } from '../backfill.ts';
import type { Work } from '../execute/active-run.ts';
import { gitCommitOf } from '../execute/start.ts';
import type { Runtime } from '../runtime.ts';

/** `command` turns words into a whole command. */
export function assertReopenable(run: Run, command: (words: string) => string): void {
  if (run.finished_at === null) {
    const help = `Wait for it to end, or stop it with \`${command(`cancel ${run.id}`)}\`.`;
    throw new UsageError(`run ${run.id} is still live, in ${describeOwner(run)}`, help);
  }
  if (run.kind === 'mark') {
    throw new UsageError(
      `run ${run.id} is a mark, which executed nothing`,
      `Use \`${command('run')}\`, or mark it again.`,
    );
  }
}

/** Cut off outside a transaction: repeating it could apply its changes twice. */
export function isInDoubt({ status, reason }: UnitRun): boolean {
  return reason?.kind === 'in-doubt' || (status !== 'failed' && reason?.partial === true);
}

/** What a retry without a selection executes. */
export function unfinished(report: RunReport): UnitRun[] {
  return report.transforms.filter(
    (unit) => unit.status !== 'success' && unit.status !== 'held' && !isInDoubt(unit),
  );
}

/** Those whose tables hold a later date than the run's, which repeating them would throw away. */
export async function superseded(
  reader: Reader,
  graph: Graph,
  run: Run,
  units: UnitRun[],
): Promise<string[]> {
  const found: string[] = [];
  const nodes = units.flatMap(({ name }) => graph.find(name) ?? []);
  // A snapshot would take the older rows for the current ones.
  const goesByDate = (node: Node) =>
    replacesByDate(node) || (node.transform.snapshot && node.transform.uses_run_date);
  for (const { id } of nodes.filter(goesByDate)) {
    const [latest = ''] = await datesOfSuccesses(reader, id);
    if (latest > run.run_date) found.push(id);
  }
  return found;
}

interface Reopening {
  graph: Graph;
  report: RunReport;
  again: UnitRun[];
  /** Replace the run's from now on. */
  vars?: RunSettings['vars'];
  /** Stored, so that whoever closes the run after a crash tells of it. */
  notify?: RunSettings['notify'];
  /** Replace the run's settings for this reopening alone. */
  overrides?: RunSettings;
  /** Absent when a scheduler takes the run up. */
  who?: Actor | undefined;
}

/** Reopens a run under its id. Undefined if another process was first. */
export async function reopen(
  runtime: Runtime,
  { graph, report, again, vars = report.run.settings.vars, notify, overrides, who }: Reopening,
): Promise<Work | undefined> {
  const gitCommit = await gitCommitOf(runtime);
  const run = { ...report.run, settings: { ...report.run.settings, vars, notify } };
  const units = new Set(again.flatMap(({ name, group }) => [`transform:${name}`, `group:${group}`]));
  return runtime.store.write(async (writer) => {
    const owned = await reopenRun(writer, run, [...units], runtime.leaseMs);
    if (!owned) return undefined;
    Object.assign(owned.record.settings, overrides);
    if (who) await recordIntervention(writer, 'retry', `run:${run.id}`, who);
    const transforms = inOrder(again.flatMap(({ name }) => graph.find(name) ?? []));
    const timetable = await currentTimetable(writer, graph);
    return {
      graph,
      owned,
      transforms,
      earlier: report.transforms,
      timetable,
      gitCommit,
      isAttended: who !== undefined,
    };
  });
}
