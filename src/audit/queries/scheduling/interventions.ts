import type { Selectable } from 'kysely';
import { unitKey } from '../../../manifest/graph.ts';
import type { Tables } from '../../schema/tables.ts';
import type { Reader, Writer } from '../../store.ts';
import type { RunReport } from '../history/history.ts';

export type Intervention = Selectable<Tables['interventions']>;
type Pause = Tables['pauses'];

/** Who steps in, and why. */
export interface Actor {
  actor: string;
  note?: string | undefined;
}

/** `subject` is a `unitKey`, `run:<id>`, `table:<name>` or `environment:<name>`. */
export async function recordIntervention(
  { db, scope, now }: Writer,
  action: Intervention['action'],
  subject: string,
  { actor, note }: Actor,
): Promise<void> {
  await db
    .insertInto('interventions')
    .values({ scope, action, subject, actor, note, acted_at: now })
    .execute();
}

/** Newest first. */
export function recentInterventions(
  { db, scope }: Reader,
  limit: number,
  subject?: string,
): Promise<Intervention[]> {
  return db
    .selectFrom('interventions')
    .selectAll()
    .where('scope', '=', scope)
    .$if(subject !== undefined, (query) => query.where('subject', '=', subject ?? ''))
    .orderBy('id', 'desc')
    .limit(limit)
    .execute();
}

/** Who retried or cancelled a run, oldest first, or who made it if it is a mark. */
export async function interventionsOn(
  { db, scope }: Reader,
  { run, transforms, groups }: RunReport,
): Promise<Intervention[]> {
  const all = db.selectFrom('interventions').selectAll().where('scope', '=', scope).orderBy('id');
  if (run.kind !== 'mark') return all.where('subject', '=', `run:${run.id}`).execute();
  // A mark is recorded against its transform or group, in the transaction that makes its run.
  const marks = await all.where('action', '=', 'mark').where('acted_at', '=', run.started_at).execute();
  const units = new Set([...transforms, ...groups].map(unitKey));
  return marks.filter(({ subject }) => units.has(subject));
}

/** What was paused by command, by `unitKey`. */
export async function pauses({ db, scope }: Reader): Promise<Map<string, Pause>> {
  const rows = await db.selectFrom('pauses').selectAll().where('scope', '=', scope).orderBy('unit').execute();
  return new Map(rows.map((row) => [row.unit, row]));
}

/** False if it was paused already. */
export async function pause(writer: Writer, unit: string, who: Actor): Promise<boolean> {
  const { db, scope, now } = writer;
  if ((await pauses(writer)).has(unit)) return false;
  await db.insertInto('pauses').values({ scope, unit, note: who.note, paused_at: now }).execute();
  await recordIntervention(writer, 'pause', unit, who);
  return true;
}

/** False if it was not paused by command. */
export async function resume(writer: Writer, unit: string, who: Actor): Promise<boolean> {
  const { db, scope } = writer;
  if (!(await pauses(writer)).has(unit)) return false;
  await db.deleteFrom('pauses').where('scope', '=', scope).where('unit', '=', unit).execute();
  await recordIntervention(writer, 'resume', unit, who);
  return true;
}

/** Asks a live run's owner to stop, and keeps schedulers from taking a closed one up. */
export async function requestCancel(writer: Writer, run: number, who: Actor): Promise<void> {
  await writer.db
    .updateTable('runs')
    .set({ cancel_requested: 1, resumable: 0 })
    .where('id', '=', run)
    .execute();
  await recordIntervention(writer, 'cancel', `run:${run}`, who);
}
