// What SQL may do, judged from all of its text. A DO block or a function may run any string
// as SQL, so strings count here, and a doubt is a yes.

import type { Statement } from '../types.ts';
import { normalizeSql } from './words.ts';

/** The clauses of ALTER TABLE that give a column its name. */
const NAMES_COLUMN = /\b(?:rename (?!to |constraint )|add (?!(?:constraint|primary|unique|check|foreign)\b))/;
const CHANGES_ROWS = /(?<![a-z])(delete|update|insert|merge|truncate|alter|drop|revoke|policy|mask)/i;

function textBeforeQuery(sql: string, { start, end, queryStart }: Statement): string {
  return normalizeSql(sql.slice(start, queryStart ?? end), 'postgres').toLowerCase();
}

export function mayNameColumn(sql: string, statement: Statement): boolean {
  return NAMES_COLUMN.test(textBeforeQuery(sql, statement));
}

export function mayRevokeFrom(sql: string, statement: Statement, grantee: string): boolean {
  const text = textBeforeQuery(sql, statement);
  return /\brevoke\b/.test(text) && text.includes(grantee.toLowerCase());
}

/** Every word that may be a name, in lower case and without quotes. */
export function possibleNames(sql: string): string[] {
  const text = sql.toLowerCase().replaceAll('"', '');
  return [...new Set(text.split(/[^\p{L}\p{N}_$]+/u))];
}

/** Spares reading the many scripts that cannot define a view or a routine. */
export const mayDefine = (sql: string) => /view|macro|function/i.test(sql);

export const mayAlterRows = (sql: string) => CHANGES_ROWS.test(sql);

/** Of an expression as PostgreSQL prints it. */
export const mayCastTextToTable = (expression: string) => expression.includes('::text)::regclass');

export const mayEndInComment = (sql: string) => sql.includes('--');

export const isBlankOrOpensComment = (sql: string) => /^\s*(--|\/\*|$)/.test(sql);
