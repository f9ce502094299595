import { execFile } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { RunReport } from '../../audit/queries/history/history.ts';
import { createRun, type NewRun } from '../../audit/queries/runs/open-run.ts';
import type { Graph } from '../../manifest/graph.ts';
import type { Timetable } from '../../schedule/timetable.ts';
import type { Runtime } from '../runtime.ts';
import type { StopSignal } from '../stop-signal.ts';
import { performRun } from './runner.ts';

export interface PlannedRun extends Omit<NewRun, 'gitCommit'> {
  graph: Graph;
  timetable?: Timetable | undefined;
  failFast?: boolean | undefined;
}

/** The commit that is checked out in the project's folder, if there is one. */
export async function gitCommitOf({ options }: Runtime): Promise<string | null> {
  try {
    // Starting a program takes a sixth of a small run.
    if (!options.env.GIT_DIR && !isInRepository(realpathSync(options.root))) return null;
    const { stdout } = await promisify(execFile)('git', ['rev-parse', 'HEAD'], {
      cwd: options.root,
      env: options.env,
    });
    return stdout.trim();
  } catch {
    return null;
  }
}

function isInRepository(folder: string): boolean {
  const parent = dirname(folder);
  return existsSync(join(folder, '.git')) || (parent !== folder && isInRepository(parent));
}

/** Undefined outside an environment, or if the run is stopped first. Throws for what is unsafe there. */
export async function enterEnvironment(
  runtime: Runtime,
  { graph, transforms, runDate, settings }: Pick<PlannedRun, 'graph' | 'transforms' | 'runDate' | 'settings'>,
  stop: StopSignal,
) {
  if (!runtime.setup.environment) return undefined;
  const { enter } = await import('../environment/index.ts');
  const context = { manifest: graph.manifest, env: runtime.options.env, vars: settings.vars, runDate };
  return enter(
    runtime,
    { graph, transforms, context, fullRefresh: settings.full_refresh === true },
    stop.stopping,
  );
}

/** Records a new run and takes it to its end. Undefined, with nothing recorded, if it is stopped first. */
export async function startRun(
  runtime: Runtime,
  request: PlannedRun,
  stop: StopSignal,
): Promise<RunReport | undefined> {
  const [gitCommit] = await Promise.all([gitCommitOf(runtime), runtime.connections.probe(stop.stopping)]);
  const environment = await enterEnvironment(runtime, request, stop);
  if (stop.stopping.aborted) return undefined;
  const owned = await runtime.store.write((writer) =>
    createRun(writer, { ...request, gitCommit }, runtime.leaseMs),
  );
  return performRun(runtime, { ...request, owned, environment, gitCommit, isAttended: true }, stop);
}
