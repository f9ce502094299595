// An environment is a private layer over a target's warehouse: its tables stand in `<schema>__<name>`.
import { UsageError } from '../diagnostics/failure.ts';
import { shellWord } from '../diagnostics/words.ts';
import { type Dialect, nameParts, printPart, rulesOf } from '../sql/index.ts';

export interface Environment {
  /** As it stands in the names of schemas and files: only `a-z`, `0-9` and `_`. */
  name: string;
  /** As it was typed. Two spellings of one name are refused, since they would share their tables. */
  spelling: string;
}

/** Any text will do, such as a branch's name, but an empty one must never mean the target itself. */
export function environmentNamed(spelling: string): Environment {
  if (spelling.trim() === '') {
    const help = 'Give one, such as -e alice. If it comes from a variable, check that this is set.';
    throw new UsageError('the name of the environment is empty', help);
  }
  // `-e=$UNSET` arrives as "=", and `-e $UNSET --dry-run` as "--dry-run".
  if (spelling === '=' || spelling.startsWith('--')) {
    const help =
      'Write it after a space, as in -e alice. If it comes from a variable, check that this is set.';
    throw new UsageError(`"${spelling}" is not the name of an environment`, help);
  }
  return { name: spelling.toLowerCase().replace(/[^a-z0-9_]/gu, '_'), spelling };
}

/** A command to suggest, for where the command line is not at hand. An environment has records of its own. */
export function commandIn(environment: Environment | undefined, words: string): string {
  return environment ? `etlcraft ${words} -e ${shellWord(environment.spelling)}` : `etlcraft ${words}`;
}

type Named = Pick<Environment, 'name'>;

/** `mart__alice` for `mart`. Both are as the engine stores them. */
export function schemaInEnvironment(schema: string, { name }: Named): string {
  return `${schema}__${name}`;
}

/** `mart` for `mart__alice`, or undefined if the name is not one of this environment's. */
export function schemaInTarget(schema: string, { name }: Named): string | undefined {
  const suffix = `__${name}`;
  return schema.length > suffix.length && schema.endsWith(suffix)
    ? schema.slice(0, -suffix.length)
    : undefined;
}

/** `mart__alice.orders` for `mart.orders`. Both are printed names, of a table or any other object in a schema. */
export function tableInEnvironment(table: string, environment: Named, dialect: Dialect): string {
  const parts = nameParts(table, dialect);
  return printed(parts.with(-2, schemaInEnvironment(parts.at(-2) ?? '', environment)), dialect);
}

/** `mart.orders` for `mart__alice.orders`, or undefined if the name is not in one of this environment's schemas. */
export function tableInTarget(table: string, environment: Named, dialect: Dialect): string | undefined {
  const parts = nameParts(table, dialect);
  const schema = schemaInTarget(parts.at(-2) ?? '', environment);
  return schema === undefined ? undefined : printed(parts.with(-2, schema), dialect);
}

/** Holds a SQLite store for each environment of a target. It is relative to the project's root. */
export function environmentStoresFolder(target: string): string {
  return `.etlcraft/environments/${target}`;
}

function printed(parts: string[], dialect: Dialect): string {
  return parts.map((part) => printPart(part, rulesOf(dialect))).join('.');
}
