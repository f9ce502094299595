import { withSeedsOf } from '../../check/diff/base.ts';
import { columnReach } from '../../check/diff/column-reach.ts';
import type { ColumnDiff } from '../../check/diff/columns.ts';
import { diff as compare, type Diff } from '../../check/diff/index.ts';
import type { Graph } from '../../manifest/graph.ts';
import { localDate } from '../../schedule/time.ts';
import type { Context } from '../context.ts';
import type { Project } from '../project/project.ts';
import { sidesOf } from '../project/state.ts';
import { STATEMENT_LIMIT_MS } from './statement-limit.ts';

/** Compares the project with a git ref or a manifest. */
export async function diff(project: Project, { ref }: { ref: string }, context: Context) {
  const { base, head } = sidesOf(project, project.loadTarget(context), ref);
  const found = compare(base, head, project.env, localDate(project.now(), head.manifest.timezone));
  const columns = await diffColumns(project, ref, base, head, found);
  const ok = !found.lost_tables.some(({ breaks }) => breaks) && columns.broken.length === 0;
  return { ok, ref, ...found, ...columns, details: { base, head } };
}

async function diffColumns(
  project: Project,
  ref: string,
  base: Graph,
  head: Graph,
  found: Diff,
): Promise<ColumnDiff> {
  const reach = columnReach(base, head, found.transforms);
  if (!reach) return { columns: [], broken: [], columns_unknown: [] };
  const { compareColumns } = await import('../../check/diff/columns.ts');
  const { root, env, hideEnv } = project;
  const options = { env, limitMs: STATEMENT_LIMIT_MS, hide: hideEnv };
  return withSeedsOf(
    base.manifest,
    ref,
    { root, cwd: project.host.cwd, env, head: head.manifest },
    (baseRoot) => compareColumns({ graph: base, root: baseRoot }, { graph: head, root }, reach, options),
  );
}
