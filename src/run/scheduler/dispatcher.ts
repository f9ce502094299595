import { type RunReport, reportOf, resumableRuns } from '../../audit/queries/history/history.ts';
import { leaveUnfinished } from '../../audit/queries/runs/end-run.ts';
import { createRun } from '../../audit/queries/runs/open-run.ts';
import { storedCheckouts } from '../../audit/queries/scheduling/checkouts.ts';
import { recordTicks } from '../../audit/queries/scheduling/ticks.ts';
import type { Run, UnitRun } from '../../audit/schema/records.ts';
import type { Writer } from '../../audit/store.ts';
import { Failure } from '../../diagnostics/failure.ts';
import { listed } from '../../diagnostics/words.ts';
import { currentTimetable } from '../../explain/timetable.ts';
import { isResumable } from '../../gates/reason.ts';
import { describeUnit, toUnit } from '../../manifest/graph.ts';
import { hasLeft } from '../../schedule/checkout.ts';
import type { Ticks } from '../../schedule/due.ts';
import { formatInstant, HOUR, MINUTE } from '../../schedule/time.ts';
import type { Work } from '../execute/active-run.ts';
import { performRun } from '../execute/runner.ts';
import { gitCommitOf } from '../execute/start.ts';
import { recover } from '../recover/recover.ts';
import { reopen, superseded } from '../recover/retry.ts';
import type { Runtime } from '../runtime.ts';
import type { StopSignal } from '../stop-signal.ts';
import { isOfOtherVersion, nextClaim } from './claim.ts';
import {
  type Deployed,
  needsRecording,
  type Round,
  readScheduleState,
  recordRound,
  type ScheduleState,
} from './round.ts';

const SAME_PROJECT = 'This ends once every scheduler has the same version of the project.';

/** How a run that was started here ended: with its report, or with what it threw. */
type RunEnd = { report: RunReport } | { fault: unknown };

/** Claims the ticks that are due, and starts their runs side by side. `tick` and `scheduler` both drive it. */
export class Dispatcher {
  readonly #runtime: Runtime;
  readonly #stop: StopSignal;
  readonly #onEnd: (end: RunEnd) => void;
  readonly #underWay = new Set<Promise<void>>();
  #outage: Failure | undefined;
  #warnings = new Set<string>();
  /**
   * Set when a round finds nothing to do. Later rounds are skipped until the store, the project or the minute
   * changes.
   */
  #settled: { moment: string; deployed: Deployed } | undefined;

  constructor(runtime: Runtime, stop: StopSignal, onEnd: (end: RunEnd) => void) {
    this.#runtime = runtime;
    this.#stop = stop;
    this.#onEnd = onEnd;
  }

  get isIdle(): boolean {
    return this.#underWay.size === 0;
  }

  /** Why the last `dispatch` could not reach the warehouse, if it had to and could not. */
  get outage(): Failure | undefined {
    return this.#outage;
  }

