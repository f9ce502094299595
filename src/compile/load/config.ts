import type {
  AuditConfig,
  Cell,
  DependencyType,
  Grain,
  Group,
  Materialization,
  OnSchemaChange,
  Seed,
  Target,
  ValidColumns,
  Vars,
  WarehouseConfig,
} from '../../manifest/types.ts';
import type { Dialect } from '../../sql/index.ts';

// The YAML files as their schemas admit them.

type Names = string | string[];
/** A number is admitted so that its refusal can say what is missing. */
export type Quantity = string | number;

export interface ProjectYaml {
  name: string;
  dialect?: Dialect;
  timezone?: string;
  transforms?: string;
  exclude?: Names;
  names?: 'file' | 'path';
  min_schedule_minutes?: number;
  template?: boolean;
  vars?: Vars;
  sources?: Record<string, SourceYaml | null>;
  default_target?: string;
  targets?: Record<string, TargetYaml>;
}

export interface SourceYaml {
  description?: string;
  loaded_at?: string;
  warn_after?: Quantity;
  error_after?: Quantity;
  columns?: SourceColumnsYaml;
}

export type SourceColumnsYaml = Record<string, string | { type?: string; description?: string }>;

export interface TargetYaml
  extends Partial<
    Omit<Target, 'name' | 'catalog' | 'warehouse' | 'audit' | 'remind_ms' | 'setup' | 'attached'>
  > {
  warehouse:
    | Exclude<WarehouseConfig, { type: 'duckdb' }>
    | { type: 'duckdb'; path?: string; catalog?: string; storage_version?: string };
  audit?: AuditConfig | { type: 'sqlite' };
  remind?: Quantity;
  grants?: GrantsYaml;
  setup?: string | string[];
  vars?: Vars;
}

/** The warehouse of a target that `etlcraft.yml` does not describe. */
export const DEFAULT_WAREHOUSE: TargetYaml['warehouse'] = { type: 'duckdb' };

/** By engine, the values of the keys under `warehouse` that may be left out. */
export const WAREHOUSE_DEFAULTS: { [Config in WarehouseConfig as Config['type']]?: Partial<Config> } = {
  duckdb: { path: 'warehouse.duckdb' },
};

export type ScheduleYaml =
  string | { at?: Quantity | Quantity[]; days?: Names; every?: Quantity; from?: Quantity };

export interface DependencyYaml {
  transform?: string;
  group?: string;
  source?: string;
  wait?: Quantity;
  type?: DependencyType;
  gate?: boolean;
  consume_repairs?: boolean;
}

/** Roles, by privilege. */
export type GrantsYaml = Record<string, Names>;

/** The keys that a group may set for its transforms, and those that both have. */
export interface SharedYaml {
  tags?: Names;
  retries?: number;
  retry_delay?: Quantity;
  timeout?: Quantity;
  materialize?: Materialization;
  schema?: string;
  template?: boolean;
  on_schema_change?: OnSchemaChange;
  full_refresh?: boolean;
  grants?: GrantsYaml;
  schedule?: ScheduleYaml;
  paused?: boolean;
  depends_on?: (string | DependencyYaml)[];
}

export interface GroupYaml extends SharedYaml {
  rerun_roots?: boolean;
  catch_up?: Group['catch_up'];
}

export interface TransformYaml extends SharedYaml {
  name?: string;
  group?: string;
  description?: string;
  command?: string | (string | number | boolean)[];
  override_group_schedule?: boolean;
  ready_by?: Quantity;
  needs?: 'all' | 'any' | number;
  reads?: Names;
  writes?: Names;
  ignore_reads?: Names;
  transaction?: boolean;
  unique_key?: Names;
  partition_by?: string;
  updated_at?: string;
  check_columns?: Names;
  deletes?: 'close' | 'keep';
  valid_columns?: Partial<ValidColumns>;
  time_column?: string;
  lookback?: Quantity;
  grain?: Grain;
  start?: Quantity;
  renamed_from?: string;
  indexes?: (Names | { columns: Names; unique?: boolean })[];
  tests?: TestYaml[];
  columns?: Record<string, ColumnYaml | null>;
  unit_tests?: UnitTestYaml[];
  properties?: Record<string, PropertyYaml>;
}

export type PropertyYaml = string | number | boolean | string[];

export interface ColumnYaml {
  description?: string;
  type?: string;
  tests?: (ColumnTestYaml | 'unique' | 'not_null')[];
}

interface ColumnTestYaml {
  unique?: true;
  not_null?: true;
  accepted_values?: AcceptedValue[] | { values: AcceptedValue[] };
  relationships?: { to: string; field: string };
  severity?: 'error' | 'warn';
}

type AcceptedValue = string | number | boolean;

export type RowsYaml = Record<string, Cell>[];

export interface UnitTestYaml {
  name: string;
  given?: Record<string, RowsYaml>;
  expect: RowsYaml | Record<string, RowsYaml>;
  vars?: Vars;
  run_date?: string;
  interval_start?: string;
  interval_end?: string;
}

export interface TestYaml {
  unique?: Names;
  not_null?: Names;
  accepted_values?: { column: string; values: AcceptedValue[] };
  relationships?: { column: string; to: string; field: string };
  sql?: string;
  table?: string;
  severity?: 'error' | 'warn';
}

export interface SeedYaml extends Partial<Omit<Seed, 'file'>> {
  schema?: string;
}
