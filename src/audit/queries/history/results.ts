import type { Unit } from '../../../manifest/graph.ts';
import { SET, toUnitRun, type UnitRun } from '../../schema/records.ts';
import type { Reader } from '../../store.ts';
import { selectShares } from './history.ts';

// The results that gates and links judge. Backfills are left out, since they say nothing about today's data.

const RUNS_AVERAGED = 20;
const DATES_RECALLED = 100;

/** The newest run, other than `except`, in which the unit is queued or executing. */
export async function liveRunOf(reader: Reader, unit: Unit, except: number): Promise<UnitRun | undefined> {
  const query = selectShares(reader, unit).where('awaited', '=', SET).where('run', '!=', except);
  const row = await query.orderBy('run', 'desc').limit(1).executeTakeFirst();
  return row && toUnitRun(row);
}

/** The finished run that a gate judges. */
export async function latestFinished(reader: Reader, unit: Unit): Promise<UnitRun | undefined> {
  const row = await selectShares(reader, unit)
    .where('judged', '=', SET)
    .orderBy('run', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row && toUnitRun(row);
}

/** The result that a link judges: the last to end, which may be the repair of an older run. */
export async function latestResult(
  reader: Reader,
  transform: string,
  status?: 'success',
): Promise<UnitRun | undefined> {
  const row = await selectShares(reader, { kind: 'transform', name: transform })
    .where('result_order', 'is not', null)
    .$if(status !== undefined, (query) => query.where('status', '=', 'success'))
    .orderBy('result_order', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row && toUnitRun(row);
}

/** From being queued to succeeding, over the latest runs that executed in one go. */
export async function averageLength(reader: Reader, unit: Unit): Promise<number | undefined> {
  const rows = await selectShares(reader, unit)
    .where('judged', '=', SET)
    .where('status', '=', 'success')
    .where('started_at', 'is not', null)
    .where('worked_ms', 'is', null)
    .orderBy('run', 'desc')
    .limit(RUNS_AVERAGED)
    .execute();
  const total = rows.reduce((sum, row) => sum + (row.finished_at ?? 0) - row.queued_at, 0);
  return rows.length > 0 ? total / rows.length : undefined;
}

/** Each transform's latest failure, its own or upstream, if it has not succeeded since. In order of running. */
export async function standingFailures({ db, scope }: Reader): Promise<UnitRun[]> {
  const query = db.selectFrom('unit_runs').selectAll().where('scope', '=', scope).where('standing', '=', SET);
  const rows = await query.execute();
  return rows.sort((a, b) => a.run - b.run || a.position - b.position).map(toUnitRun);
}

/** The `run_date` of each of a transform's latest successes, the last to end first. */
export async function datesOfSuccesses({ db, scope }: Reader, transform: string): Promise<string[]> {
  const rows = await db
    .selectFrom('unit_runs')
    .innerJoin('runs', 'runs.id', 'unit_runs.run')
    .select('run_date')
    .where('unit_runs.scope', '=', scope)
    .where('unit', '=', `transform:${transform}`)
    .where('result_order', 'is not', null)
    .where('unit_runs.status', '=', 'success')
    .orderBy('result_order', 'desc')
    .limit(DATES_RECALLED)
    .execute();
  return rows.map((row) => row.run_date);
}
