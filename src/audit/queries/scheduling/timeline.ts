// What was recorded of the schedules within a span of time.
import type { Ticks } from '../../../schedule/due.ts';
import { type Run, toRun } from '../../schema/records.ts';
import { inBatches, type Reader } from '../../store.ts';
import type { Intervention } from './interventions.ts';

/** Includes `from`, and not `until`. */
export interface Span {
  from: number;
  until: number;
}

/** Without a run, they were missed. */
export interface RecordedTicks extends Ticks {
  run: number | null;
}

/** Those that reach into the span, oldest first. */
export function ticksWithin({ db, scope }: Reader, { from, until }: Span): Promise<RecordedTicks[]> {
  return db
    .selectFrom('ticks')
    .select(['unit as key', 'first_at as first', 'last_at as last', 'tick_count as count', 'run'])
    .where('scope', '=', scope)
    .where('last_at', '>=', from)
    .where('first_at', '<', until)
    .orderBy('id')
    .execute();
}

/** By key, each schedule's earliest tick on record. */
export async function firstTicks({ db, scope }: Reader): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('ticks')
    .select((column) => ['unit', column.fn.min('first_at').as('first')])
    .where('scope', '=', scope)
    .groupBy('unit')
    .execute();
  return new Map(rows.map(({ unit, first }) => [unit, first]));
}

/** The runs whose tick is on these dates, whether a scheduler or `run --at` started them. */
export async function runsOfTicksOn({ db, scope }: Reader, dates: string[]): Promise<Run[]> {
  const query = db.selectFrom('runs').selectAll().where('scope', '=', scope).where('run_date', 'in', dates);
  return (await query.where('kind', '=', 'scheduled').execute()).map(toRun).sort((a, b) => a.id - b.id);
}

export async function runsById({ db, scope }: Reader, ids: number[]): Promise<Run[]> {
  const runs: Run[] = [];
  for (const batch of inBatches(ids)) {
    const query = db.selectFrom('runs').selectAll().where('scope', '=', scope).where('id', 'in', batch);
    runs.push(...(await query.execute()).map(toRun));
  }
  return runs;
}

/** Newest first. */
export function interventionsWithin({ db, scope }: Reader, { from, until }: Span): Promise<Intervention[]> {
  return db
    .selectFrom('interventions')
    .selectAll()
    .where('scope', '=', scope)
    .where('acted_at', '>=', from)
    .where('acted_at', '<', until)
    .orderBy('id', 'desc')
    .execute();
}

/** Oldest first. */
export function pausesAndResumptions({ db, scope }: Reader): Promise<Intervention[]> {
  return db
    .selectFrom('interventions')
    .selectAll()
    .where('scope', '=', scope)
    .where('action', 'in', ['pause', 'resume'])
    .orderBy('id')
    .execute();
}
