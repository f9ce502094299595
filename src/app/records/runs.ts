import { findRun, reportOf } from '../../audit/queries/history/history.ts';
import {
  contentsOf,
  filteredRuns,
  type RunContents,
  type RunFilter,
} from '../../audit/queries/history/run-list.ts';
import { attemptsOf } from '../../audit/queries/runs/attempts.ts';
import { liveRuns } from '../../audit/queries/runs/owners.ts';
import { recentInterventions } from '../../audit/queries/scheduling/interventions.ts';
import { missedTicks } from '../../audit/queries/scheduling/ticks.ts';
import { type Run, workedOf } from '../../audit/schema/records.ts';
import type { Reader } from '../../audit/store.ts';
import { timeExecuting } from '../../gates/worked.ts';
import { recordOf } from './run-record.ts';

export interface RunOverview extends RunContents {
  run: Run;
  /** It is recorded as live, but its process is gone. */
  abandoned: boolean;
  worked: number | null;
}

/** Newest first, for `history` and the page. */
export async function listRuns(reader: Reader, now: number, limit: number, filter: RunFilter = {}) {
  return overviewsOf(reader, await filteredRuns(reader, filter, limit), now);
}

/** The same, and whether the filter has further runs on either side. */
export async function pageOfRuns(reader: Reader, now: number, length: number, filter: RunFilter) {
  const { before, after, ...wanted } = filter;
  const hasAny = async (side: RunFilter) =>
    (await filteredRuns(reader, { ...wanted, ...side }, 1)).length > 0;
  const found = await filteredRuns(reader, filter, length + 1);
  const hasMore = found.length > length;
  if (after !== undefined) {
    const runs = await overviewsOf(reader, found.slice(-length), now);
    return { runs, hasNewer: hasMore, hasOlder: await hasAny({ before: after + 1 }) };
  }
  const runs = await overviewsOf(reader, found.slice(0, length), now);
  return { runs, hasNewer: before !== undefined && (await hasAny({ after: before - 1 })), hasOlder: hasMore };
}

/** Who stepped in, and which ticks were missed, in the time that the latest runs span. Each has `limit` at most. */
export async function eventsDuring(reader: Reader, latest: RunOverview[], limit: number) {
  const since = latest.length < limit ? 0 : (latest.at(-1)?.run.started_at ?? 0);
  return {
    interventions: (await recentInterventions(reader, limit)).filter(({ acted_at }) => acted_at >= since),
    missed: (await missedTicks(reader, limit)).filter(({ last }) => last >= since),
  };
}

/** Undefined if there is no such run. */
export async function findRunRecord(reader: Reader, now: number, id: number) {
  const run = await findRun(reader, id);
  const [overview] = run ? await overviewsOf(reader, [run], now) : [];
  return overview && { overview, record: await recordOf(reader, await reportOf(reader, id)) };
}

async function overviewsOf(reader: Reader, runs: Run[], now: number): Promise<RunOverview[]> {
  const contents = await contentsOf(
    reader,
    runs.map(({ id }) => id),
  );
  const live = runs.some((run) => run.finished_at === null) ? await liveRuns(reader) : [];
  const overviews: RunOverview[] = [];
  for (const run of runs) {
    const { groups = [], counts = {} } = contents.get(run.id) ?? {};
    const abandoned = live.some((other) => other.id === run.id && other.abandoned);
    overviews.push({ run, groups, counts, abandoned, worked: await workedSoFar(reader, run, now) });
  }
  return overviews;
}

async function workedSoFar(reader: Reader, run: Run, now: number): Promise<number | null> {
  if (run.finished_at !== null) return workedOf(run);
  return run.reopenings > 0 ? timeExecuting(await attemptsOf(reader, run.id), now) : now - run.started_at;
}
