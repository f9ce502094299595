import { isDeepStrictEqual } from 'node:util';
import { toUnit } from '../../../manifest/graph.ts';
import type { Vars } from '../../../manifest/types.ts';
import type { Interval } from '../../../schedule/interval.ts';
import { type Run, type RunSettings, toInterval, toReason } from '../../schema/records.ts';
import type { Reader } from '../../store.ts';
import { runsAfter } from '../history/history.ts';
import type { TableChange } from './built-tables.ts';

// What a transform's earlier attempts did to the warehouse. Backfills count here, and marks do not.

const RUNS_RECALLED = 1000;

/** An attempt that committed, or that ran outside a transaction and so may have changed a table. */
export interface Build {
  run: number;
  isSuccess: boolean;
  startedAt: number;
  rows: number | null;
  /** Of its run. */
  tickAt: number | null;
  vars: Vars;
  sqlHash: string;
}

/** Newest first. */
export async function buildsForDate(
  { db, scope }: Reader,
  transform: string,
  date: string,
): Promise<Build[]> {
  const runsOfDate = db
    .selectFrom('runs')
    .select('id')
    .where('scope', '=', scope)
    .where('run_date', '=', date);
  const rows = await db
    .selectFrom('attempts')
    .innerJoin('runs', 'runs.id', 'attempts.run')
    .innerJoin('unit_runs', (join) =>
      join.onRef('unit_runs.run', '=', 'attempts.run').onRef('unit_runs.unit', '=', 'attempts.unit'),
    )
    .select(['attempts.run', 'attempts.status', 'attempts.started_at', 'attempts.reason'])
    .select(['sql_hash', 'row_count', 'tick_at', 'settings'])
    .where('attempts.run', 'in', runsOfDate)
    .where('attempts.unit', '=', `transform:${transform}`)
    .orderBy('sequence', 'desc')
    .execute();
  return rows.flatMap((row) => {
    const reason = toReason(row.reason);
    const isSuccess = row.status === 'success';
    if (!isSuccess && !reason?.partial && reason?.kind !== 'in-doubt') return [];
    const { vars = {} }: RunSettings = JSON.parse(row.settings);
    return {
      run: row.run,
      isSuccess,
      startedAt: row.started_at,
      rows: row.row_count,
      tickAt: row.tick_at,
      vars,
      sqlHash: row.sql_hash,
    };
  });
}

/** The transforms that have set out to change a table in a run for this date. */
export async function writersForDate({ db, scope }: Reader, table: string, date: string): Promise<string[]> {
  const rows = await db
    .selectFrom('attempts')
    .select(['unit', 'table_changes'])
    .distinct()
    .where(
      'run',
      'in',
      db.selectFrom('runs').select('id').where('scope', '=', scope).where('run_date', '=', date),
    )
    .execute();
  const namesIt = (changes: string | null) =>
    (JSON.parse(changes ?? '[]') as TableChange[]).some((change) => change.table === table);
  return rows.filter((row) => namesIt(row.table_changes)).map(({ unit }) => toUnit(unit).name);
}

export interface LatestBuild {
  attempt: string;
  run: number;
  isSuccess: boolean;
  interval: Interval | undefined;
  sqlHash: string;
  tableChanges: TableChange[];
}

/** The last attempt of a transform that committed, or that ran outside a transaction. */
export async function latestBuild(
  { db, scope }: Reader,
  transform: string,
): Promise<LatestBuild | undefined> {
  const row = await db
    .selectFrom('attempts')
    .selectAll()
    .where('unit', '=', `transform:${transform}`)
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom('runs').select('id').whereRef('runs.id', '=', 'attempts.run').where('scope', '=', scope),
      ),
    )
    .where((where) =>
      where.or([
        where('status', '=', 'success'),
        where('reason', 'like', '%"partial":true%'),
        where('reason', 'like', '%"kind":"in-doubt"%'),
      ]),
    )
    .orderBy('sequence', 'desc')
    .limit(1)
    .executeTakeFirst();
  if (!row) return undefined;
  return {
    attempt: row.id,
    run: row.run,
    isSuccess: row.status === 'success',
    interval: toInterval(row),
    sqlHash: row.sql_hash,
    tableChanges: JSON.parse(row.table_changes ?? '[]'),
  };
}

export interface SuccessfulSql {
  run: number;
  sql: string;
  countedRows: boolean;
}

/** The SQL of a transform's latest successes, newest first, with each text once. */
export async function successfulSql(
  { db, scope }: Reader,
  transform: string,
  limit = RUNS_RECALLED,
): Promise<SuccessfulSql[]> {
  const attempts = await db
    .selectFrom('unit_runs')
    .innerJoin('attempts', (join) =>
      join.onRef('attempts.run', '=', 'unit_runs.run').onRef('attempts.unit', '=', 'unit_runs.unit'),
    )
    .innerJoin('sql_texts', (join) => join.onRef('hash', '=', 'sql_hash').on('sql_texts.scope', '=', scope))
    .select(['unit_runs.run', 'row_count', 'text'])
    .where('unit_runs.scope', '=', scope)
    .where('unit_runs.unit', '=', `transform:${transform}`)
    .where('attempts.status', '=', 'success')
    .orderBy('unit_runs.run', 'desc')
    .limit(limit)
    .execute();
  const texts = new Map<string, SuccessfulSql>();
  for (const { run, row_count, text } of attempts) {
    if (!texts.get(text)?.countedRows) texts.set(text, { run, sql: text, countedRows: row_count !== null });
  }
  return [...texts.values()];
}

/** The later backfill runs with the same selection as this one. */
export async function backfillsAfter(reader: Reader, run: Run): Promise<Run[]> {
  const isAlike = ({ kind, settings }: Run) =>
    kind === 'backfill' && isDeepStrictEqual(settings.backfill?.flags, run.settings.backfill?.flags);
  return (await runsAfter(reader, run.id)).filter(isAlike);
}
