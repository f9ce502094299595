import type { Selectable } from 'kysely';
import { type Run, SET, toRun } from '../../schema/records.ts';
import type { Tables } from '../../schema/tables.ts';
import type { Reader, Writer } from '../../store.ts';

/** A notice of trouble that has not been followed by one of recovery. */
interface OpenNotice {
  name: string;
  /** When the trouble was last seen. Only later successes end it. */
  since: number;
  transforms: string[];
  /** Null for the notice of one run or one day, which is never told again. */
  event: string | null;
}

/** Trouble that is known by its cause, and stays the same however often it is seen. */
export interface Problem extends OpenNotice {
  event: string;
  firstAt: number;
  toldAt: number;
  seenBy: string | null;
}

/** Whether a run has ended, or ticks were missed, without anyone having considered a notice. */
export async function hasUnannounced({ db, scope }: Reader): Promise<boolean> {
  for (const table of ['runs', 'ticks'] as const) {
    const query = db.selectFrom(table).select('id').where('scope', '=', scope).where('unannounced', '=', SET);
    if (await query.limit(1).executeTakeFirst()) return true;
  }
  return false;
}

/** The scheduled runs, and those with `--notify`, that have ended since this was last called, oldest first. */
export async function takeUnannouncedRuns({ db, scope }: Writer): Promise<Run[]> {
  const update = db
    .updateTable('runs')
    .set({ unannounced: 0 })
    .where('scope', '=', scope)
    .where('unannounced', '=', SET);
  return (await update.returningAll().execute()).map(toRun).sort((a, b) => a.id - b.id);
}

export async function wasSent({ db, scope }: Reader, name: string): Promise<boolean> {
  const query = db.selectFrom('notices').select('name').where('scope', '=', scope).where('name', '=', name);
  return (await query.executeTakeFirst()) !== undefined;
}

/** Claims the right to send a notice. False if it was sent before. */
export async function claimNotice(
  writer: Writer,
  name: string,
  transforms: string[],
  since = writer.now,
): Promise<boolean> {
  const { db, scope, now } = writer;
  if (await wasSent(writer, name)) return false;
  const unrecovered = transforms.length > 0 ? JSON.stringify(transforms) : null;
  await db.insertInto('notices').values({ scope, name, since, unrecovered, sent_at: now }).execute();
  return true;
}

function selectOpen({ db, scope }: Reader) {
  return db.selectFrom('notices').selectAll().where('scope', '=', scope).where('unrecovered', 'is not', null);
}

export async function openNotices(reader: Reader): Promise<OpenNotice[]> {
  return (await selectOpen(reader).execute()).map(toOpenNotice);
}

export async function openProblems(reader: Reader): Promise<Problem[]> {
  const rows = await selectOpen(reader).where('event', 'is not', null).execute();
  return rows.map(toProblem).sort((a, b) => a.firstAt - b.firstAt || (a.name < b.name ? -1 : 1));
}

/** Undefined unless it is open. */
export async function findProblem(reader: Reader, name: string): Promise<Problem | undefined> {
  const row = await selectOpen(reader).where('name', '=', name).executeTakeFirst();
  return row && toProblem(row);
}

export async function saveProblem({ db, scope }: Writer, problem: Problem): Promise<void> {
  const columns = {
    event: problem.event,
    since: problem.since,
    unrecovered: JSON.stringify(problem.transforms),
    first_at: problem.firstAt,
    sent_at: problem.toldAt,
    seen_by: problem.seenBy,
  };
  await db
    .insertInto('notices')
    .values({ scope, name: problem.name, ...columns })
    .onConflict((conflict) => conflict.columns(['scope', 'name']).doUpdateSet(columns))
    .execute();
}

function toOpenNotice({ name, since, unrecovered, event }: Selectable<Tables['notices']>): OpenNotice {
  return { name, since, transforms: JSON.parse(unrecovered ?? '[]'), event };
}

function toProblem(row: Selectable<Tables['notices']>): Problem {
  const { event, first_at, sent_at, seen_by } = row;
  return {
    ...toOpenNotice(row),
    event: event ?? '',
    firstAt: first_at ?? sent_at,
    toldAt: sent_at,
    seenBy: seen_by,
  };
}

export async function closeNotice({ db, scope }: Writer, name: string): Promise<void> {
  await db
    .updateTable('notices')
    .set({ unrecovered: null })
    .where('scope', '=', scope)
    .where('name', '=', name)
    .execute();
}
