import type { Place } from '../diagnostics/diagnostic.ts';
import type { Dialect } from '../sql/types.ts';
import type { Environment } from './environment.ts';

export const MANIFEST_VERSION = 1;

/** The part of a manifest that says where runs happen and where they are recorded. */
export type Setup = Pick<Manifest, 'project' | 'dialect' | 'timezone' | 'target' | 'environment'>;

/** The compiled project, for one target. `schemas/manifest.json` describes the same shape. */
export interface Manifest {
  version: typeof MANIFEST_VERSION;
  /** Absent from older manifests, whose `appends` name only the tables that nothing but INSERT touches. */
  appends_complete?: true;
  project: string;
  dialect: Dialect;
  timezone: string;
  vars: Vars;
  target: Target;
  /** Set by a command that works in one. It is never written to a file. */
  environment?: Environment | undefined;
  macros: Record<string, Macro>;
  /** Declared sources, by printed name. Absent if the project declares none. */
  sources?: Record<string, Source>;
  /** By printed name of the table. */
  seeds: Record<string, Seed>;
  groups: Record<string, Group>;
  /** By id, in dependency order. */
  transforms: Record<string, Transform>;
}

export type Vars = Record<string, unknown>;

/** Strings under `warehouse`, `audit` and `notify` still hold their `{{ env }}` expressions. */
export interface Target {
  name: string;
  warehouse: WarehouseConfig;
  audit: AuditConfig;
  schema: string;
  catalog?: string;
  connections: number;
  gates: GatePolicy;
  gate_wait_minutes: number;
  lease_seconds: number;
  lock_wait_seconds: number;
  notify: Notifier[];
  /** A standing problem is told once, and again after this long. */
  remind_ms?: number;
  /** Where people reach `etlcraft ui` for this target, for the links in alerts. It ends in `/`. */
  page_url?: string;
  /** A person must confirm what writes outside an environment. */
  protected?: boolean;
  /** The default of `--environment`. It still holds its `{{ env }}` expressions. */
  environment?: string;
  /** Descriptions are written to the warehouse as comments. */
  comments?: boolean;
  /** SQL whose effect every session sees. It still holds its `{{ env }}` expressions. */
  setup?: string[];
  /** The databases that `setup` attaches, each with the schema that `database.table` means. */
  attached?: Record<string, string>;
}

export type WarehouseConfig = DuckDbConfig | PostgresConfig | TrinoConfig;

export interface DuckDbConfig {
  type: 'duckdb';
  path: string;
  catalog?: string;
  /** The format of a file that we create. */
  storage_version?: string;
}

export interface PostgresConfig {
  type: 'postgres';
  url: string;
  catalog?: string;
}

export interface TrinoConfig {
  type: 'trino';
  url: string;
  catalog: string;
  user?: string;
  password?: string;
  /** A PEM file of certificates to trust, for a cluster with a private authority. */
  ca_file?: string;
  /** A JWT, in place of a password. */
  token?: string;
  /** PEM files of a client certificate and its key. One file may hold both. */
  cert_file?: string;
  key_file?: string;
}

export type AuditConfig = { type: 'sqlite'; path: string } | { type: 'postgres'; url: string };
export type Notifier = Listening | { heartbeat: string };
/** A notifier that is sent alerts. */
export type Listening = { command: string } | { webhook: string; format?: WebhookFormat };
export type WebhookFormat = 'json' | 'slack' | 'teams' | 'google_chat';
export type GatePolicy = 'enforce' | 'warn' | 'off';
export type DependencyType = 'success' | 'failure' | 'always' | 'has_data';
export type Materialization = 'table' | 'view' | 'incremental' | 'snapshot';

export interface Macro {
  file: string;
  sql: string;
}

