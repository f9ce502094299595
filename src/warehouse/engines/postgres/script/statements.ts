// What a script's statements mean for the tables that it replaces. Nothing here talks to the server.

import { mayNameColumn, mayRevokeFrom } from '../../../../sql/lex/guesses.ts';
import type { Alteration, Statement } from '../../../../sql/types.ts';
import type { Job } from '../../../types.ts';
import type { Attachment } from '../attachments/attachment.ts';
import type { RestOfScript } from '../rebuild/replacement.ts';

/** What a statement touches, which decides whether it can run while a table is staged. */
type Scope =
  /** Reads or changes rows, so it can be pointed at a staged table. */
  | 'rows'
  /** Defines columns, constraints or indexes: likewise, unless it ties the table to another. */
  | 'structure'
  /** Says who may read a table, or comments on it. No test depends on that, so it can wait for the tests. */
  | 'access'
  /** Needs the tables under their real names. */
  | 'other';

const STRUCTURE: Alteration[] = ['add', 'drop', 'alter', 'rename-column'];
const ACCESS: Alteration[] = ['row-security', 'owner'];

export function scopeOf(job: Job, statement: Statement): Scope {
  const { kind, verb, object, modifiers, mentions } = statement;
  if (isOpaque(job, statement)) return 'other';
  if (kind === 'query' || kind === 'modify') return 'rows';
  if (kind === 'create-table') {
    if (statement.inHierarchy || modifiers?.includes('foreign')) return 'other';
    return statement.queryStart === undefined ? 'structure' : 'rows';
  }
  if (['grant', 'revoke', 'comment'].includes(verb) || object === 'policy') return 'access';
  if (mentions.length === 0) return 'other';
  if (kind === 'alter' && object === 'table' && !modifiers)
    return scopeOfClauses(statement.alterations ?? []);
  const createsIndex = verb === 'create' && object === 'index' && !statement.needsNoTransaction;
  return createsIndex || verb === 'analyze' || verb === 'analyse' ? 'structure' : 'other';
}

function scopeOfClauses(clauses: Alteration[]): Scope {
  const access = clauses.filter((clause) => ACCESS.includes(clause));
  if (access.length > 0) return access.length === clauses.length ? 'access' : 'other';
  return clauses[0] && STRUCTURE.includes(clauses[0]) ? 'structure' : 'other';
}

/** We cannot know which tables it uses, as with a DO block. */
export function isOpaque({ script }: Job, { start, end }: Statement): boolean {
  return script.opaque.some((span) => span.start >= start && span.start < end);
}

export function names({ mentions }: Statement, table: string): boolean {
  return mentions.some((mention) => mention.table === table);
}

/** Whether it may bring a table of this name into being. An ALTER may do so by renaming another. */
export function mayCreate(statement: Statement, table: string): boolean {
  const { kind, target } = statement;
  if (kind === 'create-table' || kind === 'create-view') return target?.table === table;
  return kind === 'alter' && names(statement, table);
}

/** In doubt it does, since a lost grant is the lesser harm. A DO block or ALL TABLES names no table. */
export function mayRevoke({ sql }: Job, statement: Statement, table: string, { grantee }: Attachment) {
  const mayReach = statement.mentions.length === 0 || names(statement, table);
  return mayReach && grantee !== undefined && mayRevokeFrom(sql, statement, grantee);
}

export function changesUser({ setting = '' }: Statement): boolean {
  return ['role', 'authorization', 'session_authorization'].includes(setting);
}

export function restOfScript(job: Job, statements: Statement[]): RestOfScript {
  function namesColumn(statement: Statement, table: string): boolean {
    const mayAlter = isOpaque(job, statement) || (statement.kind === 'alter' && names(statement, table));
    return mayAlter && mayNameColumn(job.sql, statement);
  }
  function changes(statement: Statement, table: string): boolean {
    const { kind, verb, target } = statement;
    if (isOpaque(job, statement)) return verb !== 'create';
    if (namesColumn(statement, table)) return true;
    if (kind === 'alter' && target?.table === table) return scopeOf(job, statement) === 'structure';
    return kind === 'modify' && names(statement, table);
  }
  return {
    changes: (table) => statements.some((statement) => changes(statement, table)),
    namesColumns: (table) => statements.some((statement) => namesColumn(statement, table)),
  };
}
