// What the column pass finds. The page follows columns too, so this imports nothing.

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
}

export interface Traced {
  /** By printed name: what the traced transforms read and write. */
  tables: Map<string, TracedTable>;
  /** By id. */
  transforms: Map<string, TracedTransform>;
}
