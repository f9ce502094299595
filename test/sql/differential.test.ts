import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import postgres from 'node-sql-parser/build/postgresql.js';
import { expect, test } from 'vitest';
import { queries } from './queries.ts';
import { read, tablesOf } from './support.ts';

const SEED = 20_260_105;

/** The tables in one of DuckDB's syntax trees, less the common table expressions in scope. */
function duckdbTables(node, ctes: string[] = []): string[] {
  if (node === null || typeof node !== 'object') return [];
  if (node.type === 'BASE_TABLE') {
    const name = node.table_name.toLowerCase();
    return node.schema_name === '' && ctes.includes(name) ? [] : [`${node.schema_name || 'main'}.${name}`];
  }
  const tables: string[] = [];
  const visible = [...ctes];
  for (const { key, value } of node.cte_map?.map ?? []) {
    tables.push(...duckdbTables(value, visible));
    visible.push(key);
  }
  for (const [field, child] of Object.entries(node)) {
    const isRecursion = node.type === 'RECURSIVE_CTE_NODE' && field === 'right';
    if (field !== 'cte_map')
      tables.push(...duckdbTables(child, isRecursion ? [...visible, node.cte_name] : visible));
  }
  return tables;
}

/** The same for one of node-sql-parser's. */
function parserTables(node, ctes: string[] = []): string[] {
  if (node === null || typeof node !== 'object') return [];
  const tables: string[] = [];
  const visible = [...ctes];
  for (const { name, stmt } of Array.isArray(node.with) ? node.with : []) {
    tables.push(...parserTables(stmt, visible));
    visible.push(name.value);
  }
  for (const { db, table } of Array.isArray(node.from) ? node.from : []) {
    const name = table?.toLowerCase();
    if (name && (db || !visible.includes(name))) tables.push(`${db ?? 'public'}.${name}`);
  }
  for (const [field, child] of Object.entries(node)) {
    if (field !== 'with') tables.push(...parserTables(child, visible));
  }
  return tables;
}

const distinct = (tables: string[]) => [...new Set(tables)].sort();

test("generated queries read the tables that DuckDB's parser finds", async () => {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const connection = await instance.connect();
  const samples = fc.sample(queries(true), { seed: SEED, numRuns: 500 });
  let compared = 0;
  for (const sql of samples) {
    const result = await connection.runAndReadAll('select json_serialize_sql($1::varchar)', [sql]);
    const tree = JSON.parse(String(result.getRows()[0][0]));
    if (tree.error) continue;
    expect(tablesOf(read(sql).reads), sql).toEqual(distinct(duckdbTables(tree)));
    compared++;
  }
  connection.closeSync();
  instance.closeSync();
  expect(compared).toBeGreaterThan(samples.length * 0.8);
}, 60_000);

test('generated queries read the tables that node-sql-parser finds', () => {
  const parser = new postgres.Parser();
  // Its time grows steeply with nesting.
  const short = queries(false).filter((sql) => sql.length < 600);
  const samples = fc.sample(short, { seed: SEED, numRuns: 200 });
  let compared = 0;
  for (const sql of samples) {
    let tree: unknown;
    try {
      tree = parser.astify(sql, { database: 'postgresql' });
    } catch {
      continue;
    }
    expect(tablesOf(read(sql, 'postgres').reads), sql).toEqual(distinct(parserTables(tree)));
    compared++;
  }
  expect(compared).toBeGreaterThan(samples.length * 0.8);
}, 60_000);
