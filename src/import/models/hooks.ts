// A model's hooks, as statements around its query.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readScript, rowQueries, rulesOf, type Script, tokensOf } from '../../sql/index.ts';
import { isBlankOrOpensComment, mayAlterRows } from '../../sql/lex/guesses.ts';
import type { DbtProject } from '../dbt/project.ts';
import { readText } from '../dbt/read-manifest.ts';
import type { DbtHook, DbtNode } from '../dbt/types.ts';
import { type Draft, type DraftTransform, report } from '../draft.ts';
import { HABITS } from '../metadata/habits.ts';
import { commentOf } from '../sql/handlebars.ts';
import { translateText } from '../sql/index.ts';
import { piecesOf } from '../sql/jinja.ts';
import { hasEnvInSettings, macrosNamed, reachOf } from '../sql/reach.ts';
import { HELD_BACK, setSqlAside } from './placeholder.ts';

type Outcome = { sql: string } | { problem: string; help: string; written?: string };

interface LackingHook {
  message: string;
  help: string;
  jinja: string;
}

export function addHooks(dbt: DbtProject, draft: Draft, transform: DraftTransform): void {
  const { node, sql = '' } = transform;
  const { config } = node;
  // dbt runs no hook of a model that it does not build.
  if (config.materialized === 'ephemeral') return;
  const lacking: LackingHook[] = [];
  const convert = (kind: string, hooks: DbtHook[] = []) =>
    hooks.flatMap((hook) => {
      const outcome = convertHook(dbt, draft, node, hook);
      if ('sql' in outcome) {
        transform.hasStatements ||= outcome.sql !== '';
        return outcome.sql === '' ? [] : terminated(dbt, outcome.sql);
      }
      const { problem, help, written } = outcome;
      lacking.push({ message: `It lacks a ${kind}, which ${problem}.`, help, jinja: hook.sql });
      return commentOf(
        `TODO: dbt ran a ${kind} here, which ${problem}.${written ? `\n${written.trim()}` : ''}`,
      );
    });
  const header = config.sql_header ? [{ sql: config.sql_header }] : [];
  const before = [...convert('pre-hook', config['pre-hook']), ...convert('sql_header', header)];
  const after = convert('post-hook', config['post-hook']);
  transform.sql = [...before, after.length > 0 ? terminated(dbt, sql) : sql, ...after].join('\n\n');
  if (lacking.length > 0) pauseOrHoldBack(dbt, draft, transform, lacking);
}

function pauseOrHoldBack(
  dbt: DbtProject,
  draft: Draft,
  transform: DraftTransform,
  lacking: LackingHook[],
): void {
  // Without a hook that deletes or hides rows, a run would publish them.
  const isHeld = HABITS[dbt.dialect].hasEngine && lacking.some(({ jinja }) => mayChangeRows(dbt, jinja));
  if (isHeld) setSqlAside(dbt, draft, transform);
  else transform.yaml.paused = true;
  const state = isHeld ? HELD_BACK : 'It is paused, but a manual run builds it without the hook';
  const release = isHeld
    ? 'Then rename that file to .sql, and see the end of its YAML.'
    : 'Then remove `paused`.';
  for (const { message, help } of lacking) {
    report(draft, transform.node, {
      kind: 'needs_person',
      message: `${message} ${state}.`,
      help: `${help} ${release}`,
    });
  }
}