  /** Resolves when one of the runs under way ends; at once if there is none. */
  async anyEnded(): Promise<void> {
    if (!this.isIdle) await Promise.race(this.#underWay);
  }

  async allEnded(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  /**
   * Starts all that can start at `now`. Throws `Unavailable` if the warehouse is out of reach; the ticks then
   * stay due. With `waitUntil`, it first waits as a run would, or until that aborts.
   */
  async dispatch(deployed: Deployed, now: number, waitUntil?: AbortSignal): Promise<void> {
    const { store } = this.#runtime;
    this.#outage = undefined;
    const unrecovered = (await recover(this.#runtime)).map(({ run }) => run);
    const moment = `${await store.sequence()} ${Math.floor(now / MINUTE)}`;
    if (this.#settled?.moment === moment && this.#settled.deployed === deployed) return;
    const timetable = await store.read((reader) => currentTimetable(reader, deployed.graph));
    const round = { ...deployed, timetable, now };
    await this.#resume(round, waitUntil);
    // The checkout is recorded only once. Otherwise two calls of `tick` that began in different minutes would
    // overwrite each other's record for ever.
    let isRecorded = false;
    while (!this.#stop.stopping.aborted) {
      const state = await store.read((reader) => readScheduleState(reader, round));
      if (state.due.moved.size > 0 || (!isRecorded && needsRecording(state, round))) {
        await this.#record(round);
        isRecorded = true;
        continue;
      }
      const claim = await store.read((reader) => nextClaim(reader, state, round));
      if (!claim) {
        // A dead run holds its schedule's ticks until the warehouse can tell what it committed.
        if (state.due.blocked.some(({ run }) => unrecovered.includes(run))) await this.#probe(undefined);
        this.#settled = { moment, deployed };
        return this.#warnOfStuckTicks(state, now);
      }
      if (claim.run) await this.#probe(waitUntil);
      const gitCommit = claim.run ? await gitCommitOf(this.#runtime) : null;
      if (this.#stop.stopping.aborted) return;
      const {
        work,
        missed = [],
        warning,
      } = await store.write((writer) => this.#claim(writer, round, gitCommit));
      if (warning) this.#runtime.emit({ type: 'warning', message: warning, help: SAME_PROJECT });
      this.#tellOfMissed(missed);
      if (work) this.#start(work);
    }
  }

  async #probe(waitUntil: AbortSignal | undefined): Promise<void> {
    const { connections } = this.#runtime;
    try {
      await (waitUntil ? connections.probe(waitUntil) : connections.probeOnce());
    } catch (cause) {
      if (cause instanceof Failure) this.#outage = cause;
      throw cause;
    }
  }

  #start(work: Work): void {
    const ended = performRun(this.#runtime, work, this.#stop)
      .then(
        (report): RunEnd => ({ report }),
        (fault): RunEnd => ({ fault }),
      )
      .then((end) => {
        this.#underWay.delete(ended);
        this.#onEnd(end);
      });
    this.#underWay.add(ended);
  }

  /** Takes up the runs that a crash, a shutdown or an absent warehouse cut off. */
  async #resume(round: Round, waitUntil: AbortSignal | undefined): Promise<void> {
    const { store } = this.#runtime;
    const { graph, timetable } = round;
    for (const { id } of await store.read(resumableRuns)) {
      const report = await store.read((reader) => reportOf(reader, id));
      const again = report.transforms.filter(({ name, reason }) => {
        const node = graph.find(name);
        return isResumable(reason) && !(node && timetable.isPaused(node));
      });
      if (!report.run.resumable || (await this.#isForAnother(report.run, again, round))) continue;
      const outdated = await store.read((reader) => superseded(reader, graph, report.run, again));
      if (again.length === 0 || outdated.length > 0) {
        await this.#leave(id, again, outdated);
        continue;
      }
      await this.#probe(waitUntil);
      if (this.#stop.stopping.aborted) return;
      const work = await reopen(this.#runtime, { graph, report, again });
      if (work) this.#start(work);
    }
  }

  /** Whether to leave a run to the checkout that planned it, because that one has transforms which this one lacks. */
  async #isForAnother({ settings: { planned } }: Run, again: UnitRun[], round: Round): Promise<boolean> {
    if (!planned || !isOfOtherVersion(planned, round) || again.every(({ name }) => round.graph.find(name)))
      return false;
    const checkouts = await this.#runtime.store.read(storedCheckouts);
    return checkouts.some((other) => other.version === planned.version && !hasLeft(other, round.now));
  }

  /** Gives up a run whose remaining transforms are paused or have since run for a later date. */
  async #leave(run: number, undone: UnitRun[], outdated: string[]): Promise<void> {
    const { store, emit } = this.#runtime;
    await store.write((writer) => leaveUnfinished(writer, run, undone));
    const cause = outdated.length > 0 ? `${listed(outdated)} has run for a later date` : 'the rest is paused';
    emit({ type: 'warning', message: `run ${run} was cut off, and is not taken up: ${cause}` });
  }

  async #record(round: Round): Promise<void> {
    const { store, emit } = this.#runtime;
    const { missed, contested } = await store.write((writer) => recordRound(writer, round));
    for (const key of contested) {
      const message = `another checkout has other times for ${describeUnit(toUnit(key))}, and has run it already`;
      emit({ type: 'warning', message, help: SAME_PROJECT });
    }
    this.#tellOfMissed(missed);
  }

  #tellOfMissed(missed: Ticks[]): void {
    for (const { key, ...ticks } of missed)
      this.#runtime.emit({ type: 'ticks-missed', ticks: { owner: toUnit(key), ...ticks } });
  }

  /** Decides again inside the transaction, since another scheduler may have been first. */
  async #claim(
    writer: Writer,
    round: Round,
    gitCommit: string | null,
  ): Promise<{ work?: Work | undefined; missed?: Ticks[]; warning?: string | undefined }> {
    const state = await readScheduleState(writer, round);
    const claim = state.due.moved.size === 0 && (await nextClaim(writer, state, round));
    if (!claim) return {};
    const { run, missed, warning } = claim;
    const owned = run && (await createRun(writer, { ...run, gitCommit }, this.#runtime.leaseMs));
    await claim.settle(writer, owned?.run);
    for (const ticks of missed) await recordTicks(writer, ticks, undefined);
    const { graph, timetable } = round;
    const work = run && owned && { graph, owned, transforms: run.transforms, timetable, gitCommit };
    return { work, missed, warning };
  }

  /** Each warning is given once for as long as it holds. */
  #warnOfStuckTicks({ due, cursors }: ScheduleState, now: number): void {
    const when = (instant: number) => formatInstant(instant, this.#runtime.setup.timezone);
    const warnings = new Map<string, string | undefined>();
    for (const { key, first, run } of due.blocked) {
      if (!this.#runtime.heartbeat.owns(run))
        warnings.set(`the tick of ${key} at ${when(first)} stays due while run ${run} is live`, undefined);
    }
    const latest = Math.max(...[...cursors.values()].map(({ handledUntil }) => handledUntil));
    if (latest > now + HOUR) {
      const help =
        'If the clock was wrong then, `etlcraft pause` and `etlcraft resume` a group to start it afresh.';
      warnings.set(
        `ticks have been dealt with up to ${when(latest)}, which is in the future; none before then will run`,
        help,
      );
    }
    for (const [message, help] of warnings) {
      if (!this.#warnings.has(message)) this.#runtime.emit({ type: 'warning', message, help });
    }
    this.#warnings = new Set(warnings.keys());
  }
}
