import { reportOf } from '../../audit/queries/history/history.ts';
import { claimNotice, hasUnannounced, takeUnannouncedRuns } from '../../audit/queries/scheduling/notices.ts';
import { type MissedTicks, takeUnannouncedMisses } from '../../audit/queries/scheduling/ticks.ts';
import type { Run } from '../../audit/schema/records.ts';
import type { Writer } from '../../audit/store.ts';
import type { Failure } from '../../diagnostics/failure.ts';
import { listed, plural } from '../../diagnostics/words.ts';
import { describeUnit, type Graph } from '../../manifest/graph.ts';
import { formatInstant } from '../../schedule/time.ts';
import { backfillCommand } from '../backfill.ts';
import type { Runtime } from '../runtime.ts';
import { type Compiling, reviewBroken } from './broken.ts';
import { reviewDeadlines } from './deadlines.ts';
import { reviewFailures } from './failures.ts';
import { announce, hasRecipients, type Occasion, viewOfTick } from './notice.ts';
import { Outbox } from './outbox.ts';
import { reviewRecoveries } from './recoveries.ts';
import { reviewReminders } from './reminders.ts';
import { reviewUnreachable } from './unreachable.ts';
import { reviewWarnings } from './warnings.ts';

export function describeMissed({ owner, count, first, last }: MissedTicks, timeZone: string): string {
  const when =
    count === 1
      ? `at ${formatInstant(first, timeZone)}`
      : `from ${formatInstant(first, timeZone)} to ${formatInstant(last, timeZone)}`;
  return `the schedule of ${describeUnit(owner)} missed ${plural(count, 'tick')}, ${when}`;
}

/** Undefined unless the run stands for several overdue ticks. `command` turns words into a whole command. */
export function describeMerge({ id, settings }: Run, command: (words: string) => string): string | undefined {
  if (!settings.merged) return undefined;
  const { ticks, dates } = settings.merged;
  const text = `run ${id} stands for ${ticks} overdue ticks`;
  if (settings.merged.covered) return `${text}, whose time its intervals cover`;
  if (dates.length === 0) return text;
  return `${text}, and passes over ${listed(dates)}; to run those dates: ${command(backfillCommand(settings.merged))}`;
}

/** Finds what needs a person, claims each notice in the store so that it goes out once, and has it sent. */
export class Notices {
  readonly #runtime: Runtime;
  readonly #outbox: Outbox;
  readonly #now: () => number;
  #reviewed: { sequence: number; graph: Graph | undefined } | undefined;

  /** `stopping` ends the waits between a webhook's tries. `start` is what `tick` takes for the time. */
  constructor(runtime: Runtime, stopping: AbortSignal, start?: number) {
    const { clock } = runtime.options;
    const offset = start === undefined ? 0 : start - clock.now();
    this.#runtime = runtime;
    this.#now = () => clock.now() + offset;
    this.#outbox = new Outbox(runtime, this.#now, stopping);
  }

  /** With what a scheduler runs and its time, all that no run brings up is watched too. Does not wait for the notifiers. */
  async review(deployed?: Compiling & { graph: Graph }, now?: number): Promise<void> {
    const { store, setup, options } = this.#runtime;
    const occasion = { setup, now: this.#now() };
    if (await store.read(hasUnannounced)) await store.write((writer) => reviewNews(writer, occasion));
    if (!hasRecipients(setup.target)) return;
    await this.#reviewRecoveries(occasion, deployed?.graph);
    if (deployed && now !== undefined) {
      await reviewBroken(store, occasion, deployed);
      await reviewDeadlines(store, occasion, deployed.graph, now);
      if (setup.target.remind_ms !== undefined)
        await reviewReminders(store, occasion, deployed.graph, options.clock.now());
    }
    this.#outbox.send();
  }

  /** `outage` is what kept a due tick from starting. A `review` then sends what this finds. */
  async reviewWarehouse(outage: Failure | undefined): Promise<void> {
    const { setup } = this.#runtime;
    if (hasRecipients(setup.target))
      await reviewUnreachable(this.#runtime, { setup, now: this.#now() }, outage);
  }

  /** For a scheduler that cannot start, because it has no manifest. */
  async reviewStart(compiling: Compiling): Promise<void> {
    const { store, setup } = this.#runtime;
    await reviewBroken(store, { setup, now: this.#now() }, { ...compiling, isStopped: true });
  }

  /** Resolves when all that is due has been tried. */
  delivered(): Promise<void> {
    return this.#outbox.settled();
  }

  /** It takes a query for each open notice, so an idle scheduler does it only after a change. */
  async #reviewRecoveries(occasion: Occasion, graph: Graph | undefined): Promise<void> {
    const { store } = this.#runtime;
    const sequence = await store.sequence();
    if (this.#reviewed?.sequence === sequence && this.#reviewed.graph === graph) return;
    await reviewRecoveries(store, occasion, graph);
    this.#reviewed = { sequence, graph };
  }
}

/** Considers the runs that have ended, and the ticks that were missed, since anyone last did. */
async function reviewNews(writer: Writer, occasion: Occasion): Promise<void> {
  const { target, timezone } = occasion.setup;
  const runs = await takeUnannouncedRuns(writer);
  const misses = await takeUnannouncedMisses(writer);
  if (!hasRecipients(target)) return;
  for (const missed of misses) {
    const text = describeMissed(missed, timezone);
    await announce(writer, occasion, { event: 'ticks_missed', text }, viewOfTick(missed.first, timezone));
  }
  for (const run of runs) {
    const text = describeMerge(run, (words) => `etlcraft ${words} --target ${target.name}`);
    if (text && !run.settings.merged?.covered && (await claimNotice(writer, `merge ${run.id}`, [])))
      await announce(writer, occasion, { event: 'ticks_merged', text, run: run.id });
    const report = await reportOf(writer, run.id);
    await reviewFailures(writer, occasion, report);
    await reviewWarnings(writer, occasion, report);
  }
}
