import type { Statement } from '../../sql/types.ts';
import { blocksCommit, runTests, runTestsInTransaction } from '../data-tests.ts';
import { Aborted, outcomeOf } from '../errors.ts';
import { type Arrangement, arrange } from '../own-transactions.ts';
import type { Schemas } from '../schemas.ts';
import { excerpt, runEach } from '../session.ts';
import type { Job, Outcome } from '../types.ts';
import { createMarkerTable, explainClash, finishMarker, insertMarker } from './markers.ts';
import { materialize } from './materialize.ts';
import type { TransactionalSession } from './session.ts';

/** Applies a job on an engine that has transactions, and leaves none open. */
export async function applyJob(
  session: TransactionalSession,
  schemas: Schemas,
  job: Job,
  signal: AbortSignal,
): Promise<Outcome> {
  let partial = false;
  try {
    if (signal.aborted) throw new Aborted();
    const arrangement = arrange(job);
    await createMarkerTable(session, schemas);
    await schemas.createFor(session, job);
    if (arrangement.atomic) return await applyAtomically(session, job, arrangement, signal);
    await session.run(insertMarker(session, job.marker, 'started', null));
    partial = true;
    return await applyAsWritten(session, job, signal);
  } catch (cause) {
    session.signal = undefined;
    await session.rollback();
    // In case the failure came of a schema that someone dropped.
    schemas.forget();
    return outcomeOf(await explainClash(session, job.marker, cause).catch(() => cause), partial);
  } finally {
    schemas.forgetIfDroppedBy(job.sql);
  }
}

async function applyAtomically(
  session: TransactionalSession,
  job: Job,
  { begin, statements }: Arrangement,
  signal: AbortSignal,
): Promise<Outcome> {
  await session.begin(begin);
  session.signal = signal;
  const rows = await execute(session, job, statements);
  const tests = await runTestsInTransaction(session, job.tests);
  session.signal = undefined;
  if (tests.some(blocksCommit)) {
    await session.rollback();
    return { status: 'tests-failed', tests, partial: false };
  }
  await job.onStep?.('executed');
  if (signal.aborted) throw new Aborted();
  const mark = insertMarker(session, job.marker, 'committed', rows);
  if (job.onStep) {
    await session.run(mark);
    await job.onStep('marked');
    await session.commit();
    await job.onStep('committed');
  } else {
    await session.commit(mark);
  }
  return { status: 'committed', rows, tests };
}

async function applyAsWritten(
  session: TransactionalSession,
  job: Job,
  signal: AbortSignal,
): Promise<Outcome> {
  session.signal = signal;
  const rows = await execute(session, job, job.script.statements);
  const tests = await runTests(session, job.tests);
  session.signal = undefined;
  if (tests.some(blocksCommit)) return { status: 'tests-failed', tests, partial: true };
  await job.onStep?.('executed');
  await finishMarker(session, job.marker, rows);
  await job.onStep?.('marked');
  await job.onStep?.('committed');
  return { status: 'committed', rows, tests };
}

async function execute(
  session: TransactionalSession,
  job: Job,
  statements: Statement[],
): Promise<number | null> {
  const { output } = job;
  if (output) {
    const counted = statements.map((query) => ({ ...query, countsRows: true }));
    return runEach(counted, (query) => materialize(session, output, excerpt(job.sql, query)));
  }
  const rows = await session.runStatements(job, statements);
  if (statements.some(({ kind }) => kind === 'session' || kind === 'setting')) await session.returnHome();
  return rows;
}
