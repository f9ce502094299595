// The parts of DuckDB's serialised logical plan that say something of columns. Empty lists are left out.

export interface Expression {
  type: string;
  /** Of a BOUND_REF: a position among the columns of the operator's input. */
  index?: number;
  /** Of a BOUND_COLUMN_REF, which DuckDB leaves in the arguments of a table function. */
  binding?: { table_index: number; column_index: number };
  children?: Expression[];
  value?: { is_null?: boolean };
}

interface TableDefinition {
  columns: { columns: { name: string; category: 'STANDARD' | 'GENERATED' }[] };
}

/** An UPDATE, or one WHEN clause of a MERGE. */
export interface Assignments {
  action_type?: string;
  condition?: Expression;
  /** Positions among the table's stored columns. */
  columns?: number[];
  expressions?: Expression[];
}

export interface Operator extends Assignments {
  type: string;
  children?: Operator[];
  table_index?: number;
  projection_map?: number[];

  names?: string[];
  column_indexes?: { index: number }[];
  function_data?: { catalog?: string; schema?: string; table?: string };
  projected_input?: number[];
  cte_index?: number;

  join_type?: string;
  conditions?: { left?: Expression; right?: Expression }[];
  left_projection_map?: number[];
  right_projection_map?: number[];
  mark_index?: number;
  duplicate_eliminated_columns?: Expression[];
  delim_flipped?: boolean;
  return_types?: unknown[];
  chunk_types?: unknown[];

  groups?: Expression[];
  grouping_functions?: number[][];
  group_index?: number;
  aggregate_index?: number;
  groupings_index?: number;
  window_index?: number;
  unnest_index?: number;
  pivot_index?: number;
  bound_pivot?: { group_count?: number; types: unknown[]; aggregates: unknown[] };
  distinct_targets?: Expression[];
  key_targets?: Expression[];
  order_by?: unknown;
  orders?: unknown;
  limit_val?: unknown;
  offset_val?: unknown;

  info?: TableDefinition;
  table_info?: TableDefinition;
  actions?: { value?: Assignments[] }[];
}

export type SerializedPlan = { error: true; error_message: string } | { error: false; plans: Operator[] };
