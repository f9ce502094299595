import type { Node } from '../../manifest/graph.ts';
import type { Prepared } from '../../prepare/index.ts';
import type { Statement } from '../../sql/index.ts';
import type { Binding, BindResult } from '../bind/index.ts';
import type { ColumnRef, TableColumn, Traced, TracedColumn, TracedTransform } from './traced.ts';

export type * from './traced.ts';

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

/** Each `binding` is absent if the dialect has no throwaway engine. */
export interface ProjectColumns extends Traced {
  transforms: Map<string, TracedTransform & { binding?: BindResult | undefined }>;
  binding?: Binding;
}
