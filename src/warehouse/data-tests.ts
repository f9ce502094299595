import { redact } from '../diagnostics/redact.ts';
import type { DataTest } from '../manifest/types.ts';
import { quoteColumn, quoteTable, readScript } from '../sql/index.ts';
import type { Dialect } from '../sql/types.ts';
import { Aborted, SqlError } from './errors.ts';
import { type Session, scalar } from './session.ts';
import { COMMON_SPELLING } from './spelling.ts';
import type { TestResult } from './types.ts';

const SAMPLE_SIZE = 5;
const LONGEST_SQL = 60;

/** A test that cannot run blocks whatever its severity, since its error has ended the transaction. */
export function blocksCommit(result: TestResult): boolean {
  return result.error !== undefined || (result.count > 0 && result.test.severity === 'error');
}

/** In a transaction we must `stopAtError`, because after one failed query the engine refuses the rest. */
export async function runTests(session: Session, tests: DataTest[], { stopAtError = false } = {}) {
  const results: TestResult[] = [];
  for (const test of tests) {
    const result = await runTest(session, test);
    results.push(result);
    if (stopAtError && result.error !== undefined) break;
  }
  return results;
}

/** For tests outside a job, which have no outcome to say that they were aborted. */
export async function runTestsAlone(session: Session, tests: DataTest[]): Promise<TestResult[]> {
  try {
    return await runTests(session, tests);
  } catch (cause) {
    if (!(cause instanceof Aborted)) throw cause;
    return tests.map((test) => ({ test, count: 0, error: 'The test was cancelled.' }));
  }
}

async function runTest(session: Session, test: DataTest): Promise<TestResult> {
  try {
    const offenders = `(${offendingRows(test, session.dialect, session.spelling)}) as offenders`;
    const count = Number(await scalar(session, `select count(*) from ${offenders}`));
    if (count === 0) return { test, count };
    const sample = await session.rows(`select * from ${offenders} limit ${SAMPLE_SIZE}`);
    const rows = sample.rows.map((row) => row.map((value) => value && redact(value, session.secrets)));
    return { test, count, sample: { ...sample, rows } };
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    return { test, count: 0, error: cause.message };
  }
}

/** As in dbt, only `not_null` objects to a null. */
export function offendingRows(test: DataTest, dialect: Dialect, spelling = COMMON_SPELLING): string {
  if (test.kind === 'sql') return singleQuery(test.sql, dialect);
  const from = `from ${quoteTable(test.table, dialect)} as tested`;
  const column = (name: string) => `tested.${quoteColumn(name, dialect)}`;
  switch (test.kind) {
    case 'unique': {
      const key = test.columns.map(column);
      const hasKey = key.map((part) => `${part} is not null`).join(' or ');
      return `select ${key.join(', ')}, count(*) as occurrences ${from} where ${hasKey}
        group by ${key.join(', ')} having count(*) > 1`;
    }
    case 'not_null': {
      const anyNull = test.columns.map((name) => `${column(name)} is null`).join(' or ');
      return `select * ${from} where ${anyNull}`;
    }
    case 'accepted_values':
      if (test.values.length === 0) return `select * ${from} where ${column(test.column)} is not null`;
      return `select * ${from} where ${spelling.notAmong(column(test.column), test.values, dialect)}`;
    case 'relationships':
      return `select * ${from} where ${column(test.column)} is not null and not exists (
        select 1 from ${quoteTable(test.to, dialect)} as parent
        where parent.${quoteColumn(test.field, dialect)} = ${column(test.column)})`;
  }
}

/** Leaves out a closing semicolon or comment, which would break the query that wraps it. */
function singleQuery(sql: string, dialect: Dialect): string {
  const script = readScript(sql, { dialect, schema: 'main' });
  if (script.problem) throw new SqlError(script.problem.message);
  const [query, ...others] = script.statements;
  if (query?.kind !== 'query' || others.length > 0) {
    throw new SqlError('A sql test must be one query that returns the offending rows.');
  }
  return sql.slice(query.start, query.end);
}

/** A short name for a test, such as `unique(order_number, item)`. */
export function describeTest(test: DataTest): string {
  // It runs with another transform than the one that states it.
  return test.of === undefined ? describeKind(test) : `${describeKind(test)} of ${test.of}`;
}

export function describeKind(test: DataTest): string {
  switch (test.kind) {
    case 'unique':
    case 'not_null':
      return `${test.kind}(${test.columns.join(', ')})`;
    case 'accepted_values':
      return `accepted_values(${test.column})`;
    case 'relationships':
      return `relationships(${test.column} -> ${test.to}.${test.field})`;
    case 'sql': {
      const sql = test.sql.trim().replace(/\s+/g, ' ');
      return `sql(${sql.length > LONGEST_SQL ? `${sql.slice(0, LONGEST_SQL)}...` : sql})`;
    }
  }
}
