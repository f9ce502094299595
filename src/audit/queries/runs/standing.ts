import { sql } from 'kysely';
import type { Statement } from '../../drivers/driver.ts';
import type { UnitRun } from '../../schema/records.ts';
import type { Writer } from '../../store.ts';
import { latestResult } from '../history/results.ts';

// A transform stands failed from a failure, its own or upstream, until its next result. So does one that a
// scheduled run left undone and that no scheduler will take up.

/** Makes these stand failed, unless they do already or have succeeded in a later run. */
export async function standUndone({ db, scope }: Writer, shares: UnitRun[]): Promise<void> {
  for (const { run, name } of shares) {
    const unit = `transform:${name}`;
    const others = sql`select 1 from unit_runs u where u.scope = ${scope} and u.unit = ${unit}`;
    await sql`update unit_runs set standing = 1 where run = ${run} and unit = ${unit}
      and not exists (${others} and u.standing = 1)
      and not exists (${others} and u.run > ${run} and u.status = 'success' and u.result_order is not null)`.execute(
      db,
    );
  }
}

export function clearStanding(scope: number, transform: string): Statement {
  return sql`update unit_runs set standing = 0
    where scope = ${scope} and unit = ${`transform:${transform}`} and standing = 1`;
}

/**
 * A failure handler is skipped whenever its upstream succeeds, so it may never get another result. If it stands
 * failed only because that upstream once failed, this clears it.
 */
export async function forgetMendedFailures(writer: Writer, transform: string, upstream: string) {
  if ((await latestResult(writer, transform))?.status !== 'skipped') return;
  if ((await latestResult(writer, upstream))?.failing) return;
  const shares = writer.db
    .updateTable('unit_runs')
    .where('scope', '=', writer.scope)
    .where('unit', '=', `transform:${transform}`);
  await shares.set({ standing: 0, result_order: null }).where('status', '=', 'skipped').execute();
  const own = await latestResult(writer, transform);
  if (own?.failing) await shares.set({ standing: 1 }).where('run', '=', own.run).execute();
}
