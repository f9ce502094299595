import { leaveUnfinished } from '../audit/end-run.ts';
import { type RunReport, reportOf, resumableRuns } from '../audit/history.ts';
import { createRun } from '../audit/open-run.ts';
import { isResumable } from '../audit/reason.ts';
import type { RunSettings } from '../audit/records.ts';
import type { Writer } from '../audit/store.ts';
import { claimTicks, cursors, setCursor } from '../audit/ticks.ts';
import { listed } from '../diagnostics/words.ts';
import { currentTimetable } from '../explain/timetable.ts';
import { type Graph, toUnit } from '../manifest/graph.ts';
import { type Due, type DueRun, whatIsDue } from '../schedule/due.ts';
import { formatInstant, HOUR } from '../schedule/time.ts';
import type { Timetable } from '../schedule/timetable.ts';
import type { Work } from './active-run.ts';
import { replacesByDate } from './backfill.ts';
import type { Halt } from './halt.ts';
import { recover } from './recover.ts';
import { reopen, superseded } from './retry.ts';
import { performRun } from './runner.ts';
import type { Runtime } from './runtime.ts';
import { gitCommitOf } from './start.ts';

/** How a run that was started here ended: with its report, or with what it threw. */
export type RunEnd = { report: RunReport } | { fault: unknown };

/** Claims the ticks that are due, and starts their runs side by side. `tick` and `scheduler` both drive it. */
export class Dispatcher {
  readonly #runtime: Runtime;
  readonly #halt: Halt;
  readonly #onEnd: (end: RunEnd) => void;
  readonly #underWay = new Set<Promise<void>>();
  #warnings = new Set<string>();

  constructor(runtime: Runtime, halt: Halt, onEnd: (end: RunEnd) => void) {
    this.#runtime = runtime;
    this.#halt = halt;
    this.#onEnd = onEnd;
  }

  get isIdle(): boolean {
    return this.#underWay.size === 0;
  }

  /** Resolves when one of the runs under way ends; at once if there is none. */
  async anyEnded(): Promise<void> {
    if (!this.isIdle) await Promise.race(this.#underWay);
  }

  async allEnded(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  /**
   * Starts all that can start at `now`. Throws `Unavailable` if the warehouse is out of reach, after
   * waiting until `patience` aborts; the ticks then stay due.
   */
  async dispatch(graph: Graph, now: number, patience: AbortSignal): Promise<void> {
    const { store, connections } = this.#runtime;
    await recover(this.#runtime);
    const timetable = await store.read((reader) => currentTimetable(reader, graph));
    await this.#resume(timetable, patience);
    while (!this.#halt.stopping.aborted) {
      const seen = await store.read(cursors);
      const due = whatIsDue(timetable, seen, now);
      if (due.sightings.size > 0 || due.missed.length > 0) await this.#noteWhatWillNotRun(timetable, now);
      if (!due.next)
        return this.#warnOfStuckTicks(
          due,
          [...seen.values()].map((cursor) => cursor.handledUntil),
          now,
        );
      await connections.probe(patience);
      const gitCommit = await gitCommitOf(this.#runtime);
      if (this.#halt.stopping.aborted) return;
      const work = await store.write((writer) => this.#claim(writer, timetable, now, gitCommit));
      if (work) this.#start(work);
    }
  }

  #start(work: Work): void {
    const ended = performRun(this.#runtime, work, this.#halt)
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
  async #resume(timetable: Timetable, patience: AbortSignal): Promise<void> {
    const { store, connections } = this.#runtime;
    const { graph } = timetable;
    for (const { id } of await store.read(resumableRuns)) {
      const report = await store.read((reader) => reportOf(reader, id));
      const again = report.transforms.filter(({ name, reason }) => {
        const node = graph.find(name);
        return isResumable(reason) && !(node && timetable.isPaused(node));
      });
      if (!report.run.resumable) continue;
      const outdated = await store.read((reader) => superseded(reader, graph, report.run, again));
      if (again.length === 0 || outdated.length > 0) {
        await this.#leave(id, outdated);
        continue;
      }
      await connections.probe(patience);
      if (this.#halt.stopping.aborted) return;
      const work = await reopen(this.#runtime, { graph, report, again });
      if (work) this.#start(work);
    }
  }

  /** A run of which all that is left is paused, or outdated, is not for a scheduler to take up later. */
  async #leave(run: number, outdated: string[]): Promise<void> {
    const { store, emit } = this.#runtime;
    await store.write((writer) => leaveUnfinished(writer, run, outdated.length > 0));
    const cause = outdated.length > 0 ? `${listed(outdated)} has run for a later date` : 'the rest is paused';
    emit({ type: 'warning', message: `run ${run} was cut off, and is not taken up: ${cause}` });
  }

  async #noteWhatWillNotRun(timetable: Timetable, now: number): Promise<void> {
    const { missed } = await this.#runtime.store.write(async (writer) => {
      const due = whatIsDue(timetable, await cursors(writer), now);
      for (const ticks of due.missed) await claimTicks(writer, ticks, undefined);
      for (const [key, cursor] of due.sightings) await setCursor(writer, key, cursor);
      return due;
    });
    for (const { key, ...ticks } of missed)
      this.#runtime.emit({ type: 'ticks-missed', ticks: { owner: toUnit(key), ...ticks } });
  }

  /** Decides again inside the transaction, since another scheduler may have been first. */
  async #claim(
    writer: Writer,
    timetable: Timetable,
    now: number,
    gitCommit: string | null,
  ): Promise<Work | undefined> {
    const { next, sightings, missed } = whatIsDue(timetable, await cursors(writer), now);
    if (!next || sightings.size > 0 || missed.length > 0) return undefined;
    const { plan, runDate, tickAt } = next;
    const run = {
      kind: 'scheduled' as const,
      runDate,
      tickAt,
      settings: { ...settingsOf(next), claimed_at: now },
      gitCommit,
      ...plan,
    };
    const owned = await createRun(writer, run, this.#runtime.leaseMs);
    for (const ticks of next.ticks) await claimTicks(writer, ticks, owned.run);
    return { graph: timetable.graph, owned, transforms: plan.transforms, timetable, gitCommit };
  }

  /** Each warning is given once for as long as it holds. */
  #warnOfStuckTicks({ blocked }: Due, handled: number[], now: number): void {
    const when = (instant: number) => formatInstant(instant, this.#runtime.setup.timezone);
    const warnings = new Map<string, string | undefined>();
    for (const { key, first, run } of blocked) {
      if (!this.#runtime.keeper.owns(run))
        warnings.set(`the tick of ${key} at ${when(first)} stays due while run ${run} is live`, undefined);
    }
    const latest = Math.max(...handled);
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

function settingsOf({ ticks, passedOver, plan, tickAt }: DueRun): RunSettings {
  if (ticks.every(({ first }) => first === tickAt)) return {};
  const count = ticks.reduce((sum, { count }) => sum + count, 0);
  const selectors = plan.triggers.map(({ owner, key }) => `${owner.kind === 'group' ? key : owner.name}+`);
  const excluded = plan.transforms.filter(replacesByDate).map(({ id }) => id);
  return { merged: { ticks: count, dates: passedOver, selectors, excluded } };
}
