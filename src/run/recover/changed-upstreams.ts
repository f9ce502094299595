import type { RunReport } from '../../audit/queries/history/history.ts';
import { hashOfSql } from '../../audit/queries/runs/attempts.ts';
import { type LatestBuild, latestBuild } from '../../audit/queries/runs/builds.ts';
import type { UnitRun } from '../../audit/schema/records.ts';
import type { Reader } from '../../audit/store.ts';
import { commandLine, type Graph, inOrder, reach } from '../../manifest/graph.ts';
import type { Transform } from '../../manifest/types.ts';
import { prepareAllBranches, type RenderContext, withInterval } from '../../prepare/index.ts';
import { TemplateError } from '../../template/index.ts';

export interface ChangedUpstream {
  id: string;
  /** Its own file, or that of a seed that it reads. */
  file: string;
}

/** The upstreams of a retry's failed transforms that it leaves out as successes, although they have been edited since. */
export async function changedUpstreams(
  reader: Reader,
  graph: Graph,
  { run, transforms }: RunReport,
  again: UnitRun[],
  { env, vars }: Pick<RenderContext, 'env' | 'vars'>,
): Promise<ChangedUpstream[]> {
  const context = { manifest: graph.manifest, env, vars, runDate: run.run_date };
  const failed = again.flatMap(({ name, status }) => (status === 'failed' && graph.find(name)) || []);
  const leftOut = new Set(transforms.filter(({ status }) => status === 'success').map(({ name }) => name));
  for (const { name } of again) leftOut.delete(name);
  const changed: ChangedUpstream[] = [];
  for (const { id, transform } of inOrder(reach(failed, 'upstream'))) {
    const build = leftOut.has(id) ? await latestBuild(reader, id) : undefined;
    // If another run has built it since, its table no longer shows what this run executed.
    if (build?.run !== run.id) continue;
    const file =
      changedSeed(graph, build) ?? (executesAsBefore(transform, build, context) ? undefined : transform.file);
    if (file) changed.push({ id, file });
  }
  return changed;
}

function changedSeed({ manifest }: Graph, build: LatestBuild): string | undefined {
  for (const { table, digest } of build.tableChanges) {
    const seed = manifest.seeds[table];
    if (digest && seed?.digest && seed.digest !== digest) return seed.file;
  }
  return undefined;
}

function executesAsBefore(transform: Transform, { sqlHash, interval }: LatestBuild, context: RenderContext) {
  const command = commandLine(transform);
  if (command !== undefined) return hashOfSql(command) === sqlHash;
  try {
    const asThen = interval ? withInterval(context, transform, interval) : context;
    const branches = prepareAllBranches(transform, asThen);
    return branches.some(({ rendered }) => hashOfSql(rendered.redacted) === sqlHash);
  } catch (cause) {
    // Nothing can be told of it, as when it needs an environment variable that is not set here.
    if (cause instanceof TemplateError) return true;
    throw cause;
  }
}
