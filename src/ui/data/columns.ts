import type { ShownDiagnostic } from './project.ts';

/** How far the SQL as it now stands has been bound, and what `etlcraft check` would say of that. */
export type AnalysisData =
  | { state: 'working' | 'left-out' }
  | { state: 'failed'; message: string }
  | {
      state: 'done';
      diagnostics: ShownDiagnostic[];
      unchecked: { transform: string; reason: string }[];
      /** In the words of `check`: how many transforms were bound, and then why the others were not. */
      coverage: string[];
    };

/**
 * Every table's columns, from which the page works out any column's lineage. Until an analysis ends, they are those
 * of the one before, or else only those that the YAML declares.
 */
export interface ColumnsData {
  /** False if they are only declared, and so have no lineage. */
  isTraced: boolean;
  tables: TableData[];
  transforms: TransformColumns[];
}

/** Columns are numbered from 0, through all the tables in order. Names would make the `docs` file far larger. */
type ColumnNumber = number;

export interface TableData {
  name: string;
  kind: 'source' | 'seed' | 'written';
  description?: string | undefined;
  /** Why it may have more columns than these. */
  unknown?: string | undefined;
  columns: ColumnData[];
}

export interface ColumnData {
  name: string;
  /** As SQL spells it, if that differs. */
  quoted?: string | undefined;
  type?: string | undefined;
  description?: string | undefined;
  /** The column that the description is inherited from. */
  from?: ColumnNumber | undefined;
  sources?: ColumnNumber[] | undefined;
  unchanged?: true | undefined;
  /** Why there may be more sources. */
  unknown?: string | undefined;
  /** Nothing lists it, but a statement names it. */
  assumed?: true | undefined;
}

export interface TransformColumns {
  id: string;
  /** Positions in `tables`. */
  reads: number[];
  writes: number[];
  /** What it filters, joins, groups or sorts by, and makes no values from. */
  uses: ColumnNumber[];
  /** Why it may need more columns. */
  unknown?: string | undefined;
}
