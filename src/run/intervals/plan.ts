// Chooses the interval of one attempt, and what its commit is to record.
import type { LatestBuild } from '../../audit/queries/runs/builds.ts';
import { startOf } from '../../diagnostics/diagnostic.ts';
import type { Reason, Warning } from '../../gates/reason.ts';
import { isRefreshable, type Node, usesIntervals } from '../../manifest/graph.ts';
import type { IntervalSettings } from '../../manifest/types.ts';
import type { Prepared } from '../../prepare/index.ts';
import { backfillInterval, type Interval, nextInterval, wholeSeconds } from '../../schedule/interval.ts';
import type { LastEnd } from '../../warehouse/index.ts';
import { isRelay } from './feeders.ts';
import { type Progress, storesRows } from './progress.ts';
import { examineTables, type Tables } from './tables.ts';

/** What a run says of the time. */
export interface Timing {
  /** Its tick, or its start. */
  end: number;
  now: number;
  /** For a backfill: its day or step. */
  step?: Interval | undefined;
  fullRefresh: boolean;
}

interface IntervalPlan {
  /** Undefined for a transform that only passes on how far its upstreams have come. */
  interval: Interval | undefined;
  /** What is to be on record once it has committed. */
  entry: LastEnd | undefined;
  /** Its count of rows does not say whether its tables have any. */
  look: boolean;
  warnings: Warning[];
}

type Refusal = Extract<Reason, { kind: 'error' }> & { help: string };

interface Subject {
  node: Node;
  firstBuild: Prepared;
  /** As the audit store has it. */
  latest?: LatestBuild | undefined;
}

/** Undefined if intervals are nothing to this transform. Gives a reason if there is no telling where to start. */
export async function planInterval(
  progress: Progress,
  subject: Subject,
  timing: Timing,
): Promise<IntervalPlan | Refusal | undefined> {
  const { node, latest } = subject;
  const { transform } = node;
  if (!usesIntervals(transform)) return timing.step ? undefined : planRelay(progress, node);
  const tables = await examineTables(progress, subject);
  // The record says nothing of a table that has since been built without intervals.
  const isOutdated = latest?.isSuccess === true && !latest.interval;
  const recorded = isOutdated ? undefined : await progress.lastEndOf(node);
  const fullRefresh = timing.fullRefresh && isRefreshable(node.transform);
  const { last, warnings } = startingPoint(recorded, tables, fullRefresh);
  const settings = { ...transform.intervals, grain: grainOf(transform.intervals, tables) };
  const { filled, appended, isUnseen: look } = tables;
  const isUnrecorded = !last && filled !== undefined && transform.intervals !== undefined;
  const timeZone = progress.graph.manifest.timezone;
  const now = wholeSeconds(timing.now);

  if (timing.step) {
    const interval = backfillInterval(timing.step, settings.grain, now, timeZone);
    if (
      appended &&
      !isUnrecorded &&
      interval.end > Math.max(interval.start, last?.end ?? settings.start ?? 0)
    )
      warnings.push({ kind: 'backfill-ahead', table: appended });
    return { interval, entry: isUnrecorded ? undefined : (last ?? NO_INTERVAL_YET), look, warnings };
  }
  if (isUnrecorded) {
    if (settings.start === undefined) return refusal(node, filled);
    warnings.push({ kind: 'interval-adopted', table: filled });
  }
  if (appended && latest?.isSuccess === false) warnings.push({ kind: 'interval-repeated', run: latest.run });

  const lastEnd = last?.end ?? null;
  const wanted = Math.min(wholeSeconds(timing.end), now);
  const limit = await progress.limitOf(node);
  const end = limit ? Math.min(wanted, limit.end ?? 0) : wanted;
  const from = lastEnd ?? settings.start ?? 0;
  if (transform.intervals && limit && end <= from && from < wanted)
    warnings.push({ kind: 'interval-held', upstream: limit.upstream.id, hasRun: limit.end !== null });
  const interval = nextInterval(settings, lastEnd, end, timeZone);
  const entry = {
    end: end > from ? end : lastEnd,
    hadRows: filled !== undefined && !fullRefresh,
    inherited: false,
  };
  return { interval, entry, look, warnings };
}

const NO_INTERVAL_YET: LastEnd = { end: null, hadRows: false, inherited: false };

async function planRelay(progress: Progress, node: Node): Promise<IntervalPlan | undefined> {
  if (!isRelay(progress.graph, node) || !storesRows(node)) return undefined;
  const end = (await progress.limitOf(node))?.end ?? null;
  return { interval: undefined, entry: { end, hadRows: false, inherited: true }, look: false, warnings: [] };
}

/** The record from which it goes on. It begins again if its tables have lost their rows, or are about to. */
function startingPoint(recorded: LastEnd | undefined, tables: Tables, fullRefresh: boolean) {
  const { isGone, isUnseen, isRebuilt, emptied, doubled } = tables;
  const warnings: Warning[] = [];
  if (fullRefresh || isRebuilt) {
    if (!doubled) return { last: NO_INTERVAL_YET, warnings };
    warnings.push({ kind: 'not-refreshed', table: doubled });
  }
  // A table that only the YAML names may be in another system, and so never be found.
  if (isGone && (!isUnseen || recorded?.hadRows)) return { last: NO_INTERVAL_YET, warnings };
  if (!emptied || !recorded?.hadRows) return { last: recorded, warnings };
  warnings.push({ kind: 'interval-restarted', table: emptied });
  return { last: NO_INTERVAL_YET, warnings };
}

/** A column of dates cannot tell the hours of a day apart. */
function grainOf(settings: IntervalSettings | undefined, { hasDates }: Tables) {
  return hasDates && settings?.grain !== 'month' ? 'day' : settings?.grain;
}

function refusal({ transform }: Node, table: string): Refusal {
  return {
    kind: 'error',
    message: `${table} has rows, and no record of the interval at which they end, so the next one has no start`,
    help: 'Set `start` in its YAML to the time from which it is to go on. Or build the table anew, with --full-refresh.',
    place: transform.intervals?.time_column?.place ?? startOf(transform.file),
  };
}
