// What gives a file's dialect away. These are patterns over text, because a file has no tokens before its
// dialect is known. Each is unusual in the other dialects; `::` and QUALIFY, which several share, are not here.

/** A sign by its name in messages, and its pattern over what `bareCode` leaves. */
type Signs = Record<string, RegExp>;

const words = (...names: string[]): Signs =>
  Object.fromEntries(
    names.map((name) => [name.toUpperCase(), new RegExp(`\\b${name.replaceAll(' ', '\\s+')}\\b`)]),
  );

const calls = (...names: string[]): Signs =>
  Object.fromEntries(names.map((name) => [`${name}()`, new RegExp(`\\b${name}\\s*\\(`)]));

export const SIGNS = {
  duckdb: {
    ...calls('read_csv', 'read_csv_auto', 'read_parquet', 'read_json', 'read_json_auto', 'strptime'),
    ...calls('list_transform', 'list_aggregate', 'list_contains', 'struct_pack', 'arg_max', 'epoch_ms'),
    ...words('hugeint', 'ubigint', 'uinteger', 'create macro', 'replace macro'),
    'a file name after FROM': /\b(?:select\b[^;()]{0,200}\b(?<!distinct\s)from|join)\s+''/,
    INSTALL: /(?:^|;)\s*install\s+\w+/,
  },
  postgres: {
    ...words('plpgsql', 'jsonb', 'serial primary key', 'bigserial', 'unlogged', 'tsvector', 'regclass'),
    ...words('create extension', 'concurrently', 'owner to', 'using gin', 'using btree'),
    ...calls('jsonb_agg', 'jsonb_build_object', 'json_build_object', 'jsonb_array_elements'),
    'a list after SET search_path': /\bsearch_path\s*(?:to|=)\s*\w+\s*,/,
    'DO $$': /\bdo\s+\$\w*\$/,
    "psql's commands": /(?:^|\n)\\(?:copy|i|ir|echo|set|c|connect)\b/,
  },
  trino: {
    ...calls('approx_distinct', 'date_parse', 'array_join', 'from_iso8601_timestamp', 'from_iso8601_date'),
    ...calls('map_agg', 'json_parse', 'json_format'),
    ...words('execute optimize'),
    'WITH (format = ...)':
      /\bwith\s*\(\s*(?:format|partitioning|partitioned_by|external_location)\s*=\s*(?:''|array)/,
  },
  snowflake: {
    ...words('lateral flatten', 'timestamp_ntz', 'timestamp_ltz', 'transient table', 'use warehouse'),
    ...words('dynamic table', 'file_format', 'copy grants', 'create stage', 'replace stage'),
    ...calls('iff', 'object_construct', 'zeroifnull', 'try_to_number', 'to_varchar', 'div0'),
    'a path into a VARIANT': /\w:[a-z_][\w.]{0,100}::\w/,
  },
  bigquery: {
    'names such as `project.dataset.table`': /`[\w-]+\.[\w.*-]+`/,
    ...words('float64', 'bignumeric', '_table_suffix', '_partitiontime'),
    ...calls('safe_cast', 'safe_divide', 'safe_offset', 'generate_array', 'generate_date_array'),
    ...calls('timestamp_trunc', 'datetime_diff', 'timestamp_diff', 'format_date', 'parse_date', 'logical_or'),
  },
  redshift: {
    ...words(
      'distkey',
      'sortkey',
      'diststyle',
      'iam_role',
      'no schema binding',
      'encode zstd',
      'encode az64',
    ),
    ...calls('unload'),
  },
  // Not ours. They are here so that their files are not taken for another dialect's.
  MySQL: {
    ...words('auto_increment', 'load data local infile', 'on duplicate key'),
    'ENGINE=': /\bengine\s*=\s*(?:innodb|myisam)/,
  },
  'SQL Server': {
    ...words('set nocount', 'bulk insert', 'uniqueidentifier', 'datetime2'),
    'dbo.': /\bdbo\]?\./,
  },
  Oracle: words('varchar2', 'from dual', 'alter session set current_schema'),
} satisfies Record<string, Signs>;

export type Family = keyof typeof SIGNS;

const COMMENT_OR_STRING = /--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)|'[^']*'/g;
const LONGEST_SAMPLE = 50_000;

/** The start of a text in lower case, without comments and with empty strings. */
function bareCode(sql: string): string {
  return sql
    .slice(0, LONGEST_SAMPLE)
    .toLowerCase()
    .replace(COMMENT_OR_STRING, (found) => (found.startsWith("'") ? "''" : ' '));
}

/** The dialect of which a text has most signs, with those signs. */
export function signsIn(sql: string): { family: Family; signs: string[] } | undefined {
  const text = bareCode(sql);
  let best: { family: Family; signs: string[] } | undefined;
  for (const [family, patterns] of Object.entries(SIGNS)) {
    const signs = Object.entries<RegExp>(patterns).flatMap(([name, pattern]) =>
      pattern.test(text) ? name : [],
    );
    if (signs.length > (best?.signs.length ?? 0)) best = { family: family as Family, signs };
  }
  return best;
}

/** Whether a script includes others, with psql's `\i` or DuckDB's `.read`, and makes nothing itself. */
export function isLauncher(sql: string): boolean {
  if (!/^(?:\\ir?|\.read) /m.test(sql)) return false;
  const statements = bareCode(sql.replace(/^[\\.].*/gm, ''));
  return !/\b(?:select|create|insert|update|delete|merge|copy|call|alter)\b/.test(statements);
}
