import { toUnit, type Unit } from '../manifest/graph.ts';
import type { Cursor, Ticks } from '../schedule/due.ts';
import { flag, type RunSettings, SET } from './records.ts';
import type { Reader, Writer } from './store.ts';

/** By the `unitKey` of the schedule's owner. */
export async function cursors({ db, scope }: Reader): Promise<Map<string, Cursor>> {
  const rows = await db
    .selectFrom('schedules')
    .leftJoin('runs', 'runs.id', 'schedules.last_run')
    .select(['unit', 'fingerprint', 'handled_until', 'runs.id as run'])
    .select(['finished_at', 'tick_at', 'settings'])
    .where('schedules.scope', '=', scope)
    .execute();
  return new Map(
    rows.map(({ unit, fingerprint, handled_until, run, finished_at, tick_at, settings }) => {
      const cursor: Cursor = { fingerprint, handledUntil: handled_until };
      if (run === null || finished_at !== null) return [unit, cursor];
      const { claimed_at = 0 }: RunSettings = JSON.parse(settings ?? '{}');
      return [unit, { ...cursor, liveRun: { id: run, tickAt: tick_at ?? 0, claimedAt: claimed_at } }];
    }),
  );
}

export async function setCursor({ db, scope }: Writer, unit: string, cursor: Cursor): Promise<void> {
  const columns = { fingerprint: cursor.fingerprint, handled_until: cursor.handledUntil };
  await db
    .insertInto('schedules')
    .values({ scope, unit, ...columns })
    .onConflict((conflict) => conflict.columns(['scope', 'unit']).doUpdateSet(columns))
    .execute();
}

/** Claims ticks for a run or, without one, records them as missed. */
export async function claimTicks(
  { db, scope }: Writer,
  ticks: Ticks,
  run: number | undefined,
): Promise<void> {
  const { key: unit, first, last, count } = ticks;
  await db
    .insertInto('ticks')
    .values({
      scope,
      unit,
      first_at: first,
      last_at: last,
      tick_count: count,
      run,
      unannounced: flag(run === undefined),
    })
    .execute();
  await db
    .updateTable('schedules')
    .set({ handled_until: last, last_run: run })
    .where('scope', '=', scope)
    .where('unit', '=', unit)
    .execute();
}

export interface MissedTicks {
  owner: Unit;
  first: number;
  last: number;
  count: number;
}

function toMissed(row: { unit: string; first_at: number; last_at: number; tick_count: number }): MissedTicks {
  return { owner: toUnit(row.unit), first: row.first_at, last: row.last_at, count: row.tick_count };
}

/** Newest first. */
export async function missedTicks({ db, scope }: Reader, limit: number): Promise<MissedTicks[]> {
  const query = db.selectFrom('ticks').selectAll().where('scope', '=', scope).where('run', 'is', null);
  return (await query.orderBy('last_at', 'desc').limit(limit).execute()).map(toMissed);
}

/** The missed ticks that nobody has been told of. They now count as told. */
export async function takeUnannouncedMisses({ db, scope }: Writer): Promise<MissedTicks[]> {
  const update = db
    .updateTable('ticks')
    .set({ unannounced: 0 })
    .where('scope', '=', scope)
    .where('unannounced', '=', SET);
  return (await update.returningAll().execute()).map(toMissed);
}
