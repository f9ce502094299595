import { attachedDatabase } from '../dialects/attached.ts';
import { stringValue } from '../lex/quotes.ts';
import { parseName } from '../names/identifiers.ts';
import { nameAt, partAt } from '../names/written-name.ts';
import type { ScriptParser } from '../parser.ts';
import { readQuery } from '../query/query.ts';

/** Entries of a search path that hold no table of the project's. */
const NOT_A_PLACE = new Set(['$user', 'pg_catalog', 'pg_temp', 'information_schema', '']);
const SNOWFLAKE_NON_PLACES = ['role', 'warehouse', 'secondary'];

export function readUse(parser: ScriptParser, verb: number, to: number): void {
  const { tokens, rules, namespace } = parser;
  parser.statement.kind = 'session';
  const isApart = tokens.start(verb + 2) > tokens.end(verb + 1) && tokens.tag(verb + 2) !== '.';
  const hasKind = verb + 2 < to && tokens.isName(verb + 1) && (tokens.isName(verb + 2) || isApart);
  if (hasKind && SNOWFLAKE_NON_PLACES.some((word) => tokens.spells(verb + 1, word))) return;
  const parts = parser.nameAt(hasKind ? verb + 2 : verb + 1)?.parts;
  if (parts === undefined) return;
  const omitted = parts.length === 1 && tokens.tag(verb + 1) !== 'schema' ? rules.omittedSchema : undefined;
  parser.namespace = namespace.withPath([omitted ? [...parts, omitted] : place(parser, parts)]);
}

/** Completes a schema's name with its catalog, or a DuckDB catalog's name with its schema. */
function place(parser: ScriptParser, parts: string[]): string[] {
  const { catalog, homeCatalog, attached } = parser.namespace;
  const name = parts[0] ?? '';
  if (parts.length > 1) return parts;
  const schema = attached.get(name) ?? parser.attached.get(name);
  const isCatalog = name === homeCatalog || schema !== undefined || parser.attached.has(name);
  if (isCatalog && parser.rules.catalogsAsSchemas) return [name, schema ?? parser.rules.defaultSchema];
  return catalog === undefined ? parts : [catalog, name];
}

export function readAttach(parser: ScriptParser, verb: number, to: number): void {
  const { tokens, rules, statement } = parser;
  statement.kind = 'setting';
  const string = tokens.find('<string>', verb, to);
  if (string < 0) return;
  const path = stringValue(tokens.text(string), rules);
  const as = tokens.find('as', verb, to);
  const stem = partAt(tokens, string, rules).split(/[/\\]/).at(-1)?.split('.')[0] ?? '';
  const name = as >= 0 ? partAt(tokens, as + 1, rules) : /[:=]/.test(stem) ? '' : stem;
  const type = attachedType(parser, string, to) ?? /^(\w{2,}):/.exec(path)?.[1]?.toLowerCase() ?? 'duckdb';
  const { schema, isFile } = attachedDatabase(type, rules.defaultSchema);
  statement.attaches = { name, schema, ...(isFile && { file: { path, ...tokens.span(string, string) } }) };
  parser.attached.set(name, schema);
}

/** The option TYPE of an ATTACH. */
function attachedType({ tokens, rules }: ScriptParser, from: number, to: number): string | undefined {
  for (let index = from; index + 1 < to; index++) {
    const startsOption = tokens.tag(index - 1) === '(' || tokens.tag(index - 1) === ',';
    if (startsOption && tokens.spells(index, 'type')) return partAt(tokens, index + 1, rules).toLowerCase();
  }
  return undefined;
}

/** SET and RESET. */
export function readSet(parser: ScriptParser, verb: number, to: number): void {
  const { tokens, rules, statement } = parser;
  const scope = tokens.tag(verb + 1);
  const isScoped = scope === 'local' || scope === 'session';
  const setting = isScoped ? verb + 2 : verb + 1;
  const isPath = tokens.tag(setting) === 'schema' || /^"?search_path"?$/i.test(tokens.text(setting));
  const isLocal = isScoped || isPath || scope === 'variable' || scope === 'transaction' || rules.scripting;
  statement.kind = isLocal ? 'session' : 'setting';
  parser.hasSetRole ||= /^(?:role|authorization|session)$/i.test(tokens.text(setting));
  const hasOperator = tokens.tag(setting + 1) === 'to' || tokens.spells(setting + 1, '=');
  const value = hasOperator ? setting + 2 : setting + 1;
  if (tokens.tag(verb) === 'reset') {
    if (isPath || scope === 'all') parser.namespace = parser.initialNamespace;
  } else if (isPath && !rules.scripting) setPath(parser, value, to);
  else if (rules.datasetVariable && tokens.spells(verb + 2, '@dataset_id')) setPath(parser, verb + 4, to);
  else readQuery(parser, setting + 1, to);
}

function setPath(parser: ScriptParser, from: number, to: number): void {
  const { tokens } = parser;
  if (tokens.tag(from) === 'default') {
    parser.namespace = parser.initialNamespace;
    return;
  }
  const path: string[][] = [];
  for (let index = from; index < to; index += 2) {
    const endsItem = index + 1 === to || tokens.tag(index + 1) === ',';
    const name = tokens.tag(index) === '<string>' ? undefined : nameAt(tokens, index, parser.rules);
    if (name && (name.next === to || tokens.tag(name.next) === ',')) {
      path.push(name.parts);
      index = name.next - 1;
    } else if (endsItem && tokens.tag(index) === '<string>') {
      if (!parser.rules.pathInString) path.push([partAt(tokens, index, parser.rules)]);
      else for (const schema of pathInString(parser, index)) path.push(schema);
    } else if (!tokens.spells(index, '$user')) {
      parser.cannotKnow('statements under a computed search path', from, to - 1);
      return;
    }
  }
  usePath(parser, path);
}

function pathInString({ tokens, rules }: ScriptParser, index: number): string[][] {
  const entries = stringValue(tokens.text(index), rules).split(',');
  return entries.map((entry) => parseName(entry, rules) ?? ['']);
}

function usePath(parser: ScriptParser, path: string[][]): void {
  const places = path.filter((parts) => !NOT_A_PLACE.has(parts.at(-1) ?? ''));
  parser.namespace = parser.namespace.withPath(places.map((parts) => place(parser, parts)));
}

/** Follows PostgreSQL's `SELECT set_config('search_path', 'a, b', false)`. */
export function readSetConfig(parser: ScriptParser, select: number, to: number): void {
  const { tokens } = parser;
  const call = tokens.spells(select + 1, 'pg_catalog') ? select + 3 : select + 1;
  if (!tokens.spells(call, 'set_config') || !tokens.spells(call + 2, "'search_path'")) return;
  const isConstant = tokens.tag(call + 4) === '<string>' && tokens.tag(call + 5) === ',';
  if (isConstant) usePath(parser, pathInString(parser, call + 4));
  else parser.cannotKnow('statements under a computed search path', call, to - 1);
}
