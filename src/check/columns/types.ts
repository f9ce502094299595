import type { Node } from '../../manifest/graph.ts';
import type { Prepared } from '../../prepare/index.ts';
import type { Statement } from '../../sql/index.ts';
import type { BindResult } from '../bind/index.ts';

/** A table goes by its printed name, as in a statement's `mentions`; a column by its name in that table. */
export interface ColumnRef {
  table: string;
  column: string;
}

/** Where the values of a column come from. */
export interface Origin {
  /** Empty for a constant. The keys of a window, and the conditions of a CASE, are among them. */
  sources: ColumnRef[];
  /** Every value is a value of one of `sources`: there is no function, cast or constant on the way. */
  unchanged: boolean;
  /** Why there may be more sources than these. */
  unknown?: string | undefined;
}

export interface TableColumn {
  /** Without quotes, as the engine would show it. */
  name: string;
  /** Set if an engine bound it, or if it is declared. */
  type?: string | undefined;
}

export interface TracedColumn extends TableColumn, Origin {
  /** Nothing lists it, but a statement names it in a table whose columns are not all known. */
  assumed?: true | undefined;
}

/** A query, or a statement that creates a table or view or modifies rows, before it takes effect. */
export interface StatementInput {
  node: Node;
  /** The spans of `statement` are offsets into its `sql`. */
  prepared: Prepared;
  statement: Statement;
  /** The tables that the statement names, temporary ones too. Those whose columns are not known are absent. */
  tables: ReadonlyMap<string, KnownTable>;
}

export interface KnownTable {
  columns: (TableColumn & Pick<TracedColumn, 'assumed'>)[];
  /** The table may have more columns than these, as a source may outside DuckDB. */
  partial: boolean;
  /** A CREATE VIEW made it. */
  view?: boolean | undefined;
}

/** What one statement says of columns. Its references are to the tables that it names. */
interface StatementColumns {
  /**
   * For a query or a creation, all its columns in order. For INSERT, UPDATE and MERGE, the target's columns that
   * get values, by the target's names; one may come twice. For DELETE, none.
   */
  columns: TracedColumn[];
  /** The columns that it filters, joins, groups or sorts by. */
  uses: ColumnRef[];
  /** Why it may use more columns than these. */
  unknownUse?: string | undefined;
  /** There may be more columns than these, because a `*` took those of a partial table. */
  partial?: boolean | undefined;
}

/** `unknown` is a reason that reads well after the name of a transform and a colon. */
export type Analysis = StatementColumns | { unknown: string };

export type Analyser = (input: StatementInput) => Promise<Analysis>;

export interface TracedTable {
  kind: 'source' | 'seed' | 'written';
  /** Their sources are columns of lasting tables: temporary and work tables are looked through. */
  columns: TracedColumn[];
  /** Why the table may have more columns than these. If there are none, nothing is known of it. */
  unknown?: string | undefined;
}

export interface TracedTransform {
  /** The columns of lasting tables that it filters, joins, groups or sorts by. */
  uses: ColumnRef[];
  /** The columns of lasting tables from which it makes values. */
  sources: ColumnRef[];
  /** Why it may need more columns than these. */
  unknown?: string | undefined;
  /** Absent if the dialect has no throwaway engine. */
  binding?: BindResult | undefined;
}

export interface ProjectColumns {
  /** By printed name: what the traced transforms read and write. */
  tables: Map<string, TracedTable>;
  /** By id. */
  transforms: Map<string, TracedTransform>;
}
