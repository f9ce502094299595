import type { Ending } from '../audit/end-run.ts';
import type { Reason, TestFailure } from '../audit/reason.ts';
import { namingOf } from '../manifest/graph.ts';
import type { Transform } from '../manifest/types.ts';
import { readScript } from '../sql/index.ts';
import { type Rendered, redact, TemplateError } from '../template/index.ts';
import {
  type Connection,
  describeTest,
  type Job,
  type Outcome,
  type TestResult,
} from '../warehouse/index.ts';
import type { ActiveRun } from './active-run.ts';

export interface Prepared {
  job: Omit<Job, 'marker'>;
  rendered: Rendered;
}

/** Renders a transform for this run. Gives a reason if its SQL cannot be made. */
export async function prepareJob(
  run: ActiveRun,
  transform: Transform,
  connection: Connection,
): Promise<Prepared | Reason> {
  const { templates, record, runtime } = run;
  const { materialize, writes } = transform;
  const occasion = { runDate: record.run_date, isIncremental: false };
  try {
    let rendered = templates.transform(transform, occasion);
    const mayIncrement = materialize ? materialize === 'incremental' : rendered.names.has('is_incremental');
    if (
      mayIncrement &&
      !record.settings.full_refresh &&
      (await areTables(connection, materialize ? writes.slice(0, 1) : writes))
    ) {
      occasion.isIncremental = true;
      rendered = templates.transform(transform, occasion);
    }
    const script = readScript(rendered.text, namingOf(runtime.setup));
    if (script.problem) {
      const { message, help, start } = script.problem;
      return { kind: 'error', message, help, place: rendered.placeAt(start) };
    }
    const output = materialize && {
      table: writes[0] as string,
      materialize,
      increment: occasion.isIncremental,
      uniqueKey: transform.unique_key,
      partitionBy: transform.partition_by,
    };
    const tests = templates.tests(transform, occasion, rendered.secrets);
    return {
      rendered,
      job: {
        sql: rendered.text,
        script,
        output,
        writes,
        tests,
        transaction: transform.transaction !== false,
      },
    };
  } catch (cause) {
    if (!(cause instanceof TemplateError)) throw cause;
    return { kind: 'error', message: cause.message, help: cause.help, place: cause.place };
  }
}

async function areTables(connection: Connection, tables: string[]): Promise<boolean> {
  for (const table of tables) {
    if ((await connection.kindOf(table)) !== 'table') return false;
  }
  return tables.length > 0;
}

/** `whenAborted` is how it ends if it was stopped from outside. */
export function endingOf(
  outcome: Exclude<Outcome, { status: 'lost' }>,
  rendered: Rendered,
  whenAborted: Ending,
): Ending {
  if (outcome.status === 'committed') {
    const failures = testFailures(outcome.tests, rendered.secrets);
    return {
      status: 'success',
      rows: outcome.rows,
      reason: failures.length > 0 ? { kind: 'tests', failures } : undefined,
    };
  }
  const partial = outcome.partial ? { partial: true } : {};
  if (outcome.status === 'aborted') {
    return { ...whenAborted, reason: whenAborted.reason && { ...whenAborted.reason, ...partial } };
  }
  if (outcome.status === 'tests-failed') {
    return {
      status: 'failed',
      reason: { kind: 'tests', failures: testFailures(outcome.tests, rendered.secrets), ...partial },
    };
  }
  const { message, help, offset = 0 } = outcome.error;
  const place = rendered.placeAt(offset);
  const safe = (text: string) => redact(text, rendered.secrets);
  return {
    status: 'failed',
    reason: { kind: 'error', message: safe(message), help: help && safe(help), place, ...partial },
  };
}

export function testFailures(results: TestResult[], secrets: Set<string>): TestFailure[] {
  const safe = (text: string) => redact(text, secrets);
  return results
    .filter(({ count, error }) => count > 0 || error !== undefined)
    .map(({ test, count, sample, error }) => ({
      // Before a long one is cut short, perhaps in the middle of a secret.
      test: safe(describeTest(test.kind === 'sql' ? { ...test, sql: safe(test.sql) } : test)),
      severity: test.severity,
      count,
      place: test.place,
      sample: sample && {
        columns: sample.columns.map(safe),
        rows: sample.rows.map((row) => row.map((cell) => cell && safe(cell))),
      },
      error: error && safe(error),
    }));
}
