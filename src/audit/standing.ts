import { sql } from 'kysely';
import { latestResult } from './results.ts';
import type { Writer } from './store.ts';

// A transform stands failed from a failure, its own or upstream, until its next result.

export async function clearStanding({ db, scope }: Writer, transform: string): Promise<void> {
  await sql`update unit_runs set standing = 0
    where scope = ${scope} and unit = ${`transform:${transform}`} and standing = 1`.execute(db);
}

/**
 * For a transform that is now skipped only because it has nothing to do, as a failure handler has on a good
 * day. It may never get another result, so the upstream failures that it inherited cease to be results.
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
