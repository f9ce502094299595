import { EXIT, exitStatusOfRun } from '../../app/exit-status.ts';
import {
  type BackfillRequest,
  backfill as backfillDates,
  previewBackfill,
} from '../../app/running/backfill.ts';
import { type RetryRequest, retry as retryRun } from '../../app/running/retry.ts';
import * as app from '../../app/running/run.ts';
import { type TestRequest, test as testTables } from '../../app/running/test.ts';
import { warnOfChangedUpstreams, warnOfRestOfBackfill } from '../../app/text/interventions.ts';
import { continuedLines } from '../../app/text/lines.ts';
import { testFailureLines } from '../../app/text/reason.ts';
import { runSummary } from '../../app/text/summary.ts';
import type { RunReport } from '../../audit/queries/history/history.ts';
import { type LineLookup, lineLookup } from '../../diagnostics/print.ts';
import { plural } from '../../diagnostics/words.ts';
import { describeTestFailure } from '../../explain/reasons.ts';
import { onlyWarns } from '../../gates/reason.ts';
import type { Setup } from '../../manifest/types.ts';
import type { Tested } from '../../run/execute/data-tests.ts';
import type { Cli } from '../cli.ts';
import { printDryRun } from '../print/dry-run.ts';
import { withProgress } from '../with-progress.ts';

export async function run(cli: Cli, options: app.RunRequest & { dryRun?: boolean }): Promise<number> {
  const result = options.dryRun
    ? await withProgress(cli, app.previewRun, options)
    : await withProgress(cli, app.run, options);
  if (result.run !== null) {
    cli.show(result, () => summaryOf(cli, result.details));
    return exitStatusOfRun(result.details.report);
  }
  const cause = options.at === undefined ? 'nothing is selected' : 'all that this tick fires is paused';
  if (result.details) printDryRun(cli, result);
  else cli.show(result, () => `Nothing to run: ${cause}.`);
  return EXIT.done;
}

export async function retry(cli: Cli, options: RetryRequest, id: string | undefined): Promise<number> {
  const result = await withProgress(cli, retryRun, { ...options, run: id });
  const { exitStatus, wasReopened, restOfBackfill, changedUpstreams } = result.details;
  if (!wasReopened) cli.log.print(`There is nothing to retry in run ${result.run}.`);
  cli.show(result, () => summaryOf(cli, result.details));
  warnOfChangedUpstreams(cli.project, result.run, changedUpstreams, cli.log);
  warnOfRestOfBackfill(cli.project, result.run_date, restOfBackfill, cli.log);
  return exitStatus;
}

export async function backfill(cli: Cli, options: BackfillRequest & { dryRun?: boolean }): Promise<number> {
  if (options.dryRun) {
    const first = await withProgress(cli, previewBackfill, options);
    printDryRun(cli, first);
    cli.log.print(`That is the first of ${plural(first.details.runs, first.details.noun)}.`);
    return EXIT.done;
  }
  const result = await withProgress(cli, backfillDates, options, (event) => {
    if (event.type === 'backfilled' && !cli.isJson) cli.print(summaryOf(cli, event));
  });
  const { exitStatus } = result.details;
  cli.show(result, () =>
    exitStatus === EXIT.done ? `Backfilled ${plural(result.runs.length, result.details.noun)}.` : [],
  );
  return exitStatus;
}

function summaryOf(cli: Cli, { report, setup }: { report: RunReport; setup: Setup }): string[] {
  return runSummary(cli.project, report, setup.timezone, cli.colors);
}

export async function test(cli: Cli, options: TestRequest): Promise<number> {
  const lineAt = lineLookup(cli.project.root);
  const result = await withProgress(cli, testTables, options, (event) => {
    if (event.type === 'tested' && !cli.isJson) cli.print(testLines(cli, event.tested, lineAt));
  });
  cli.show(result, () => describeTotals(result.transforms));
  return result.ok ? EXIT.done : EXIT.failed;
}

function testLines({ colors }: Cli, { id, tests, failures }: Tested, lineAt: LineLookup): string[] {
  if (failures.length === 0) return [`${colors.green('passed')} ${id} (${plural(tests, 'test')})`];
  return failures.flatMap((failure) => {
    const isWarning = onlyWarns(failure);
    const label = isWarning ? colors.yellow('warning') : colors.red('failed');
    return [
      `${label} ${id}: ${continuedLines(describeTestFailure(failure))}`,
      ...testFailureLines(failure, lineAt, colors),
    ];
  });
}

function describeTotals(results: Awaited<ReturnType<typeof testTables>>['transforms']): string {
  if (results.length === 0) return 'No selected transform has `tests` in its YAML.';
  const total = results.reduce((sum, { tests }) => sum + tests, 0);
  const failures = results.flatMap((tested) => tested.failures);
  const warned = failures.filter(onlyWarns).length;
  return `${plural(total, 'test')}: ${total - failures.length} passed, ${failures.length - warned} failed, ${warned} warned.`;
}
