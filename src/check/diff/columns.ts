import { reworded } from '../../diagnostics/diagnostic.ts';
import { append, type Graph, materializes, type Node } from '../../manifest/graph.ts';
import type { Dialect } from '../../sql/index.ts';
import { columnKey } from '../../warehouse/materialize/columns.ts';
import { type TraceOptions, traceColumns } from '../columns/index.ts';
import { keyOf, Lineage } from '../columns/lineage.ts';
import type { ColumnRef, ProjectColumns, TracedTable } from '../columns/types.ts';
import type { ColumnReach } from './column-reach.ts';
import { type StoredOutcome, storedOutcome } from './stored-table.ts';

/** Columns are written `table.column`, and transforms go by their ids. */
export interface Users {
  columns: string[];
  transforms: string[];
}

/** A column that was there before, with all that was made from it or needed it, however far downstream. */
export interface ChangedColumn {
  name: string;
  used_by: Users;
  /** Those of `used_by` that bound before, and do not now. */
  breaks: Users;
  /** Those of `used_by` that no engine has bound, and whose columns are not all found now. */
  may_break: Users;
  /** The transforms that may use it too, but whose columns cannot be known. */
  unknown: string[];
}

export interface TableChange {
  table: string;
  added: { name: string; type: string | null }[];
  removed: (ChangedColumn & { type: string | null })[];
  retyped: (ChangedColumn & { from: string; to: string })[];
  /** Set for an incremental table, and for one that is or was a snapshot. */
  incremental?: StoredOutcome & { transform: string };
}

export interface ColumnDiff {
  columns: TableChange[];
  /** The transforms that bound before, and now have an error. */
  broken: { id: string; message: string; file: string; line: number; column: number }[];
  /** The tables within reach of the change whose columns are not all known on both sides. */
  columns_unknown: { table: string; reason: string }[];
}

export interface Side {
  graph: Graph;
  /** The folder that holds its seeds. */
  root: string;
}

type Usage = (column: ColumnRef) => ChangedColumn;

type Options = Pick<TraceOptions, 'env' | 'limitMs'> & { hide(text: string): string };

export async function compareColumns(
  base: Side,
  head: Side,
  reach: ColumnReach,
  { hide, ...options }: Options,
): Promise<ColumnDiff> {
  const tables = [...reach.seeds, ...reach.sources];
  const [before, after] = await Promise.all([
    traceColumns(base.graph, { ...options, tables, root: base.root, nodes: reach.base }),
    traceColumns(head.graph, { ...options, tables, root: head.root, nodes: reach.head }),
  ]);
  const binds = ({ transforms }: ProjectColumns, id: string) => {
    const binding = transforms.get(id)?.binding;
    return binding !== undefined && !binding.fault && binding.reason === undefined;
  };
  const stopped = reach.head.filter(({ id }) => binds(before, id) && !binds(after, id));
  const broken = stopped.flatMap(({ id }) => {
    const fault = after.transforms.get(id)?.binding?.fault;
    if (!fault) return [];
    const { message, file, line, column } = reworded(fault, hide);
    return { id, message, file, line, column };
  });
  const failing = withFollowers(stopped, ({ id }) => after.transforms.get(id)?.binding?.fault !== undefined);
  const settled = new Set(failing);
  const unbound = reach.head.filter((node) => !binds(after, node.id) && !settled.has(node));
  const doubtful = withFollowers(unbound, ({ id }) => after.transforms.get(id)?.unknown !== undefined);
  const usageOf = usage(base.graph, before, failing, doubtful);

  const found: ColumnDiff = { columns: [], broken, columns_unknown: [] };
  const written = reach.head.flatMap(({ transform }) => transform.writes);
  const formerNames = new Map(
    reach.head.map(({ transform }) => [transform.writes[0], transform.renamed_from?.table]),
  );
  for (const table of new Set([...tables, ...written])) {
    const former = before.tables.has(table) ? table : (formerNames.get(table) ?? table);
    const [was, is] = [before.tables.get(former), after.tables.get(table)];
    if (!was || !is) continue;
    const reason = is.unknown ?? was.unknown;
    if (reason !== undefined) found.columns_unknown.push({ table, reason: hide(reason) });
    const formerUsage: Usage = ({ column }) => usageOf({ table: former, column });
    const change = compareTable(table, was, is, formerUsage, head.graph.manifest.dialect);
    if (change) found.columns.push({ ...change, ...outcomeOf(change, former, base.graph, reach.head) });
  }
  acquitRetyped(found.columns);
  return found;
}

