// A target's `setup`: SQL that prepares each session of the warehouse.
import { UsageError } from '../diagnostics/failure.ts';
import {
  type Dialect,
  escapedWithin,
  readScript,
  type Statement,
  secretsIn,
  tokenAt,
  wordsIn,
} from '../sql/index.ts';
import { type Env, envExpressions, isPlain, withEnv } from '../template/index.ts';
import type { Setup } from './types.ts';

export interface SetupStatement {
  /** The whole entry of `setup`, into which the statement's offsets point. */
  entry: string;
  statement: Statement;
  sql: string;
}

/** With the environment's values filled in. */
export interface SetupSql {
  statements: SetupStatement[];
  secrets: ReadonlySet<string>;
}

export const NO_SETUP: SetupSql = { statements: [], secrets: new Set() };

/** Starts the name that stands for an `env` expression while its value is not known. */
export const UNKNOWN_VALUE = '_env__';

/** Fills in the environment's values. Throws `UsageError` if one is missing, or makes SQL that has no place here. */
export function resolveSetup({ dialect, target }: Pick<Setup, 'dialect' | 'target'>, env: Env): SetupSql {
  const secrets = new Set(target.setup?.flatMap(typedSecrets));
  const statements = (target.setup ?? []).flatMap((typed) => {
    const { statements, problem } = readSetup(withValues(typed, dialect, env, secrets), dialect);
    if (problem) throw new UsageError(problem.message, problem.help);
    return statements;
  });
  return { statements, secrets };
}

/** An entry as far as it can be read without the environment. Offsets stay as they are. */
export function withoutValues(entry: string): string {
  let text = entry;
  for (const { start, end } of envExpressions(entry)) {
    text = text.slice(0, start) + UNKNOWN_VALUE.padEnd(end - start, '_') + text.slice(end);
  }
  return text;
}

/** What looks like a password or a key, and was typed in and not taken from the environment. */
export function typedSecrets(entry: string): string[] {
  return secretsIn(withoutValues(entry)).filter((secret) => !secret.includes(UNKNOWN_VALUE));
}

interface Problem {
  message: string;
  help: string;
}

export function readSetup(
  entry: string,
  dialect: Dialect,
): { statements: SetupStatement[]; problem?: Problem } {
  const script = readScript(entry, { dialect, schema: 'main' });
  if (script.problem) {
    const message = `\`setup\` cannot be read: ${script.problem.message}`;
    return { statements: [], problem: { message, help: 'Mend its SQL.' } };
  }
  const statements = script.statements.map((statement) => ({
    entry,
    statement,
    sql: entry.slice(statement.start, statement.end),
  }));
  return { statements, problem: statements.map((each) => problemOf(each, dialect)).find(Boolean) };
}

/** It runs many times, and also for `show` and in an environment, so it may change nothing but its session. */
function problemOf({ entry, statement }: SetupStatement, dialect: Dialect): Problem | undefined {
  const { kind, verb, setting = '', object, temporary, mentions, attaches } = statement;
  if (verb.startsWith(UNKNOWN_VALUE)) return undefined;
  const words = [...wordsIn(entry, statement, dialect)];
  if (verb === 'use' || ['search_path', 'schema'].includes(setting)) {
    return {
      message: '`setup` cannot change where names resolve',
      help: "Set the target's `schema`, and write other tables with their schema or database.",
    };
  }
  if (verb === 'set' && (words[1] === 'local' || setting === 'transaction')) {
    return { message: 'this setting would end before any transform begins', help: 'Write a plain SET.' };
  }
  if (setting === 'lock_configuration') {
    const message = '`setup` cannot lock the configuration, which each new session has to change';
    return { message, help: 'Remove this statement.' };
  }
  if (attaches?.name.includes(UNKNOWN_VALUE) || attaches?.name === '') {
    const message = 'the name of this database is not known while compiling';
    return { message, help: "Give it one that does not change: ATTACH '...' AS name." };
  }
  const isSetting = ['session', 'setting'].includes(kind) || ['install', 'call'].includes(verb);
  const isTemporaryMacro = temporary && (object === 'macro' || object === 'function');
  if (mentions.length === 0 && (isSetting || isTemporaryMacro || kind === 'query')) return undefined;
  return {
    message: `\`setup\` prepares each session, so this ${verb.toUpperCase()} does not belong in it`,
    help: 'It takes SET, ATTACH, INSTALL, LOAD, CREATE SECRET, CREATE TEMP MACRO and calls. Move what reads or changes a table into a transform.',
  };
}

/** A value between quotes stays text, whatever it holds. Elsewhere the rules of a template apply. */
function withValues(entry: string, dialect: Dialect, env: Env, secrets: Set<string>): string {
  const outline = withoutValues(entry);
  let text = outline;
  for (const { start, end } of envExpressions(entry).reverse()) {
    const token = tokenAt(outline, start, dialect);
    // It stands in a comment.
    if (token === undefined) continue;
    const expression = entry.slice(start, end);
    const value = withEnv(expression, env, secrets);
    const isRaw = expression.startsWith('{{{');
    // Whole statements are not secret in all their words.
    if (isRaw && token === outline.trim()) {
      secrets.delete(value);
      for (const secret of typedSecrets(value)) secrets.add(secret);
    }
    text = text.slice(0, start) + (isRaw ? value : escaped(value, token, expression)) + text.slice(end);
  }
  return text;
}

function escaped(value: string, token: string, expression: string): string {
  const quoted = escapedWithin(token, value);
  if (quoted !== undefined) return quoted;
  if (isPlain(value)) return value;
  throw new UsageError(
    `in \`setup\`, ${expression} is not a number or a plain name, so it cannot go into SQL as it is`,
    `Put it between quotes, as in '${expression}', or write {${expression}} for raw SQL.`,
  );
}
