// A column that passes through unchanged inherits its description.
import { type Graph, type Node, reach } from '../../manifest/graph.ts';
import { type Dialect, nameParts } from '../../sql/index.ts';
import { columnNamed } from '../../warehouse/materialize/columns.ts';
import type { ColumnRef, TableColumn, Traced, TracedColumn } from '../columns/types.ts';

export interface DescribedColumn extends TableColumn {
  description?: string | undefined;
  /** The column whose YAML has the description, if that is another. */
  from?: ColumnRef | undefined;
}

/** The traced column that a name in YAML means. A parser may not keep the case that the engine would. */
export function tracedColumn<C extends TableColumn>(
  columns: C[],
  typed: string,
  dialect: Dialect,
): C | undefined {
  const lower = nameParts(typed, dialect).join('.').toLowerCase();
  return columnNamed(columns, typed, dialect) ?? columns.find(({ name }) => name.toLowerCase() === lower);
}

/** Those of these transforms that have a described column somewhere upstream. */
export function mayInherit(graph: Graph, nodes: Node[]): Node[] {
  const { sources } = graph.manifest;
  const describing = graph.nodes.filter(({ transform }) =>
    transform.columns?.some((column) => column.description),
  );
  const heirs = graph.nodes.filter(({ transform }) =>
    transform.reads.some((table) => sources?.[table]?.descriptions),
  );
  for (const node of describing) {
    for (const { to } of node.downstream) heirs.push(to);
    if (node.transform.writes.length > 1) heirs.push(node);
  }
  const reached = reach(heirs, 'downstream');
  return nodes.filter((node) => reached.has(node));
}

/** Each traced table's columns, with their own descriptions or those that they inherit. */
export function describeColumns(
  graph: Graph,
  { tables }: Traced,
): Map<string, (TracedColumn & DescribedColumn)[]> {
  const { dialect, sources = {} } = graph.manifest;
  const described = new Map<string, (TracedColumn & DescribedColumn)[]>();
  for (const [table, { columns }] of tables)
    described.set(
      table,
      columns.map((column) => ({ ...column })),
    );
  const describe = (table: string, name: string, description: string | undefined) => {
    const column = tracedColumn(described.get(table) ?? [], name, dialect);
    if (column && description !== undefined) column.description = description;
  };
  for (const [table, { descriptions = {} }] of Object.entries(sources)) {
    for (const [name, description] of Object.entries(descriptions)) describe(table, name, description);
  }
  for (const { transform } of graph.nodes) {
    for (const { table, name, description } of transform.columns ?? []) describe(table, name, description);
  }
  for (const { transform } of graph.nodes) {
    // One of a script's tables may be made from another, in any order.
    for (let isChanged = true; isChanged; ) {
      isChanged = false;
      for (const table of transform.writes) {
        for (const column of described.get(table) ?? [])
          isChanged = inherit(table, column, described) || isChanged;
      }
    }
  }
  return described;
}

/** A union's column inherits only what all its sources agree on. Says whether it did. */
function inherit(
  table: string,
  column: TracedColumn & DescribedColumn,
  described: Map<string, DescribedColumn[]>,
): boolean {
  if (column.description !== undefined || !column.unchanged || column.unknown) return false;
  const sources = column.sources.filter((source) => source.table !== table || source.column !== column.name);
  const [first, ...others] = sources.map((source) =>
    described.get(source.table)?.find(({ name }) => name === source.column),
  );
  if (!first?.description || others.some((other) => other?.description !== first.description)) return false;
  column.description = first.description;
  column.from = first.from ?? sources[0];
  return true;
}
