import { reportOf } from '../../audit/queries/history/history.ts';
import { type Attempt, attemptsOf, isOfCommand, isRepeatable } from '../../audit/queries/runs/attempts.ts';
import { endRun, endTransform } from '../../audit/queries/runs/end-run.ts';
import { abandon, liveRuns, takeOver } from '../../audit/queries/runs/owners.ts';
import type { Run } from '../../audit/schema/records.ts';
import type { Reader } from '../../audit/store.ts';
import { Failure, Unavailable } from '../../diagnostics/failure.ts';
import type { Ending } from '../../gates/ending.ts';
import type { Connection, Settlement } from '../../warehouse/index.ts';
import { restOfBackfill } from '../backfill.ts';
import type { RunEvent } from '../events.ts';
import type { Runtime } from '../runtime.ts';
import { interruptedBy } from '../stop-signal.ts';

const OLD_STORE = 'the audit store is of an older release, and reading does not upgrade it';
const OLD_STORE_HELP = 'The next `etlcraft run`, `retry` or `tick` upgrades the store and closes the run.';
const IN_DOUBT: Ending = { status: 'failed', reason: { kind: 'in-doubt' } };

/** A run whose process is dead, and that cannot be closed until the warehouse tells what it committed. */
interface Unrecovered {
  run: number;
  cause: Failure;
}

/** How an attempt that was cut off ended. Undefined if it changed nothing. */
export function endingOfSettlement(settlement: Settlement): Ending | undefined {
  if (settlement.status === 'not-committed') return undefined;
  if (settlement.status === 'unknown') return IN_DOUBT;
  return { status: 'success', rows: settlement.rows, reason: { kind: 'recovered' } };
}

/** Closes the runs whose owners are dead. With `waitUntil`, it waits for a locked warehouse until that aborts. */
export async function recover(runtime: Runtime, waitUntil?: AbortSignal): Promise<Unrecovered[]> {
  const unrecovered: Unrecovered[] = [];
  for (const run of await runtime.store.read(liveRuns)) {
    if (!run.abandoned || runtime.heartbeat.owns(run.id)) continue;
    try {
      if (!runtime.store.isCurrent) throw new Unavailable(OLD_STORE, OLD_STORE_HELP);
      await recoverRun(runtime, run, waitUntil);
    } catch (cause) {
      if (!(cause instanceof Failure)) throw cause;
      unrecovered.push({ run: run.id, cause });
    }
  }
  return unrecovered;
}

async function recoverRun(runtime: Runtime, run: Run, waitUntil: AbortSignal | undefined): Promise<void> {
  const { store, connections, options } = runtime;
  const openAttempts = async (): Promise<Attempt[]> =>
    (await store.read((reader) => attemptsOf(reader, run.id))).filter(
      ({ finishedAt }) => finishedAt === null,
    );
  const connect = async () =>
    (waitUntil && (await connections.connectWaiting(waitUntil))) ?? connections.connect();
  // Before taking the run over, so that one that cannot be settled is left to a process that can.
  let connection: Connection | undefined = (await openAttempts()).length > 0 ? await connect() : undefined;
  try {
    const ownership = await store.write((writer) => takeOver(writer, run.id, runtime.leaseMs));
    if (!ownership) return;
    const rest = interruptedBy(run.cancel_requested ? 'cancel' : 'crash');
    try {
      for (const { id, transform } of await openAttempts()) {
        connection ??= await connect();
        const settlement = await connection.settle({ store: store.id, attempt: id, at: options.clock.now() });
        const ending = endingOfSettlement(settlement) ?? (isOfCommand(id) ? IN_DOUBT : rest);
        await store.writeAs(ownership, async (writer) => {
          await endTransform(writer, run, transform, ending, id);
        });
      }
    } catch (cause) {
      await store.writeAs(ownership, (writer) => abandon(writer, run.id));
      throw cause;
    }
    await store.writeAs(ownership, (writer) => endRun(writer, run, rest), { wakes: true });
    runtime.emit(await store.read((reader) => recovered(reader, run)));
  } finally {
    await connection?.release();
  }
}

async function recovered(reader: Reader, run: Run): Promise<RunEvent> {
  const appends = (await attemptsOf(reader, run.id)).filter(
    ({ id, status }) => status === 'success' && !isRepeatable(id),
  );
  return {
    type: 'run-recovered',
    report: await reportOf(reader, run.id),
    appended: [...new Set(appends.map(({ transform }) => transform))],
    rest: await restOfBackfill(reader, run),
  };
}
