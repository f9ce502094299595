// Columns with their descriptions, inherited ones too, for the warehouse's comments.

import { type DescribedColumn, describeColumns, mayInherit } from '../../check/declared/descriptions.ts';
import type { Graph, Node } from '../../manifest/graph.ts';
import type { Inherited } from '../../run/options.ts';
import { quoteIdentifier } from '../../sql/index.ts';
import type { Project } from '../project/project.ts';
import { STATEMENT_LIMIT_MS } from './statement-limit.ts';

/** By table: the columns of what these transforms, and those upstream, read and write. */
async function describedColumns(
  { root, env }: Project,
  graph: Graph,
  nodes: Node[],
): Promise<Map<string, DescribedColumn[]>> {
  const { traceColumns } = await import('../../check/columns/index.ts');
  return describeColumns(graph, await traceColumns(graph, { root, env, limitMs: STATEMENT_LIMIT_MS, nodes }));
}

/** A backfill or a scheduler runs the same transforms again and again. */
const lastAsked = new WeakMap<Graph, { heirs: string; inherited: Inherited }>();

export async function inheritedDescriptions(
  project: Project,
  graph: Graph,
  nodes: Node[],
): Promise<Inherited> {
  const heirs = mayInherit(graph, nodes);
  if (heirs.length === 0) return new Map();
  const key = heirs.map(({ index }) => index).join();
  const last = lastAsked.get(graph);
  if (last?.heirs === key) return last.inherited;
  const tables = [...(await describedColumns(project, graph, heirs))];
  const comment = ({ name, description, from }: DescribedColumn) =>
    from && description ? { name: quoteIdentifier(name, graph.manifest.dialect), description } : [];
  const inherited = new Map(tables.map(([table, columns]) => [table, columns.flatMap(comment)]));
  lastAsked.set(graph, { heirs: key, inherited });
  return inherited;
}
