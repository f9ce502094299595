// Which tables the project made, as opposed to those that it only changed. `clean` drops no others.
import { sql } from 'kysely';
import { toUnit } from '../../../manifest/graph.ts';
import type { TableState } from '../../schema/tables.ts';
import type { Reader, Writer } from '../../store.ts';

/** `added-to` leaves open who made the table. */
export interface TableChange {
  table: string;
  change: TableState | 'added-to';
  /** Of a view. */
  reads?: string[];
  /** Of a snapshot: the columns that date its versions, as typed. */
  validColumns?: string[];
  /** Of a seed's file. Older records have none. */
  digest?: string | undefined;
}

export interface BuiltTable {
  table: string;
  state: TableState;
  /** The last to write it or, for a seed, to read it. */
  transform: string;
  /** Of a view. */
  reads: string[];
  /** Of the write that this state goes back to. */
  sequence: number;
  builtAt: number;
}

export async function builtTables(reader: Reader): Promise<Map<string, BuiltTable>> {
  const tables = new Map<string, BuiltTable>();
  if (reader.storeVersion < 2) return tables;
  // The attempts come first, since a `prune` in between saves what they did before it removes them.
  const successes = await latestSuccesses(reader, 'table_changes');
  for (const saved of await savedTables(reader)) tables.set(saved.table, saved);
  for (const { value, ...success } of successes) {
    for (const { table, change, reads = [] } of JSON.parse(value) as TableChange[]) {
      const known = tables.get(table);
      if (known && known.sequence >= success.sequence) continue;
      if (change !== 'added-to') tables.set(table, { ...success, table, state: change, reads });
      else if (known && known.state !== 'dropped' && known.state !== 'view')
        tables.set(table, { ...success, table, state: 'incremental', reads });
    }
  }
  return tables;
}

/**
 * The tables that were last built as snapshots, with their `validColumns`. Every run asks, so this steps through the
 * index from one transform to the next instead of reading the history. `prune` keeps each one's last success.
 */
export async function builtSnapshots({ db, scope }: Reader): Promise<Map<string, string[]>> {
  const { rows } = await sql<{ table_changes: string }>`
    with recursive units (unit) as (
      select min(unit) from unit_runs where scope = ${scope}
      union all
      select (select min(u.unit) from unit_runs u where u.scope = ${scope} and u.unit > units.unit)
      from units where units.unit is not null)
    select latest.table_changes from units cross join attempts latest
    where units.unit like 'transform:%' and latest.table_changes is not null and latest.id = (
      select a.id from unit_runs u cross join attempts a
      where u.scope = ${scope} and u.unit = units.unit and a.run = u.run and a.unit = u.unit
        and a.status = 'success'
      order by u.run desc limit 1)
    order by latest.sequence`.execute(db);
  const snapshots = new Map<string, string[]>();
  for (const row of rows) {
    for (const { table, change, validColumns } of JSON.parse(row.table_changes) as TableChange[]) {
      if (validColumns) snapshots.set(table, validColumns);
      else if (change !== 'added-to') snapshots.delete(table);
    }
  }
  return snapshots;
}

/** Keeps what is saved already, if that is newer. */
export async function saveBuiltTables({ db, scope }: Writer, tables: BuiltTable[]): Promise<void> {
  const rows = tables.map(
    ({ table, state, transform, reads, sequence, builtAt }) =>
      sql`(${scope}, ${table}, ${state}, ${transform}, ${JSON.stringify(reads)}, ${sequence}, ${builtAt})`,
  );
  await sql`
    insert into built_tables (scope, table_name, state, transform, view_reads, sequence, built_at)
    values ${sql.join(rows)}
    on conflict (scope, table_name) do update set state = excluded.state, transform = excluded.transform,
      view_reads = excluded.view_reads, sequence = excluded.sequence, built_at = excluded.built_at
    where excluded.sequence > built_tables.sequence`.execute(db);
}

/** The SQL of the successes that version 1 recorded, oldest first. It is all that is known of their tables. */
export async function sqlOfOldSuccesses(reader: Reader) {
  const successes = [];
  for (const { value, ...success } of await latestSuccesses(reader, 'sql_hash')) {
    const found = await reader.db
      .selectFrom('sql_texts')
      .select('text')
      .where('scope', '=', reader.scope)
      .where('hash', '=', value)
      .executeTakeFirst();
    if (found) successes.push({ ...success, sql: found.text });
  }
  return successes;
}

/** For each table, the other project or target of this store that built it last, and when. */
export async function builtByOthers(reader: Reader) {
  const builders = new Map<string, { project: string; target: string; builtAt: number }>();
  const others = await reader.db.selectFrom('scopes').selectAll().where('id', '!=', reader.scope).execute();
  for (const { id, project, target } of others) {
    for (const { table, state, builtAt } of (await builtTables({ ...reader, scope: id })).values()) {
      if (state !== 'dropped' && builtAt >= (builders.get(table)?.builtAt ?? 0))
        builders.set(table, { project, target, builtAt });
    }
  }
  return builders;
}

async function savedTables({ db, scope }: Reader): Promise<BuiltTable[]> {
  const rows = await db.selectFrom('built_tables').selectAll().where('scope', '=', scope).execute();
  return rows.map((row) => ({
    table: row.table_name,
    state: row.state,
    transform: row.transform,
    reads: JSON.parse(row.view_reads),
    sequence: row.sequence,
    builtAt: row.built_at,
  }));
}

/** Each transform's last success with each value of a column, oldest first. */
async function latestSuccesses({ db, scope, storeVersion }: Reader, column: 'table_changes' | 'sql_hash') {
  const rows = await db
    .selectFrom('attempts')
    .select(['unit', sql.ref<string>(column).as('value')])
    .select(({ fn }) => [fn.max('sequence').as('latest'), fn.max('started_at').as('at')])
    .where('run', 'in', db.selectFrom('runs').select('id').where('scope', '=', scope))
    .where('status', '=', 'success')
    .$if(storeVersion >= 2, (query) =>
      query.where('table_changes', column === 'sql_hash' ? 'is' : 'is not', null),
    )
    .groupBy(['unit', column])
    .orderBy('latest')
    .execute();
  return rows.map(({ unit, value, latest, at }) => ({
    transform: toUnit(unit).name,
    value,
    sequence: latest,
    builtAt: at,
  }));
}
