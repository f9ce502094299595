import type { WriteOptions } from '../../audit/drivers/driver.ts';
import { builtSnapshots } from '../../audit/queries/runs/built-tables.ts';
import { endGroup, recordEnding } from '../../audit/queries/runs/end-run.ts';
import type { HistoryGap } from '../../audit/queries/runs/history-gaps.ts';
import type { OwnedRun } from '../../audit/queries/runs/open-run.ts';
import type { Run, UnitRun } from '../../audit/schema/records.ts';
import type { Writer } from '../../audit/store.ts';
import { Unavailable } from '../../diagnostics/failure.ts';
import { selector } from '../../explain/remedies.ts';
import type { Ending } from '../../gates/ending.ts';
import { isLive } from '../../gates/outcome.ts';
import { type Graph, mayAddRows, type Node, type Unit, unitKey } from '../../manifest/graph.ts';
import type { RenderContext } from '../../prepare/index.ts';
import type { Timetable } from '../../schedule/timetable.ts';
import type { Connection, Creator } from '../../warehouse/index.ts';
import type { Entered } from '../environment/index.ts';
import type { Inherited } from '../options.ts';
import type { Runtime } from '../runtime.ts';
import type { StopSignal } from '../stop-signal.ts';
import { findHistoryGaps } from './history-gaps.ts';

/** What a run is to execute. */
export interface Work {
  graph: Graph;
  owned: OwnedRun;
  /** In dependency order. */
  transforms: Node[];
  /** For a reopened run, how its transforms ended before. */
  earlier?: UnitRun[] | undefined;
  /** For a scheduled run: says which upstreams are paused, so that links to them are ignored. */
  timetable?: Timetable | undefined;
  /** Needed if the manifest has an environment. */
  environment?: Entered | undefined;
  gitCommit: string | null;
  failFast?: boolean | undefined;
  /** A person started or reopened it, not a scheduler. */
  isAttended?: boolean;
  /** For a reopened run: that person named these transforms, so they execute whatever has happened since. */
  isSelected?: boolean;
}

/** A run that this process is executing: what has ended so far, and the recording of what ends next. */
export class ActiveRun {
  readonly runtime: Runtime;
  readonly work: Work;
  readonly stop: StopSignal;
  readonly id: number;
  readonly record: Run;
  readonly renderContext: RenderContext;
  readonly #results = new Map<string, UnitRun>();
  /** By `unitKey`, the units that have yet to end, with those who wait for them. */
  readonly #open = new Map<string, (() => void)[]>();
  readonly #openMembers = new Map<string, number>();
  readonly #executed = new Set<string>();
  #historyGaps: Promise<HistoryGap[]> | undefined;
  #builtSnapshots: Promise<Map<string, string[]>> | undefined;
  #inherited: Promise<Inherited> | undefined;

