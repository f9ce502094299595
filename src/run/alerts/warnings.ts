// The notice of tests with `severity: warn` that found rows.
import type { RunReport } from '../../audit/queries/history/history.ts';
import { latestResult } from '../../audit/queries/history/results.ts';
import { claimNotice, type Problem } from '../../audit/queries/scheduling/notices.ts';
import type { UnitRun } from '../../audit/schema/records.ts';
import type { Reader, Writer } from '../../audit/store.ts';
import { formatPlace } from '../../diagnostics/diagnostic.ts';
import { plural } from '../../diagnostics/words.ts';
import { describeTestFailure } from '../../explain/reasons.ts';
import type { TestFailure } from '../../gates/reason.ts';
import { describeRun, runName } from './failures.ts';
import { announce, type Notice, type Occasion } from './notice.ts';
import { asTold, type Raised, raise, subjectOf } from './problems.ts';

const MOST_DESCRIBED = 10;
/** A subject is a key in the store. */
const LONGEST_TEST_NAME = 300;
/** Successes for which no test ran, or whose tests' results were lost. */
const UNTESTED = new Set(['done-since', 'recovered', 'marked']);

interface WarnedTest {
  transform: string;
  subject: string;
  failure: TestFailure;
}

function warnedTestsOf({ name, status, reason }: UnitRun): WarnedTest[] {
  if (status !== 'success' || reason?.kind !== 'tests') return [];
  return reason.failures.map((failure) => ({
    transform: name,
    subject: `${failure.test.slice(0, LONGEST_TEST_NAME)} of ${name}`,
    failure,
  }));
}

export async function reviewWarnings(writer: Writer, occasion: Occasion, report: RunReport): Promise<void> {
  const { run } = report;
  // A backfill would warn once for each of its dates.
  if (run.kind === 'backfill') return;
  const { target, timezone } = occasion.setup;
  const told: (WarnedTest & Raised)[] = [];
  for (const unit of report.transforms) {
    const tests = warnedTestsOf(unit);
    if (tests.length === 0 || !(await claimNotice(writer, `tests ${runName(run)} ${unit.name}`, [])))
      continue;
    for (const test of tests) {
      const sighting = { subject: test.subject, transforms: [unit.name], at: unit.finishedAt };
      const raised = await raise(writer, occasion, { event: 'warned', ...sighting });
      if (target.remind_ms === undefined) told.push({ ...test, ...raised, is: 'new' });
      else if (raised.is !== 'known') told.push({ ...test, ...raised });
    }
  }
  if (told.length === 0) return;
  const notice = warnedNotice(told, ` in ${describeRun(run, timezone)}`);
  await announce(writer, occasion, asTold({ ...notice, run: run.id }, told, occasion));
}

/** The rows that a test found stay out of it, since a chat has other readers than the warehouse. */
export function warnedNotice(warned: WarnedTest[], when = ''): Notice {
  const details = warned
    .slice(0, MOST_DESCRIBED)
    .map(
      ({ transform, failure }) =>
        `${transform}: ${describeTestFailure(failure)} (${formatPlace(failure.place)})`,
    );
  return {
    event: 'warned',
    text: [`${plural(warned.length, 'test')} warned${when}.`, ...details].join('\n'),
    transforms: [...new Set(warned.map(({ transform }) => transform))],
    tests: warned.map(({ transform, failure: { test, count, place } }) => ({
      transform,
      test,
      count,
      ...place,
    })),
  };
}

/** What the test of a `warned` problem found in its transform's latest success. */
export async function latestFinding(
  reader: Reader,
  problem: Problem,
): Promise<WarnedTest | 'passed' | 'unknown'> {
  const latest = await latestResult(reader, problem.transforms[0] ?? '', 'success');
  if (!latest || UNTESTED.has(latest.reason?.kind ?? '')) return 'unknown';
  return warnedTestsOf(latest).find(({ subject }) => subject === subjectOf(problem)) ?? 'passed';
}
