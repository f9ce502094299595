import { quoteTable } from '../../../sql/index.ts';
import { outcomeOf, unlessRefused } from '../../errors.ts';
import { applyJob } from '../../publish/apply.ts';
import { transactional } from '../../publish/transactional/publisher.ts';
import type { Schemas } from '../../schemas.ts';
import { scalar } from '../../session.ts';
import type { Job, Outcome } from '../../types.ts';
import type { Pool } from './connection/pool.ts';
import { claimAttempt } from './locks/fence.ts';
import { advisoryKey, advisoryLocks, LONG_TRY, untilGranted } from './locks/waiting.ts';
import { replaceableQuery, toReplaceable } from './rebuild/swap.ts';
import type { PostgresSession } from './session.ts';

const MOST_DEADLOCKS = 3;

/** Applies a job as its tables' only writer, and again if a deadlock undid it. */
export async function apply(pool: Pool, schemas: Schemas, job: Job, signal: AbortSignal) {
  for (let deadlocks = 0; ; deadlocks += 1) {
    let deadlocked = false;
    const outcome = await pool
      .use(async (session) => {
        session.deadlocked = false;
        const outcome = await applyOnce(session, schemas, job, signal);
        deadlocked = session.deadlocked;
        return outcome;
      }, signal)
      .catch((cause: unknown) => outcomeOf(cause, false));
    const wasUndone = outcome.status === 'failed' && !outcome.partial;
    if (!wasUndone || !deadlocked || deadlocks === MOST_DEADLOCKS) return outcome;
    job.onWait?.('to start again, after a deadlock with another session');
  }
}

async function applyOnce(session: PostgresSession, schemas: Schemas, job: Job, signal: AbortSignal) {
  session.surroundings = job;
  await lockAgainstWriters(session, job);
  const filled = await filledMeanwhile(session, job);
  // As after a lost connection, the caller finds that nothing was committed, and renders the job afresh.
  if (filled) return { status: 'lost', message: `another run built ${filled} meanwhile` } satisfies Outcome;
  session.signal = undefined;
  return applyJob(transactional, session, schemas, job, signal);
}

/**
 * Keeps other runs, whatever their audit store, from writing these tables until the session is reset. It
 * comes before the transaction, whose snapshot then holds all that the last writer committed.
 */
async function lockAgainstWriters(session: PostgresSession, job: Job): Promise<void> {
  const locks = job.writes.toSorted().map((table) => ({ table, key: advisoryKey(`table ${table}`) }));
  const tryAll = ['true', ...locks.map(({ key }) => `pg_try_advisory_lock(${key})`)].join(' and ');
  const rebuilt = firstRebuilt(job);
  // If the server refuses the look, the statement that needs it will meet the same error, and say where.
  if (rebuilt && (await lockAndLook(session, job, tryAll, rebuilt).catch(unlessRefused))) return;
  claimAttempt(session, job.marker);
  if ((await scalar(session, `select ${tryAll}`)) === 'true') return;
  // Those that were free come first in the order, so waiting with them held cannot deadlock.
  for (const { table, key } of locks) {
    await untilGranted(session, { purpose: `write ${table}`, locks: advisoryLocks(key) }, () =>
      session.run(`set local lock_timeout = '${LONG_TRY}'; select pg_advisory_lock(${key})`),
    );
  }
}

/** Tries the locks, and in the same round trip looks at a table that is about to be built. False if one is taken. */
async function lockAndLook(session: PostgresSession, job: Job, tryAll: string, table: string) {
  const look = replaceableQuery(session, table, (key) => `${tryAll} and pg_try_advisory_lock(${key})`);
  claimAttempt(session, job.marker);
  // The COMMIT gives the look a snapshot from after the locks, whatever the default isolation.
  const results = await session.results(`select ${tryAll}; begin; commit; ${look}`);
  const [tried, , , found = []] = results.slice(-4);
  if (tried?.[0]?.[0] !== 'true') return false;
  session.rebuilds.foresee(table, toReplaceable(session, table, found));
  return true;
}

function firstRebuilt({ output, script }: Job): string | undefined {
  if (output) return output.increment ? undefined : output.table;
  return script.writes.find(({ effect }) => effect === 'replace')?.table;
}

/** A table that was missing or empty when the job was rendered, and that another writer has filled since. */
async function filledMeanwhile(session: PostgresSession, job: Job): Promise<string | undefined> {
  for (const table of job.unfilled ?? []) {
    if ((await session.kindOf(table)) !== 'table') continue;
    if (await scalar(session, `select 1 from ${quoteTable(table, 'postgres')} limit 1`)) return table;
  }
  return undefined;
}
