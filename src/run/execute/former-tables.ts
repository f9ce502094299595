import { type SuccessfulSql, successfulSql } from '../../audit/queries/runs/builds.ts';
import { startOf } from '../../diagnostics/diagnostic.ts';
import type { Reason, Warning } from '../../gates/reason.ts';
import { materializes, type Node, namingOf, ownTable } from '../../manifest/graph.ts';
import { type Naming, readScript } from '../../sql/index.ts';
import { type Connection, columnNamed } from '../../warehouse/index.ts';
import { writersOf } from '../intervals/feeders.ts';
import type { Runtime } from '../runtime.ts';
import type { ActiveRun } from './active-run.ts';

// Compares a transform with what the store knows it to have built.

/** Of these tables, which are not in the warehouse, those that its last success had built. */
export async function goneTables(
  { store, setup }: Runtime,
  node: Node,
  missing: string[],
): Promise<Warning[]> {
  if (missing.length === 0) return [];
  const [last] = await store.read((reader) => successfulSql(reader, node.id, 1));
  if (!last) return [];
  const built = tablesBuiltBy(last, node, namingOf(setup));
  return missing
    .filter((table) => built.includes(table))
    .map((table) => ({ kind: 'table-gone', table, run: last.run }));
}

/** Fails a script whose query is now discarded, since the table that it used to make would go stale unseen. */
export async function abandonedTable({ store, setup }: Runtime, node: Node): Promise<Reason | undefined> {
  if (!node.transform.discards_query) return undefined;
  const naming = namingOf(setup);
  const table = ownTable(node.transform, naming);
  const successes = await store.read((reader) => successfulSql(reader, node.id));
  const built = successes.find((success) => tablesBuiltBy(success, node, naming).includes(table));
  if (!built) return undefined;
  return {
    kind: 'error',
    message: `its query built ${table} in run ${built.run}; with other statements beside it, the result is discarded and that table goes stale`,
    help: 'To go on building it, put `materialize: table` (or view, or incremental) in the YAML beside this file. To build nothing, put `writes: []` there.',
    place: startOf(node.transform.file),
  };
}

/**
 * Fails a transform that would build over a snapshot's history, which nothing can bring back. An environment has
 * only a copy to lose.
 */
export async function formerSnapshot(
  run: ActiveRun,
  { transform }: Node,
  connection: Connection,
): Promise<Reason | undefined> {
  const { graph, environment } = run.work;
  if (environment) return undefined;
  const { writes, replaces = [], renamed_from } = transform;
  const mayRebuildAll = run.record.settings.full_refresh === true;
  for (const table of writes) {
    if (!mayRebuildAll && !replaces.includes(table) && !materializes(transform, table)) continue;
    const writers = writersOf(graph, table).map((node) => node.transform);
    if (writers.some((writer) => writer.snapshot && materializes(writer, table))) continue;
    const snapshots = await run.builtSnapshots();
    const names = renamed_from && table === writes[0] ? [table, renamed_from.table] : [table];
    const validColumns = names.map((name) => snapshots.get(name)).find(Boolean);
    if (!validColumns) continue;
    for (const name of names) {
      // It may have been dropped since, or replaced by hand.
      const columns = (await connection.columns(name)) ?? [];
      if (!validColumns.every((column) => columnNamed(columns, column, graph.manifest.dialect))) continue;
      return {
        kind: 'error',
        message: `${name} holds the history of a snapshot, which would be lost: this transform is not a snapshot`,
        help: `To go on with it, put \`materialize: snapshot\` and its other keys back in the YAML beside this file. To give it up, drop ${name} in the warehouse, or rename it there to keep the rows, and run again.`,
        place: startOf(transform.file),
      };
    }
  }
  return undefined;
}

function tablesBuiltBy({ sql, countedRows }: SuccessfulSql, node: Node, naming: Naming): string[] {
  const { statements, writes } = readScript(sql, naming);
  const tables = writes.map(({ table }) => table);
  const isBareQuery = statements.length === 1 && statements[0]?.kind === 'query';
  // Rows that no statement of the script accounts for were those of a materialized query.
  const wasMaterialized = isBareQuery || (countedRows && !statements.some(({ countsRows }) => countsRows));
  return wasMaterialized || node.transform.materialize
    ? [ownTable(node.transform, naming), ...tables]
    : tables;
}