export interface Source {
  /** Column name to SQL type. */
  columns?: Record<string, string>;
  /** Column name to description, for those of `columns` that have one. */
  descriptions?: Record<string, string>;
  description?: string;
  /** The column, as typed, that says when a row arrived. */
  loaded_at?: { column: string; place: Place };
  warn_after_ms?: number;
  error_after_ms?: number;
  place: Place;
}

export interface Seed {
  file: string;
  /** Column name to SQL type, for the columns whose type is not to be detected. */
  columns: Record<string, string>;
  /** Options of DuckDB's `read_csv`, such as `delim`, `dateformat` or `skip`. */
  options: Record<string, string | number | boolean | string[]>;
  /** Of the file's content, so that two manifests show whether it changed. */
  digest?: string;
}

/** Times are `HH:MM`; days are 0 (Sunday) to 6. */
export type Timing =
  | { cron: string }
  | { at: string[]; days?: number[] }
  | { every_minutes: number; from: string; closest_minutes: number };

export type Schedule = Timing & { place: Place };

export interface Group {
  schedule?: Schedule;
  rerun_roots: boolean;
  catch_up: 'merge' | 'each' | 'none';
  paused: boolean;
  gates: Gate[];
}

interface DependencyBase {
  type: DependencyType;
  /** The SQL or YAML behind it. */
  place: Place;
}

export interface Link extends DependencyBase {
  kind: 'link';
  transform: string;
  /** Whether scheduled runs follow it downstream. */
  followed: boolean;
  /** Stated in `depends_on`, and so counted by `needs`. */
  declared?: true;
  /** The table or routine that an inferred link is about. */
  via?: string;
}

/** Names one of `transform`, `group` and `source`. */
export interface Gate extends DependencyBase {
  kind: 'gate';
  transform?: string;
  group?: string;
  source?: string;
  /** How long to wait for a source's new rows. By default the target's `gate_wait_minutes`. */
  wait_ms?: number;
  /** The transforms that write the source and do not wait for this gate. In one run, it waits for them. */
  loaders?: string[];
  followed: false;
  consume_repairs: boolean;
  /** Set if it replaced an inferred link: the table that still has to be written first. */
  via?: string;
}

export type Dependency = Link | Gate;

export type DataTest = {
  severity: 'error' | 'warn';
  place: Place;
  /** The id of the transform upstream whose YAML states it, if it runs with another because it reads its table. */
  of?: string;
} & (
  | { kind: 'unique'; table: string; columns: string[] }
  | { kind: 'not_null'; table: string; columns: string[] }
  | { kind: 'accepted_values'; table: string; column: string; values: (string | number | boolean)[] }
  | { kind: 'relationships'; table: string; column: string; to: string; field: string }
  /** `table` is what `this` means in a template. */
  | { kind: 'sql'; sql: string; templated?: true; table?: string }
);

export type SqlTest = DataTest & { kind: 'sql' };

/** One entry under a transform's `columns`. Its tests are among the transform's. */
export interface DeclaredColumn {
  table: string;
  /** As typed, like the column of a data test. */
  name: string;
  place: Place;
  /** An empty one removes a comment, and inherits nothing. */
  description?: string;
  type?: { sql: string; place: Place } | undefined;
}

/** A number or a boolean that would print otherwise than it was typed, such as 007 or 1.10, is text. */
export type Cell = string | number | boolean | null | Cell[] | { [key: string]: Cell };

export interface TestRows {
  table: string;
  place: Place;
  rows: { values: Record<string, Cell>; place: Place }[];
}

export interface UnitTest {
  name: string;
  place: Place;
  given: TestRows[];
  /** Each of these tables is one that the transform writes. */
  expect: TestRows[];
  vars?: Vars;
  /** As typed. */
  run_date?: string;
  /** In epoch milliseconds. */
  interval_start?: number;
  interval_end?: number;
}

export type Grain = 'hour' | 'day' | 'month';

