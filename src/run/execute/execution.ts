import { carryOut, type Stamp } from '../../audit/drivers/planned-write.ts';
import {
  attemptEnd,
  attemptStart,
  hashOfSql,
  leasedTable,
  type NewAttempt,
  newAttemptId,
} from '../../audit/queries/runs/attempts.ts';
import { buildsForDate, latestBuild } from '../../audit/queries/runs/builds.ts';
import { startOf } from '../../diagnostics/diagnostic.ts';
import { Unavailable } from '../../diagnostics/failure.ts';
import type { Ending } from '../../gates/ending.ts';
import type { Reason, Warning } from '../../gates/reason.ts';
import {
  appendsByRun,
  commandLine,
  isCommand,
  type Node,
  tablesRead,
  usesIntervals,
  usesWarehouseItself,
} from '../../manifest/graph.ts';
import type { Transform } from '../../manifest/types.ts';
import { sleep } from '../../schedule/clock.ts';
import { HOUR, MINUTE } from '../../schedule/time.ts';
import type { Connection, Job, Marker, Outcome, Surroundings } from '../../warehouse/index.ts';
import { recordKeys } from '../intervals/progress.ts';
import { endingOfSettlement } from '../recover/recover.ts';
import { followRename } from '../settings/rename.ts';
import type { StopSignal } from '../stop-signal.ts';
import type { ActiveRun } from './active-run.ts';
import { abandonedTable, formerSnapshot, goneTables } from './former-tables.ts';
import { gapAgainst } from './history-gaps.ts';
import { endingOf, type PlannedJob, planJob } from './job.ts';
import { buildsBeforeRename, buildsOfSameWork, findSuccessSince, mayBeDoneAlready } from './repeats.ts';
import type { Seeds } from './seeds.ts';
import { tableChanges } from './table-changes.ts';

const DEFAULT_RETRY_DELAY = 30_000;
/** How often an attempt is repeated after its connection broke. These do not count against `retries`. */
const MOST_LOST_CONNECTIONS = 3;

/** What to do once the connection has been given back. */
type NextStep = { step: 'done' } | { step: 'wait-for-tables' } | { step: 'retry'; delay: number };

type Start = Warning[] | Ending | 'leased';

/** Executes one admitted transform, attempt by attempt, and records how it ends. */
export class Execution {
  readonly #run: ActiveRun;
  readonly #node: Node;
  readonly #seeds: Seeds;
  /** The tables whose columns did not come out in the order written. */
  readonly #columnOrders = new Map<string, string[]>();
  /** What was in its way, by environment. */
  readonly #dropped = new Map<string, Set<string>>();
  /** Of its tables' settings, each once. */
  readonly #warnings = new Map<string, Warning>();
  #rowsOutside = 0;
  #failures = 0;
  #lostConnections = 0;

  constructor(run: ActiveRun, node: Node, seeds: Seeds) {
    this.#run = run;
    this.#node = node;
    this.#seeds = seeds;
  }

  /** If the run is stopped before an attempt, nothing is recorded. No connection is held between attempts. */
  async perform(priority: number): Promise<void> {
    const run = this.#run;
    const { transform } = this.#node;
    const alone =
      usesWarehouseItself(transform) && (await run.runtime.connections.loadWarehouse()).guarantees.exclusive;
    for (;;) {
      const next = await run.connected({ priority, tables: transform.writes, alone }, (connection) =>
        this.#tryOnce(connection),
      );
      if (!next || next.step === 'done') return;
      if (next.step === 'retry') await sleep(run.runtime.options.clock, next.delay, run.stop.stopping);
      else await this.#waitForTables();
    }
  }