/** Jinja cannot be read as SQL, so this goes by the words in the hook and in the macros that it calls. */
function mayChangeRows(dbt: DbtProject, jinja: string): boolean {
  const texts = new Set([jinja]);
  for (const text of texts) {
    if (mayAlterRows(text)) return true;
    for (const [name] of text.matchAll(/\w+(?=\s*\()/g)) {
      for (const macro of macrosNamed(dbt, name)) texts.add(macro.macro_sql);
    }
  }
  return false;
}

function convertHook(dbt: DbtProject, draft: Draft, node: DbtNode, hook: DbtHook): Outcome {
  if (mayHoldEnv(dbt, node, hook.sql)) {
    return { problem: 'may hold a value of env_var', help: 'Add it to the file, with {{ env "NAME" }}.' };
  }
  const written = hook.sql;
  const sql = translateHook(dbt, draft, node, written);
  if (sql === undefined) {
    const help = 'dbt does not compile hooks. Write its SQL where the file says TODO.';
    return { problem: 'uses Jinja that only dbt can expand', help, written };
  }
  const script = outline(dbt, sql);
  if (script.statements.some((statement) => needsNoTransaction(dbt, statement))) {
    const help = 'Put it in a transform of its own, with `transaction: false` and `depends_on`.';
    return { problem: 'cannot run inside a transaction', help, written };
  }
  if (rowQueries(script).length > 0) {
    const help = 'If it is a check, make it a `sql` test. Otherwise put it in a transform of its own.';
    return { problem: 'is a second query', help, written };
  }
  return { sql };
}

/** dbt renders `config()` while it parses, so a hook that is not in the files word for word was computed. */
function mayHoldEnv(dbt: DbtProject, node: DbtNode, sql: string): boolean {
  if (!hasEnvInSettings(dbt, node) && !reachOf(dbt, node).has('env')) return false;
  const letters = (text: string) => text.replace(/\\[nrt]|[\\\s]/g, '');
  const settings = [dbt.settings, dbt.packageSettings.get(node.package_name)];
  const files = [node.raw_code, JSON.stringify(settings), propertiesOf(dbt, node)];
  return !files.some((text) => letters(text).includes(letters(sql)));
}

/** The text of the YAML file that describes a node. */
function propertiesOf({ packages }: DbtProject, { patch_path }: DbtNode): string {
  const [name = '', path = ''] = patch_path?.split('://') ?? [];
  const folder = packages.get(name);
  return folder && existsSync(join(folder, path)) ? readText(join(folder, path)) : '';
}

export function translateHook(
  dbt: DbtProject,
  draft: Draft,
  node: DbtNode,
  jinja: string,
): string | undefined {
  const inlined = withMacroInlined(dbt, jinja);
  return translateText(dbt, draft, node, jinja) ?? (inlined && translateText(dbt, draft, node, inlined));
}

/** Most hooks are one call of a macro that only puts its arguments into SQL. This gives that SQL. */
function withMacroInlined(dbt: DbtProject, jinja: string): string | undefined {
  const [, name = '', list = ''] = /^\s*\{\{-?\s*(?:\w+\.)?(\w+)\((.*)\)\s*-?\}\}\s*$/s.exec(jinja) ?? [];
  const [macro, other] = macrosNamed(dbt, name);
  const definition = /^\s*\{%-?\s*macro\s+\w+\s*\((.*?)\)\s*-?%\}(.*)\{%-?\s*endmacro\s*-?%\}\s*$/s;
  const [, signature = '', body] = definition.exec(macro?.macro_sql ?? '') ?? [];
  const [parameters, given] = [signature, list].map(argumentsOf);
  if (other || body === undefined || !parameters || !given) return undefined;
  const values = new Map(parameters.map(([key, value]) => (key ? [key, value] : [value, undefined])));
  const names = [...values.keys()];
  for (const [index, [key, value]] of given.entries()) values.set(key ?? names[index] ?? '', value);
  const inlined = body.replace(/\{\{\s*(\w+)(\.\w+)?\s*\}\}/g, (tag, parameter, field = '') => {
    const value = values.get(parameter);
    if (value === undefined) return tag;
    return /^['"\d]/.test(value) && !field ? value.replace(/^['"]|['"]$/g, '') : `{{ ${value}${field} }}`;
  });
  // An argument that is text is not rendered again.
  return piecesOf(inlined).length > piecesOf(body).length ? undefined : inlined;
}

/** As pairs of an optional name and a simple expression. */
function argumentsOf(list: string): [string | undefined, string][] | undefined {
  const argument = /\s*(?:(\w+)\s*=\s*)?('[^'\\]*'|"[^"\\]*"|[\w.]+(?:\([^()]*\))?)\s*(?:,|$)/gy;
  const found = [...list.matchAll(argument)];
  const isWhole = found.map(([text]) => text).join('').length >= list.trimEnd().length;
  return isWhole ? found.map(([, key, value = '']) => [key, value]) : undefined;
}

/** The statements of a template, with a word in place of each value. */
export function outline({ dialect }: DbtProject, template: string): Script {
  const sql = template.replace(/\{\{([#/!]|else).*?\}\}/gs, '').replace(/\{\{+.*?\}\}+/g, 'x');
  return readScript(sql, { dialect, schema: 'x' });
}

export function needsNoTransaction(
  { dialect }: DbtProject,
  { kind, verb }: Script['statements'][number],
): boolean {
  return kind === 'transaction' || (rulesOf(dialect).outsideTransactions ?? []).includes(verb);
}

/** With a semicolon after its last token, or on a line of its own if that token may be in a branch. */
export function terminated({ dialect }: DbtProject, sql: string): string {
  // Quotes within a tag are not those of SQL.
  const masked = sql.replace(/(?<!\\)\{\{.*?\}\}+/gs, (tag) => 'x'.repeat(tag.length));
  const last = tokensOf(masked, dialect).at(-1);
  if (!last || last.text === ';') return sql;
  const isPlain = !/\{\{[!/]/.test(sql.slice(last.start)) && isBlankOrOpensComment(sql.slice(last.end));
  return isPlain ? `${sql.slice(0, last.end)};${sql.slice(last.end)}` : `${sql}\n;`;
}