/** How a transform's intervals are cut. */
export interface IntervalSettings {
  /** As typed, like the column of a data test. */
  time_column?: { name: string; place: Place };
  lookback_ms?: number;
  grain?: Grain;
  /** In epoch milliseconds. */
  start?: number;
}

export interface Index {
  /** As typed, like the column of a data test. */
  columns: string[];
  unique?: true;
  place: Place;
}

export interface Grant {
  privilege: string;
  /** As typed. */
  role: string;
  place: Place;
}

export type OnSchemaChange = 'fail' | 'add_columns' | 'sync';

/** The columns that a snapshot adds to its query's. */
export interface ValidColumns {
  from: string;
  to: string;
  /** For a hash of the key and `from`, as dbt's `dbt_scd_id`. */
  id?: string;
  /** For a copy of `from`, as dbt's `dbt_updated_at`. */
  updated_at?: string;
}

/** Columns are as typed. The key is the transform's `unique_key`. */
export interface SnapshotSettings {
  updated_at?: string;
  check_columns?: string[];
  deletes: 'close' | 'keep';
  valid_columns: ValidColumns;
  /** Where the YAML states each of these, for errors that only the query's columns show. */
  places: Partial<Record<'unique_key' | 'updated_at' | 'check_columns' | 'valid_columns', Place>>;
}

/** Keys that are absent have their documented default. Tables go by their printed names. */
export interface Transform {
  name: string;
  /** Of the table that a bare query writes, if that is not `name`: with `names: path`, a name may be a path. */
  table_name?: string;
  group: string;
  file: string;
  /** Unrendered. Empty for a command, and then left out of the file. */
  sql: string;
  /** Set if it is a command, whose `file` is its YAML. A text is run by the shell, and a list without one. */
  command?: string | string[];
  command_place?: Place;
  /** Set if the SQL holds Handlebars. */
  templated?: true;
  description?: string;
  tags?: string[];
  reads: string[];
  writes: string[];
  /** Tables that its SQL names and its YAML says are no reads. */
  ignore_reads?: string[];
  /** Tables that only its tests read. */
  test_reads?: string[];
  /** The written tables that every execution empties or replaces, other than those of `appends`. */
  replaces?: string[];
  /** The written tables to which a second execution for the same date may add rows. */
  appends?: string[];
  uses_run_date?: true;
  /** Set if the file's bare query makes a table, which is the first of `writes`. */
  materialize?: Materialization;
  /** It holds a query, yet does not fill `<schema>.<name>`, and its YAML does not state `writes`. */
  discards_query?: true;
  /** Where the table of a bare query goes, if not in the target's schema. */
  schema?: string;
  unique_key?: string[];
  partition_by?: string;
  /** Of its query's table, on Trino. By name in lower case; the values are SQL. */
  properties?: Record<string, string>;
  /** Set if `materialize` is `snapshot`. */
  snapshot?: SnapshotSettings;
  on_schema_change?: OnSchemaChange;
  full_refresh?: false;
  /** Set if its SQL names `interval_start` or `interval_end`, or its YAML has one of these settings. */
  intervals?: IntervalSettings;
  /** The former name of the first of `writes`. */
  renamed_from?: { table: string; place: Place };
  /** Of the first of `writes`. */
  indexes?: Index[];
  /** Its own, or else those of its folder or target, and the tables that get them. */
  grants?: { tables: string[]; privileges: Grant[] };
  dependencies: Dependency[];
  /** How many of its `depends_on` entries must be satisfied; all, if absent. */
  needs?: number;
  /** Its own schedule. A root without one carries its group's. */
  schedule?: Schedule;
  ready_by?: { at: string; place: Place };
  paused?: true;
  retries?: number;
  retry_delay_ms?: number;
  timeout_ms?: number;
  transaction?: false;
  /** The tests that run with it. */
  tests?: DataTest[];
  /** The transforms downstream with which some of its own tests run. */
  tested_with?: string[];
  columns?: DeclaredColumn[];
  unit_tests?: UnitTest[];
}
