// PostgreSQL refuses a statement because it is wrong, or because the warehouse has something that the sandbox lacks,
// or is of another version. Only the first is an error. A refusal's type is its SQLSTATE.

import { tokensOf } from '../../../sql/index.ts';
import type { Refusal } from '../../sandbox.ts';

export const UNDEFINED_COLUMN = '42703';
const UNDEFINED_TABLE = '42P01';
const AMBIGUOUS_COLUMN = '42702';
const GROUPING_ERROR = '42803';
const DUPLICATE_COLUMN = '42701';
const INVALID_TEXT = '22P02';

/** Wrong whatever other columns the tables have: a name that is ambiguous, repeated or out of scope. */
const NAME_FAULTS = new Set([UNDEFINED_TABLE, AMBIGUOUS_COLUMN, '42P09', '42712', DUPLICATE_COLUMN]);
/** Wrong, given the tables' columns: lists or types that do not match, and misplaced aggregates or windows. */
const SHAPE_FAULTS = new Set(['42601', '42804', '42P10', '42P19', '42P20', GROUPING_ERROR, INVALID_TEXT]);
/** No such function or operator, type, collation or role, cast, schema, or file of an extension. */
const LACKS = new Set(['42883', '42704', '42846', '3F000', '58P01']);
/** Words that were plain names before PostgreSQL 16 or 17, and clauses of older versions and of forks. */
const VERSIONED_WORD =
  /^(system_user|merge_action|graph_table|oids|distributed|json_(array|object)(agg)?|json_(exists|query|scalar|serialize|table|value))$/;
const UNKNOWN_COLUMN = [/^column "(.+?)" /s, /^column [^"]*\.(.+?) does not exist/s];

export function postgresRefusal(error: string, sql: string): Refusal {
  const { code = 'Unknown', message, position, routine, hint } = JSON.parse(error);
  const isSyntax = routine === 'scanner_yyerror' || routine === 'base_yyparse';
  // It counts characters, from 1.
  const offset = position ? [...sql].slice(0, position - 1).join('').length : undefined;
  return {
    type: isSyntax && code === '42601' ? 'Parser' : code,
    message: hint ? `${message}\n${hint}` : message,
    offset,
  };
}

export function unknownColumn({ type, message }: Refusal): string | undefined {
  if (type !== UNDEFINED_COLUMN) return undefined;
  return UNKNOWN_COLUMN.map((pattern) => pattern.exec(message)?.[1]).find(Boolean);
}

/** The columns that PostgreSQL's hint offers in place of an unknown one. */
export function offeredColumns({ message }: Refusal): string[] {
  const hint = /^Perhaps you meant.*/m.exec(message)?.[0] ?? '';
  return [...hint.matchAll(/"[^"]*\.([^"]+)"/g)].map(([, name = '']) => name);
}

/** Whether an older server may accept what this one cannot parse. `before` is the statement up to the error. */
export function mayBeOlderSyntax({ message }: Refusal, words: Set<string>, before: string): boolean {
  const isPostfixOperator = tokensOf(before, 'postgres').at(-1)?.text === '!';
  return (
    isPostfixOperator ||
    message.startsWith('trailing junk') ||
    [...words].some((word) => VERSIONED_WORD.test(word))
  );
}

/** Why a refusal may not happen in the warehouse, even with the same tables; undefined if it would. */
export function doubtAbout({ type, message }: Refusal): string | undefined {
  const [summary = ''] = message.split('\n');
  if (type === UNDEFINED_TABLE && !summary.includes('FROM-clause'))
    return `it needs what check cannot see: ${summary}`;
  if (LACKS.has(type) || summary.startsWith('extension '))
    return `it needs what check's PostgreSQL lacks: ${summary}`;
  // The warehouse's enum may have been given more values.
  const isEnum = type === INVALID_TEXT && summary.includes(' enum ');
  // A value of a table's row type may have fields that `sources` does not list.
  const isField = type === UNDEFINED_COLUMN && summary.includes(' data type ');
  const isFault = type === UNDEFINED_COLUMN || NAME_FAULTS.has(type) || SHAPE_FAULTS.has(type);
  return isFault && !isEnum && !isField ? undefined : `PostgreSQL cannot tell from empty tables: ${summary}`;
}

export function dependsOnShape({ type }: Refusal): boolean {
  return SHAPE_FAULTS.has(type);
}

/** Grouping by a table's primary key allows its other columns. */
export function dependsOnKeys({ type, message }: Refusal): boolean {
  return type === GROUPING_ERROR && /must appear in the GROUP BY|ungrouped column/.test(message);
}

export function isDuplicate({ type }: Refusal): boolean {
  return ['42P06', '42P07', '42710', '42723'].includes(type);
}

export function helpFor({ type, message }: Refusal): string {
  if (type === 'Parser') return 'Mend the syntax here or just before; PostgreSQL would refuse it.';
  if (type === DUPLICATE_COLUMN) return 'Give each column of the table a name of its own, with AS.';
  return message.split('\n')[1] ?? 'PostgreSQL would refuse this in a run too. Mend the SQL.';
}