  async #tryOnce(connection: Connection): Promise<NextStep> {
    const run = this.#run;
    const { id, transform } = this.#node;
    const { store, options, emit } = run.runtime;
    // A run of the code before the rename may still be writing the table under its former name.
    if (transform.renamed_from && (await store.read((reader) => leasedTable(reader, this.#leased()))))
      return { step: 'wait-for-tables' };
    const planned = await this.#plan(connection).catch((cause) => run.giveUp(cause));
    if (!planned || run.stop.stopping.aborted) return { step: 'done' };
    if ('kind' in planned) {
      await run.end(this.#node, this.#withFileHash({ status: 'failed', reason: planned }));
      return { step: 'done' };
    }
    const attempt = {
      id: newAttemptId(run.id, appendsByRun(transform), isCommand(transform)),
      run: run.id,
      transform: id,
      group: transform.group,
      sql: commandLine(transform) ?? planned.prepared.rendered.redacted,
      gitCommit: run.work.gitCommit,
      writes: this.#leased(),
      interval: planned.timed?.interval,
      tableChanges: tableChanges(transform, planned, run.work.graph.manifest.seeds),
    };
    const start = await this.#start(attempt, planned);
    if (start === 'leased') return { step: 'wait-for-tables' };
    if (!Array.isArray(start)) {
      await run.end(this.#node, start);
      return { step: 'done' };
    }
    // Intervals fill a table that is gone from their start again.
    const gone = await goneTables(run.runtime, this.#node, transform.intervals ? [] : planned.missing);
    const warnings = [...start, ...gone, ...(planned.timed?.warnings ?? [])];
    for (const warning of warnings) emit({ type: 'transform-warning', run: run.id, id, warning });
    emit({ type: 'transform-started', run: run.id, id });
    await options.onStep?.('started', id);
    const marker = { store: store.id, attempt: attempt.id, at: options.clock.now() };
    const ending = await this.#attempt(connection, planned, marker, warnings);
    await run.work.environment?.overlay.noteEnd(planned.prepared, ending, connection);
    if (ending.status === 'success') warnings.push(...planned.warnings);
    if (planned.empty && ending.rows === 0) warnings.push({ kind: 'stays-empty', table: planned.empty });
    const column = transform.intervals?.time_column?.name;
    if (column && this.#rowsOutside > 0)
      warnings.push({ kind: 'rows-outside', rows: this.#rowsOutside, column });
    for (const [table, columns] of this.#columnOrders)
      warnings.push({ kind: 'column-order', table, columns });
    for (const [environment, objects] of ending.status === 'success' ? this.#dropped : [])
      warnings.push({ kind: 'dropped-from-environment', environment, objects: [...objects] });
    warnings.push(...this.#warnings.values());
    const delay = this.#delayAfter(ending);
    if (delay === undefined) {
      await run.end(this.#node, this.#withFileHash(withWarnings(ending, warnings)), attempt.id);
      return { step: 'done' };
    }
    await run.write((writer) => writer.batch(...attemptEnd(writer, attempt.id, ending)), {
      wakes: true,
    });
    emit({ type: 'retrying', run: run.id, id, delay, reason: ending.reason });
    return { step: 'retry', delay };
  }

  #withFileHash(ending: Ending): Ending {
    if (ending.reason?.kind !== 'error') return ending;
    return { ...ending, reason: { ...ending.reason, fileHash: hashOfSql(this.#node.transform.sql) } };
  }

  /** Gives a reason if it must fail without an attempt. */
  async #plan(connection: Connection): Promise<PlannedJob | Reason> {
    const run = this.#run;
    const { transform } = this.#node;
    const gap = gapAgainst(run.record, await run.historyGaps(connection), run.work.isAttended === true);
    if (gap && appendsByRun(transform))
      return { kind: 'history-gap', ...gap, target: run.runtime.setup.target.name };
    const abandoned = await abandonedTable(run.runtime, this.#node);
    if (abandoned) return abandoned;
    const lostHistory = await formerSnapshot(run, this.#node, connection);
    if (lostHistory) return lostHistory;
    // New runs leave it out, but a retry may meet one that was SQL then.
    if (isCommand(transform) && run.work.environment) {
      const help = 'Start a new run, which leaves it out.';
      return {
        kind: 'error',
        message: 'a command does not run in an environment',
        help,
        place: startOf(transform.file),
      };
    }
    const [seeds, signal, surroundings] = [this.#seeds, run.stop.aborting, this.#surroundings()];
    const overlay = run.work.environment?.overlay;
    if (!overlay)
      return (
        (await seeds.load(connection, tablesRead(transform), signal, surroundings)) ??
        (await followRename({ run, connection, surroundings }, transform)) ??
        planJob(run, this.#node, connection)
      );
    const { stepsOn } = await import('../environment/index.ts');
    const { options, store } = run.runtime;
    const settings = {
      options,
      signal,
      run: { id: run.id, store: store.id, seeds, surroundings, transform },
    };
    const steps = stepsOn(connection, overlay, settings);
    const refusal = await followRename({ run, connection, surroundings, steps }, transform);
    return refusal ?? planJob(run, this.#node, connection, steps);
  }

  /**
   * Records the attempt and gives its warnings. Records nothing, and gives an `Ending`, if another run has done the
   * work, or `leased` if another attempt is writing one of the tables or has just taken the interval.
   * Earlier builds are read in the transaction that leases the tables, so that none can commit in between.
   */
  async #start(attempt: NewAttempt, { appends, missing, timed }: PlannedJob): Promise<Start> {
    const { record, work, runtime } = this.#run;
    const next = {
      run: record,
      transform: this.#node.transform,
      sqlHash: hashOfSql(attempt.sql),
      isNamed: work.isSelected === true || record.settings.full_refresh === true,
      hasNewInput: this.#run.hasNewInput(this.#node),
    };
    const options = { durable: !isSafeToForget(next.transform) };
    const plan = (stamp: Stamp) => attemptStart(stamp, attempt);
    const needsBuilds = appends || mayBeDoneAlready(next);
    if (!timed && !needsBuilds) {
      const [started] = await runtime.store.writePlanned(work.owned, plan, options);
      return started ? [] : 'leased';
    }
    const date = record.run_date;
    return this.#run.write(async (writer): Promise<Start> => {
      const isOvertaken = timed && (await latestBuild(writer, attempt.transform))?.attempt !== timed.after;
      if (isOvertaken) return 'leased';
      const builds = needsBuilds
        ? buildsOfSameWork(record, await buildsForDate(writer, attempt.transform, date))
        : [];
      const done =
        mayBeDoneAlready(next) && missing.length === 0 ? findSuccessSince(next, builds) : undefined;
      if (done)
        return { status: 'success', rows: done.rows, reason: { kind: 'done-since', date, run: done.run } };
      const [started] = await carryOut(writer, plan(writer));
      if (!started) return 'leased';
      if (!appends) return [];
      const earlier = builds[0] ?? (await buildsBeforeRename(writer, work.graph, record, next.transform))[0];
      return earlier ? [{ kind: 'appended-again', date, run: earlier.run, certain: earlier.isSuccess }] : [];
    }, options);
  }

  /** A transform without tables leases the record of its last end, so that two runs cannot take one interval. */
  #leased(): string[] {
    const { transform } = this.#node;
    const tables = usesIntervals(transform) ? recordKeys(this.#run.work.graph, this.#node) : transform.writes;
    return transform.renamed_from ? [...tables, transform.renamed_from.table] : tables;
  }

  #surroundings(): Surroundings {
    const run = this.#run;
    const { setup, emit } = run.runtime;
    const usersName = (table: string) => run.work.environment?.overlay.usersName(table) ?? table;
    return {
      lockWaitMs: setup.target.lock_wait_seconds * 1000,
      onWait: (cause) => emit({ type: 'waiting-for-lock', run: run.id, id: this.#node.id, cause }),
      onOtherColumnOrder: (table, columns) => this.#columnOrders.set(usersName(table), columns),
      onRowsOutside: (rows) => {
        this.#rowsOutside = rows;
      },
      onWarning: (warning) => this.#warnings.set(JSON.stringify(warning), warning),
      creatorOf: (view) => run.creatorOf(usersName(view)),
      onDroppedFromEnvironment: (environment, object) =>
        this.#dropped.set(environment, (this.#dropped.get(environment) ?? new Set<string>()).add(object)),
    };
  }

  /** It may add to `warnings`. */
  async #attempt(
    connection: Connection,
    planned: PlannedJob,
    marker: Marker,
    warnings: Warning[],
  ): Promise<Ending> {
    const [run, node] = [this.#run, this.#node];
    const stop = run.stop.child();
    const ms = node.transform.timeout_ms;
    const timedOut: Ending = { status: 'failed', reason: { kind: 'timeout', ms: ms ?? 0 } };
    const cancelTimeout =
      ms === undefined ? undefined : run.runtime.options.clock.after(ms, () => stop.abort(timedOut));
    const whenStopped = () => (run.stop.aborting.aborted && run.stop.ending) || timedOut;
    const commit = async (on: Connection, rows: number | null) => {
      const outcome = await this.#apply(on, { ...planned.job, marker, rows }, stop);
      if (outcome.status === 'lost') return this.#settle(marker, outcome.message);
      return endingOf(outcome, planned, whenStopped(), run.work.environment?.overlay);
    };
    try {
      if (!isCommand(node.transform)) return await commit(connection, null);
      const { attemptCommand } = await import('../commands/attempt.ts');
      return await attemptCommand({ run, node, planned, connection, stop, whenStopped, commit, warnings });
    } finally {
      cancelTimeout?.();
      stop.detach();
    }
  }

  async #apply(connection: Connection, job: Job, stop: StopSignal): Promise<Outcome> {
    const { onStep } = this.#run.runtime.options;
    const hooks = {
      ...this.#surroundings(),
      onStep: onStep && ((step: string) => onStep(step, this.#node.id)),
    };
    try {
      return await connection.apply({ ...job, ...hooks }, stop.aborting);
    } catch (cause) {
      if (!(cause instanceof Unavailable)) throw cause;
      return { status: 'lost', message: cause.message };
    }
  }

  /**
   * Asks a new connection whether an attempt committed before its own connection broke. Throws if the warehouse
   * stays out of reach, which leaves the attempt open for recovery.
   */
  async #settle(marker: Marker, message: string): Promise<Ending> {
    const { runtime, stop } = this.#run;
    const connection = await runtime.connections.connectWaiting(stop.aborting);
    if (!connection)
      throw new Unavailable(message, 'The next command that reaches the warehouse closes this run.');
    const settlement = await connection.settle(marker).finally(() => connection.release());
    return endingOfSettlement(settlement) ?? { status: 'failed', reason: { kind: 'unavailable', message } };
  }

  /** Undefined if there is to be no further attempt. */
  #delayAfter({ status, reason }: Ending): number | undefined {
    const { retries = 0, retry_delay_ms = DEFAULT_RETRY_DELAY } = this.#node.transform;
    if (status !== 'failed' || reason?.partial || reason?.kind === 'in-doubt') return undefined;
    if (reason?.kind === 'unavailable')
      return ++this.#lostConnections <= MOST_LOST_CONNECTIONS ? 0 : undefined;
    if (this.#failures >= retries || this.#run.stop.stopping.aborted) return undefined;
    return Math.min(retry_delay_ms * 2 ** this.#failures++, Math.max(retry_delay_ms, HOUR));
  }

  async #waitForTables(): Promise<void> {
    const { runtime, stop, id: run } = this.#run;
    const { id } = this.#node;
    for (let isFirst = true; !stop.stopping.aborted; isFirst = false) {
      const { version } = runtime.store.changes;
      const lease = await runtime.store.read((reader) => leasedTable(reader, this.#leased()));
      if (!lease) return;
      if (isFirst)
        runtime.emit({ type: 'waiting-for-table', run, id, table: lease.table_name, holder: lease.run });
      await runtime.store.changes.after(version, MINUTE, stop.stopping);
    }
  }
}

/**
 * Whether the start of an attempt need not be flushed to disk. If a loss of power erases the record, the transform
 * is run again, which is harmless if it only replaces whole tables.
 */
function isSafeToForget({ writes, replaces = [] }: Transform): boolean {
  return replaces.length > 0 && writes.every((table) => replaces.includes(table));
}

function withWarnings(ending: Ending, warnings: Warning[]): Ending {
  if (warnings.length === 0 || ending.status !== 'success') return ending;
  return { ...ending, reason: { ...(ending.reason ?? { kind: 'warnings' }), warnings } };
}