/** A new type is not blamed for transforms that a removed column breaks anyway. */
function acquitRetyped(changes: TableChange[]): void {
  const explained = new Set(
    changes.flatMap(({ removed }) => removed.flatMap(({ breaks }) => breaks.transforms)),
  );
  for (const column of changes.flatMap(({ retyped }) => retyped)) {
    if (column.breaks.transforms.every((id) => explained.has(id)))
      column.breaks = { columns: [], transforms: [] };
  }
}

/** Of some nodes in order, those that are causes and those that follow one. */
function withFollowers(nodes: Node[], isCause: (node: Node) => boolean): Node[] {
  const found = new Set<Node>();
  for (const node of nodes) {
    if (isCause(node) || node.upstream.some(({ from }) => found.has(from))) found.add(node);
  }
  return [...found];
}

function compareTable(
  table: string,
  was: TracedTable,
  is: TracedTable,
  usageOf: Usage,
  dialect: Dialect,
): TableChange | undefined {
  const byKey = ({ columns }: TracedTable) =>
    new Map(columns.filter(({ assumed }) => !assumed).map((column) => [columnKey(column, dialect), column]));
  const [before, after] = [byKey(was), byKey(is)];
  const change: TableChange = { table, added: [], removed: [], retyped: [] };
  // A column that is missing from an incomplete list may be there all the same.
  for (const [key, { name, type = null }] of after) {
    if (!before.has(key) && was.unknown === undefined) change.added.push({ name, type });
  }
  for (const [key, { name, type: from }] of before) {
    const to = after.get(key)?.type;
    if (!after.has(key) && is.unknown === undefined)
      change.removed.push({ ...usageOf({ table, column: name }), type: from ?? null });
    else if (from && to && from.toLowerCase() !== to.toLowerCase())
      change.retyped.push({ ...usageOf({ table, column: name }), from, to });
  }
  return change.added.length + change.removed.length + change.retyped.length > 0 ? change : undefined;
}

function outcomeOf(change: TableChange, former: string, base: Graph, head: Node[]): Partial<TableChange> {
  const makerOf = (table: string, nodes: Node[]) =>
    nodes.find(({ transform }) => materializes(transform, table));
  const writer =
    makerOf(change.table, head) ?? head.find(({ transform }) => transform.replaces?.includes(change.table));
  const before = makerOf(former, base.nodes)?.transform;
  const outcome = writer && storedOutcome(change, before, writer.transform, base.manifest.dialect);
  return outcome ? { incremental: { transform: writer.id, ...outcome } } : {};
}

/** Tells what used a column before the change, and how much of that is among the `broken` and the `doubtful`. */
function usage(base: Graph, before: ProjectColumns, broken: Node[], doubtful: Node[]): Usage {
  const lineage = new Lineage(base, before);
  const neededBy = new Map<string, string[]>();
  for (const [id, { uses, sources }] of before.transforms) {
    for (const needed of [...uses, ...sources]) append(neededBy, keyOf(needed), id);
  }
  const sorted = (texts: string[]) => [...new Set(texts)].sort();
  const names = (columns: ColumnRef[]) => sorted(columns.map(({ table, column }) => `${table}.${column}`));
  return (start) => {
    const { flows, gaps } = lineage.downstream(start);
    const columns = flows.map(({ to }) => to).filter((made) => keyOf(made) !== keyOf(start));
    const transforms = sorted([start, ...columns].flatMap((column) => neededBy.get(keyOf(column)) ?? []));
    const among = (nodes: Node[]): Users => {
      const hit = nodes.filter(({ id }) => transforms.includes(id));
      const tables = new Set(hit.flatMap(({ transform }) => transform.writes));
      return {
        columns: names(columns.filter(({ table }) => tables.has(table))),
        transforms: sorted(hit.map(({ id }) => id)),
      };
    };
    return {
      name: start.column,
      used_by: { columns: names(columns), transforms },
      breaks: among(broken),
      may_break: among(doubtful),
      unknown: sorted(gaps.map(({ id }) => id).filter((id) => !transforms.includes(id))),
    };
  };
}
