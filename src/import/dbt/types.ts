// The parts of dbt's `target/manifest.json` that the import reads.

export interface DbtManifest {
  metadata: {
    dbt_schema_version: string;
    dbt_version: string;
    generated_at: string;
    project_name: string;
    adapter_type: string;
  };
  nodes: Record<string, DbtNode>;
  sources: Record<string, DbtSource>;
  macros: Record<string, DbtMacro>;
  disabled?: Record<string, DbtNode[]> | null;
  unit_tests?: Record<string, DbtUnitTest>;
  exposures?: Record<string, DbtResource>;
  metrics?: Record<string, DbtResource>;
  semantic_models?: Record<string, DbtResource>;
  saved_queries?: Record<string, DbtResource>;
  functions?: Record<string, DbtResource>;
}

export interface DbtResource {
  unique_id: string;
  /** Such as `model`, `snapshot`, `seed`, `test`, `operation`, `analysis` or `source`. */
  resource_type: string;
  name: string;
  package_name: string;
  /** From the root of its package. */
  original_file_path: string;
  /** From its kind's folder, such as `models/`. */
  path: string;
  description?: string;
}

/** A table that `ref` or `source` can name. */
export interface DbtRelation extends DbtResource {
  database: string | null;
  schema: string;
  /** As dbt writes it into SQL. Null for what has no table, such as an ephemeral model. */
  relation_name: string | null;
  columns?: Record<string, DbtColumn>;
  tags?: string[];
}

export interface DbtNode extends DbtRelation {
  alias: string;
  fqn: string[];
  config: DbtConfig;
  /** As written in YAML, before Jinja. */
  unrendered_config?: Record<string, unknown>;
  checksum?: { name: string; checksum: string };
  /** `package://path` of the YAML that describes it. */
  patch_path?: string | null;
  language?: string;
  raw_code: string;
  /** Absent if dbt only parsed it. */
  compiled_code?: string | null;
  /** The ephemeral models that dbt put into `compiled_code`. */
  extra_ctes?: { id: string; sql: string }[];
  depends_on: { nodes?: string[]; macros?: string[] };
  refs?: { name: string; package?: string | null; version?: string | number | null }[];
  version?: string | number | null;
  latest_version?: string | number | null;
  constraints?: Record<string, unknown>[];
  /** Of a generic test. */
  test_metadata?: { name: string; namespace?: string | null; kwargs: Record<string, unknown> };
  attached_node?: string | null;
  column_name?: string | null;
  /** Of a generic test: the entry of YAML that it stands under, such as `models.orders`. */
  file_key_name?: string | null;
  deprecation_date?: string | null;
}

interface DbtConfig {
  materialized?: string;
  schema?: string | null;
  incremental_strategy?: string | null;
  sql_header?: string | null;
  'pre-hook'?: DbtHook[];
  'post-hook'?: DbtHook[];
  [key: string]: unknown;
}

export interface DbtHook {
  sql: string;
  transaction?: boolean;
}

export interface DbtColumn {
  name: string;
  description?: string;
  data_type?: string | null;
  quote?: boolean | null;
  meta?: unknown;
  tags?: string[];
  policy_tags?: unknown;
  constraints?: Record<string, unknown>[];
}

export interface DbtSource extends DbtRelation {
  source_name: string;
  identifier: string;
  source_description?: string;
  loader?: string;
  meta?: unknown;
  source_meta?: unknown;
  external?: unknown;
  loaded_at_field?: string | null;
  loaded_at_query?: string | null;
  freshness?: Record<string, unknown> | null;
  config?: Record<string, unknown>;
}

export interface DbtMacro extends DbtResource {
  macro_sql: string;
  depends_on: { macros?: string[] };
}

export interface DbtUnitTest extends DbtResource {
  model: string;
  given: { input: string; format?: string; rows: unknown }[];
  expect: { format?: string; rows: unknown };
  overrides?: { macros?: unknown; vars?: unknown; env_vars?: unknown } | null;
  depends_on: { nodes?: string[] };
}
