import { createHash, randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { Ending } from '../../../gates/ending.ts';
import type { Status } from '../../../gates/outcome.ts';
import type { Reason } from '../../../gates/reason.ts';
import { toUnit } from '../../../manifest/graph.ts';
import type { Interval } from '../../../schedule/interval.ts';
import type { Statement } from '../../drivers/driver.ts';
import type { PlannedWrite, Stamp } from '../../drivers/planned-write.ts';
import { reasonJson, toInterval, toReason } from '../../schema/records.ts';
import { inBatches, type Reader } from '../../store.ts';
import type { TableChange } from './built-tables.ts';

// The queries that are run for every transform are plain SQL, because the query builder takes longer than SQLite does.

export interface NewAttempt {
  id: string;
  run: number;
  transform: string;
  group: string;
  /** With secrets masked. */
  sql: string;
  gitCommit: string | null;
  writes: string[];
  tableChanges: TableChange[];
  interval?: Interval | undefined;
}

export interface Attempt {
  id: string;
  transform: string;
  status: Status;
  reason: Reason | undefined;
  gitCommit: string | null;
  startedAt: number;
  finishedAt: number | null;
  interval: Interval | undefined;
}

interface Lease {
  table_name: string;
  run: number;
}

const REPEATABLE = '_repeatable';
const COMMAND = '_command';

/**
 * The id says whether the attempt may add rows, so that its marker still tells us after the store was restored
 * from a copy. It also says whether it is a command's, which changes things before it has any marker.
 */
export function newAttemptId(run: number, mayAddRows: boolean, isCommand = false): string {
  const traits = `${isCommand ? COMMAND : ''}${mayAddRows ? '' : REPEATABLE}`;
  return `r${run}_${randomUUID().replaceAll('-', '')}${traits}`;
}

export function isOfCommand(attempt: string): boolean {
  return attempt.includes(COMMAND);
}

export function isRepeatable(attempt: string): boolean {
  return attempt.endsWith(REPEATABLE);
}

export function hashOfSql(text: string): string {
  return createHash('sha256').update(text).digest('base64url');
}

/** The first of these tables that another attempt is writing. */
export async function leasedTable({ db, scope }: Reader, tables: string[]): Promise<Lease | undefined> {
  return (await leasesOn(scope, tables)?.execute(db))?.rows[0];
}

function leasesOn(scope: number, tables: string[]) {
  if (tables.length === 0) return undefined;
  return sql<Lease>`select table_name, run from table_leases
    where scope = ${scope} and table_name in (${sql.join(tables)})`;
}

/** Records an attempt and leases its tables. If one of them is leased, it records nothing and answers no row. */
export function attemptStart({ scope, now, sequence }: Stamp, attempt: NewAttempt): PlannedWrite<unknown> {
  const { id, run, writes, interval } = attempt;
  const unit = `transform:${attempt.transform}`;
  const hash = hashOfSql(attempt.sql);
  const leases = [...inBatches(writes)].map((tables) => {
    const rows = sql.join(tables.map((table) => sql`(${scope}, ${table}, ${run}, ${id})`));
    return sql`insert into table_leases (scope, table_name, run, attempt) values ${rows} on conflict do nothing`;
  });
  const statements = [
    ...leases,
    sql`insert into sql_texts (scope, hash, text) values (${scope}, ${hash}, ${attempt.sql})
      on conflict do nothing`,
    sql`insert into attempts (id, run, unit, sequence, status, sql_hash, git_commit, started_at, table_changes)
      values (${id}, ${run}, ${unit}, ${sequence}, 'running', ${hash}, ${attempt.gitCommit}, ${now},
        ${JSON.stringify(attempt.tableChanges)})
      on conflict do nothing`,
    sql`update unit_runs set status = 'running', started_at = coalesce(started_at, ${now})
      where run = ${run} and unit in (${unit}, ${`group:${attempt.group}`})`,
    ...(interval
      ? [
          sql`update attempts set interval_start = ${interval.start}, interval_end = ${interval.end} where id = ${id}`,
          sql`update unit_runs set interval_start = ${interval.start}, interval_end = ${interval.end}
            where run = ${run} and unit = ${unit}`,
        ]
      : []),
  ];
  return {
    unless: leasesOn(scope, writes),
    statements,
    answer: sql`select 1 from attempts where id = ${id}`,
  };
}

/** Records how an attempt ended, and frees its tables. */
export function attemptEnd({ scope, now }: Stamp, id: string, { status, reason }: Ending): Statement[] {
  return [
    sql`update attempts set status = ${status}, reason = ${reasonJson(reason)}, finished_at = ${now}
      where id = ${id}`,
    sql`delete from table_leases where scope = ${scope} and attempt = ${id}`,
  ];
}

export async function attemptsOf({ db }: Reader, run: number): Promise<Attempt[]> {
  const rows = await db
    .selectFrom('attempts')
    .selectAll()
    .where('run', '=', run)
    .orderBy('sequence')
    .execute();
  return rows.map((row) => ({
    id: row.id,
    transform: toUnit(row.unit).name,
    status: row.status,
    reason: toReason(row.reason),
    gitCommit: row.git_commit,
    startedAt: row.started_at,
    finishedAt: row.finished_at,
    interval: toInterval(row),
  }));
}

/** The attempts whose commit markers recovery may still need, in every project that shares the store. */
export async function unsettledAttempts({ db }: Reader): Promise<string[]> {
  const rows = await db
    .selectFrom('attempts')
    .select('id')
    .where('run', 'in', db.selectFrom('runs').select('id').where('finished_at', 'is', null))
    .where('finished_at', 'is', null)
    .execute();
  return rows.map((row) => row.id);
}

/** The SQL of a transform's last attempt in a run. */
export async function executedSql(
  { db, scope }: Reader,
  run: number,
  transform: string,
): Promise<string | undefined> {
  const row = await db
    .selectFrom('attempts')
    .innerJoin('sql_texts', 'sql_texts.hash', 'attempts.sql_hash')
    .select('text')
    .where('scope', '=', scope)
    .where('run', '=', run)
    .where('unit', '=', `transform:${transform}`)
    .orderBy('sequence', 'desc')
    .executeTakeFirst();
  return row?.text;
}
