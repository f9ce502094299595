import { isDeepStrictEqual } from 'node:util';
import { type Build, buildsForDate, writersForDate } from '../../audit/queries/runs/builds.ts';
import type { Run } from '../../audit/schema/records.ts';
import type { Reader } from '../../audit/store.ts';
import { type Graph, mayAddRows, usesIntervals } from '../../manifest/graph.ts';
import type { Transform } from '../../manifest/types.ts';

/** An attempt that is about to start. */
interface NextAttempt {
  run: Run;
  transform: Transform;
  sqlHash: string;
  /** A person has asked for this very transform, now. */
  isNamed: boolean;
  /** Something that it depends on has just executed. */
  hasNewInput: boolean;
}

/** Of the builds for a date, those that did this run's work. Another tick of the same day has work of its own. */
export function buildsOfSameWork(run: Run, builds: Build[]): Build[] {
  return builds.filter(({ tickAt }) => tickAt === null || run.tick_at === null || tickAt === run.tick_at);
}

/** A renamed file has a new id, so what it has appended for the date stands under one that the project has lost. */
export async function buildsBeforeRename(
  reader: Reader,
  graph: Graph,
  run: Run,
  { renamed_from }: Transform,
) {
  const writers = renamed_from ? await writersForDate(reader, renamed_from.table, run.run_date) : [];
  const builds: Build[] = [];
  for (const id of writers.filter((each) => !graph.find(each)))
    builds.push(...(await buildsForDate(reader, id, run.run_date)));
  return buildsOfSameWork(run, builds);
}

/** Whether another run may have done its work since this one fell due. */
export function mayBeDoneAlready({ run, transform, isNamed, hasNewInput }: NextAttempt): boolean {
  // What another run has done of an interval is not in the next one.
  if (isNamed || transform.intervals) return false;
  // The steps of a backfill share their date, and each has work of its own.
  if (run.settings.backfill?.step && usesIntervals(transform)) return false;
  if (run.reopenings > 0) return mayAddRows(transform) || !hasNewInput;
  // A late tick skips only a transform that appends by `run_date`. Any other might find new rows.
  return run.settings.claimed_at !== undefined && mayAddRows(transform) && transform.uses_run_date === true;
}

/** The success, of another run, that has made this attempt needless. */
export function findSuccessSince({ run, sqlHash }: NextAttempt, builds: Build[]): Build | undefined {
  const isSince = (build: Build) => build.startedAt > (run.tick_at ?? run.started_at) || build.run > run.id;
  const isAlike = (build: Build) =>
    build.sqlHash === sqlHash || isDeepStrictEqual(build.vars, run.settings.vars ?? {});
  return builds.find((build) => build.isSuccess && build.run !== run.id && isSince(build) && isAlike(build));
}
