import { append, type Graph, type Node } from '../../manifest/graph.ts';
import type { ColumnRef, Traced, TracedColumn } from './traced.ts';

/** The values of `to` are made from those of `from`. */
export interface Flow {
  from: ColumnRef;
  to: ColumnRef;
  unchanged: boolean;
}

/** A column cannot be followed through the transform with this id. */
export interface Gap {
  column: ColumnRef;
  id: string;
  reason: string;
}

/** Both lists start with what is nearest. */
export interface Reach {
  flows: Flow[];
  gaps: Gap[];
}

/** All that is known of one column's past and future. */
export interface ColumnLineage {
  upstream: Reach;
  downstream: Reach;
  /** The ids of the transforms that filter, join, group or sort by it, and make no values from it. */
  usedBy: string[];
  /** By id, the transforms on the way whose columns cannot be known, each with the reason. */
  unknown: Map<string, string>;
}

/** As much of a graph's node as lineage needs. */
interface Writer {
  id: string;
  transform: { reads: string[]; writes: string[] };
}

/** Follows single columns through what the column pass found. */
export class Lineage {
  readonly #traced: Traced;
  readonly #columns = new Map<string, TracedColumn>();
  readonly #flowsFrom = new Map<string, Flow[]>();
  readonly #flowsTo = new Map<string, Flow[]>();
  readonly #readers = new Map<string, Writer[]>();
  readonly #writers = new Map<string, Writer[]>();

  constructor(graph: { nodes: Writer[] }, traced: Traced) {
    this.#traced = traced;
    for (const [table, { columns }] of traced.tables) {
      for (const column of columns) {
        const to = { table, column: column.name };
        this.#columns.set(keyOf(to), column);
        for (const from of column.sources) {
          const flow = { from, to, unchanged: column.unchanged };
          append(this.#flowsFrom, keyOf(from), flow);
          append(this.#flowsTo, keyOf(to), flow);
        }
      }
    }
    for (const node of graph.nodes.filter(({ id }) => traced.transforms.has(id))) {
      for (const table of node.transform.reads) append(this.#readers, table, node);
      for (const table of node.transform.writes) append(this.#writers, table, node);
    }
  }

  of(column: ColumnRef): ColumnLineage {
    const [upstream, downstream] = [this.#upstream(column), this.downstream(column)];
    const unknown = new Map([...upstream.gaps, ...downstream.gaps].map(({ id, reason }) => [id, reason]));
    return { upstream, downstream, usedBy: this.#usedBy(column).sort(), unknown };
  }

  /** Where a column's values come from, back to sources and seeds. */
  #upstream(start: ColumnRef): Reach {
    const { flows, reached } = walk(start, this.#flowsTo, 'from');
    const gaps: Gap[] = [];
    for (const reference of reached) {
      const column = this.#columns.get(keyOf(reference));
      const reason = column ? column.unknown : this.#traced.tables.get(reference.table)?.unknown;
      if (reason === undefined) continue;
      const writers = this.#writers.get(reference.table) ?? [];
      const doubtful = writers.filter(({ id }) => this.#traced.transforms.get(id)?.unknown);
      for (const { id } of doubtful.length > 0 ? doubtful : writers)
        gaps.push({ column: reference, id, reason });
    }
    return { flows, gaps };
  }

  /** The columns that are made from a column, however indirectly. */
  downstream(start: ColumnRef): Reach {
    const { flows, reached } = walk(start, this.#flowsFrom, 'to');
    const gaps: Gap[] = [];
    for (const reference of reached) {
      const column = this.#columns.get(keyOf(reference));
      for (const { id, transform } of this.#naming(reference.table)) {
        // A `*` takes also the columns that nobody listed, and we cannot tell where they go.
        const doubts =
          column && !column.assumed
            ? []
            : transform.writes.map((table) => this.#traced.tables.get(table)?.unknown);
        const reason = this.#traced.transforms.get(id)?.unknown ?? doubts.find(Boolean);
        if (reason !== undefined) gaps.push({ column: reference, id, reason });
      }
    }
    return { flows, gaps };
  }

  #usedBy(column: ColumnRef): string[] {
    const isIt = (other: ColumnRef) => keyOf(other) === keyOf(column);
    return [...this.#traced.transforms]
      .filter(([, { uses, sources }]) => uses.some(isIt) && !sources.some(isIt))
      .map(([id]) => id);
  }

  /** A table's readers, and those of its writers that may read it too. */
  #naming(table: string): Writer[] {
    const writers = this.#writers.get(table) ?? [];
    const rereading = writers.filter(({ transform }) => writers.length > 1 || transform.writes.length > 1);
    return [...(this.#readers.get(table) ?? []), ...rereading];
  }
}

/** The transforms that write a table, and those that may take values from it. */
export function transformsAround(graph: Graph, table: string): Node[] {
  const reached = new Set([table]);
  return graph.nodes.filter(({ transform: { reads, writes } }) => {
    if (![...reads, ...writes].some((each) => reached.has(each))) return false;
    for (const each of writes) reached.add(each);
    return true;
  });
}

function walk(start: ColumnRef, flowsAt: Map<string, Flow[]>, end: 'from' | 'to') {
  const reached = new Map([[keyOf(start), start]]);
  const flows: Flow[] = [];
  for (const key of reached.keys()) {
    for (const flow of flowsAt.get(key) ?? []) {
      flows.push(flow);
      reached.set(keyOf(flow[end]), flow[end]);
    }
  }
  return { flows, reached: [...reached.values()] };
}

export function keyOf({ table, column }: ColumnRef): string {
  return `${table}\0${column}`;
}
