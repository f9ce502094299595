import { type Dialect, type Naming, readScript } from '../../src/sql/index.ts';

export const DIALECTS: Dialect[] = ['duckdb', 'postgres', 'trino', 'snowflake', 'bigquery', 'redshift'];

export function namingOf(dialect: Dialect): Naming {
  const schema = ['postgres', 'redshift', 'snowflake'].includes(dialect) ? 'public' : 'main';
  return { dialect, schema, catalog: dialect === 'duckdb' ? 'warehouse' : undefined };
}

export function read(sql: string, dialect: Dialect = 'duckdb') {
  return readScript(sql, namingOf(dialect));
}

export function tablesOf(uses: { table: string }[]) {
  return uses.map((use) => use.table).sort();
}

/** The text that a span covers. */
export function textOf(sql: string, span?: { start: number; end: number }) {
  return span && sql.slice(span.start, span.end);
}