  constructor(runtime: Runtime, work: Work, stop: StopSignal) {
    if (runtime.setup.environment && !work.environment)
      throw new Error('The run has not entered its environment.');
    this.runtime = runtime;
    this.work = work;
    this.stop = stop;
    this.id = work.owned.run;
    this.record = work.owned.record;
    this.renderContext = {
      manifest: work.graph.manifest,
      env: runtime.options.env,
      vars: this.record.settings.vars,
      runDate: this.record.run_date,
    };
    for (const result of work.earlier ?? []) {
      if (result.status !== 'held' && !isLive(result.status)) this.#results.set(result.name, result);
    }
    for (const { id, transform } of work.transforms) {
      this.#results.delete(id);
      this.#open.set(`transform:${id}`, []).set(`group:${transform.group}`, []);
      this.#openMembers.set(transform.group, (this.#openMembers.get(transform.group) ?? 0) + 1);
    }
    stop.stopping.addEventListener('abort', () => {
      for (const key of [...this.#open.keys()]) this.#close(key);
    });
  }

  /** How a transform ended in this run. Undefined if it is not in it, or has not ended. */
  resultOf(id: string): UnitRun | undefined {
    return this.#results.get(id);
  }

  /** Whether an upstream of this transform has executed since the run was last opened. */
  hasNewInput({ upstream }: Node): boolean {
    return upstream.some(({ from }) => this.#executed.has(from.id));
  }

  /**
   * The stretches of history that the store has lost. They matter only to appends, so other projects spare the
   * query.
   */
  historyGaps(connection: Connection): Promise<HistoryGap[]> {
    this.#historyGaps ??= this.work.graph.nodes.some(({ transform }) => mayAddRows(transform))
      ? findHistoryGaps(this.runtime, connection)
      : Promise.resolve([]);
    return this.#historyGaps;
  }

  /** Read once, so that an ordinary transform costs no query. */
  builtSnapshots(): Promise<Map<string, string[]>> {
    this.#builtSnapshots ??= this.runtime.store.read(builtSnapshots);
    return this.#builtSnapshots;
  }

  async inheritedDescriptions(): Promise<Inherited> {
    this.#inherited ??= this.runtime.options.inheritDescriptions?.(this.work.graph, this.work.transforms);
    return (await this.#inherited) ?? new Map();
  }

  /** Resolves once this run has nothing more to do for a transform or group. */
  async ended(unit: Unit): Promise<void> {
    const waiting = this.#open.get(unitKey(unit));
    if (waiting) await new Promise<void>((resolve) => waiting.push(resolve));
  }

  /** The first transform to write a table or view, which is the one that creates it. */
  creatorOf(table: string): Creator | undefined {
    const node = this.work.graph.nodes.find(({ transform }) => transform.writes.includes(table));
    if (!node) return undefined;
    const unit: Unit = { kind: 'transform', name: node.id };
    return { selector: selector(unit), runsLater: this.#open.has(unitKey(unit)) };
  }

  write<T>(work: (writer: Writer) => Promise<T>, options?: WriteOptions): Promise<T> {
    return this.runtime.store.writeAs(this.work.owned, work, options);
  }

  /**
   * Waits for a free slot and a connection, then does the work. Undefined if the run is stopped first, which it
   * also is when the warehouse is out of reach.
   */
  async connected<T>(
    { priority, tables, alone }: { priority: number; tables: string[]; alone?: boolean },
    work: (connection: Connection) => Promise<T>,
  ): Promise<T | undefined> {
    const { stopping } = this.stop;
    const release = await this.runtime.slots.acquire(priority, tables, stopping, alone);
    if (!release) return undefined;
    let connection: Connection | undefined;
    try {
      connection = await this.runtime.connections
        .connectWaiting(stopping)
        .catch((cause) => this.giveUp(cause));
      return connection && !stopping.aborted ? await work(connection) : undefined;
    } finally {
      await connection?.release();
      release();
    }
  }

  /** Stops the run because the warehouse is out of reach. Any other cause is thrown on. */
  giveUp(cause: unknown): undefined {
    if (!(cause instanceof Unavailable)) throw cause;
    const { message, help } = cause;
    this.stop.drain({
      status: 'skipped',
      afterFailure: true,
      reason: { kind: 'unavailable', message, help },
    });
    return undefined;
  }

  /** Records how a transform ended, with its last attempt, and its group if that ends too. */
  async end({ id, transform }: Node, ending: Ending, attempt?: string): Promise<void> {
    const result = await recordEnding(this.runtime.store, this.work.owned, id, ending, attempt);
    this.#results.set(id, result);
    if (attempt) this.#executed.add(id);
    this.runtime.emit({ type: 'transform-ended', result });
    if (result.status === 'failed' && this.work.failFast) {
      this.stop.abort({ status: 'skipped', afterFailure: true, reason: { kind: 'fail-fast', after: id } });
    }
    await this.runtime.options.onStep?.('recorded', id);
    this.#close(`transform:${id}`);
    const { group } = transform;
    this.#openMembers.set(group, (this.#openMembers.get(group) ?? 0) - 1);
    if (this.#openMembers.get(group) !== 0) return;
    await this.write((writer) => endGroup(writer, this.record, group), { wakes: true });
    this.#close(`group:${group}`);
  }

  #close(key: string): void {
    for (const resolve of this.#open.get(key) ?? []) resolve();
    this.#open.delete(key);
  }
}
