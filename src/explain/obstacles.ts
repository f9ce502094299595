import { findRun, type RunReport } from '../audit/queries/history/history.ts';
import { latestResult } from '../audit/queries/history/results.ts';
import type { Run, UnitRun } from '../audit/schema/records.ts';
import type { Reader } from '../audit/store.ts';
import { append, unitKey } from '../manifest/graph.ts';
import { causesOf } from './causes.ts';
import { commandWords, type Remedy, remediesFor } from './remedies.ts';

/** What a plain retry of a run would not get past. */
export interface Obstacle {
  /** The transforms of the run that it stopped directly. */
  stopped: UnitRun[];
  /** The first cause, which may be in another run. */
  cause: UnitRun;
  remedies: Remedy[];
}

export async function obstaclesOf(reader: Reader, { transforms }: RunReport): Promise<Obstacle[]> {
  const byReason = new Map<string, UnitRun[]>();
  for (const share of transforms) {
    const key = obstacleKey(share);
    if (key !== undefined) append(byReason, key, share);
  }
  const byCause = new Map<string, Obstacle>();
  for (const stopped of byReason.values()) {
    const steps = stopped[0] ? await causesOf(reader, stopped[0]) : [];
    const cause = steps.at(-1);
    const remedies = await remediesNow(reader, steps);
    if (!cause || remedies.length === 0) continue;
    const words = remedies.flatMap(({ commands }) => commands.map(commandWords));
    const key = [cause.run, unitKey(cause), ...words].join('\n');
    byCause.set(key, { stopped: [...(byCause.get(key)?.stopped ?? []), ...stopped], cause, remedies });
  }
  return [...byCause.values()];
}

/** The same for transforms that one thing stopped. Undefined if it succeeded, or if a retry of its run is the way on. */
function obstacleKey({ name, run, status, reason }: UnitRun): string | undefined {
  if (status === 'success') return undefined;
  switch (reason?.kind) {
    case 'link':
      return reason.run === run ? undefined : `link ${reason.upstream} ${reason.type}`;
    case 'gate':
      return `gate ${unitKey(reason.owner)}`;
    case 'in-doubt':
    case 'history-gap':
      return `own ${name}`;
    default:
      return undefined;
  }
}

/** The run may be old: a cause that a later run has built since needs no retry of its own. */
async function remediesNow(reader: Reader, causes: UnitRun[]): Promise<Remedy[]> {
  const steps: UnitRun[] = [];
  const runs = new Map<number, Run | undefined>();
  for (const step of causes) {
    const isOwn = steps.length === 0;
    const latest = isOwn || step.kind === 'group' ? undefined : await latestResult(reader, step.name);
    if (latest?.status === 'success') {
      // A group stands in the chain only for the transform that follows it.
      return remediesFor([...steps.filter(({ kind }) => kind !== 'group'), latest], runs);
    }
    steps.push(step);
    if (!runs.has(step.run)) runs.set(step.run, await findRun(reader, step.run));
  }
  return remediesFor(steps, runs);
}
