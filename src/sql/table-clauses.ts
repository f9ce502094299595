// What a CREATE TABLE of Trino's says between the table's name and its query.
import { rulesOf } from './dialects/index.ts';
import { quotedValue } from './lex/quotes.ts';
import { tokensIn } from './lex/tokenizer.ts';
import type { Tokens } from './lex/tokens.ts';
import { quoteLiteral } from './names/identifiers.ts';
import type { Dialect, Span } from './types.ts';

/** By name in lower case. The values are SQL. */
export type Properties = Record<string, string>;

/** The properties that say where a table's files are, which no two tables may share. */
export const LOCATIONS = ['location', 'external_location', 'data_location', 'storage_schema'];

/** YAML takes the quotes off `'ORC'`, so text is SQL only if it still looks like it. */
const LOOKS_LIKE_SQL = /^(?:'|array\s*\[|map\s*\(|(?:\d+(?:\.\d+)?|true|false)$)/i;

interface TableClauses {
  /** Its columns may say more than their names and types, which a copy of the table would lose. */
  constrainsColumns: boolean;
  /** As a literal. */
  comment?: string;
  properties: Properties;
  /** Of `WITH (...)`. */
  propertiesSpan?: Span;
}

/** `span` starts after the table's name. */
export function tableClauses(sql: string, span: Span, dialect: Dialect): TableClauses {
  const tokens = tokensIn(sql, span, rulesOf(dialect));
  const clauses: TableClauses = { constrainsColumns: false, properties: {} };
  let index = 0;
  if (tokens.tag(index) === '(') {
    for (index = 1; index < tokens.next(0); index++)
      clauses.constrainsColumns ||= ['not', 'comment', 'like', 'with'].some((word) =>
        isOption(tokens, index, word),
      );
  }
  if (tokens.spells(index, 'comment')) {
    clauses.comment = tokens.text(index + 1);
    index += 2;
  }
  if (tokens.spells(index, 'with') && tokens.tag(index + 1) === '(') {
    clauses.properties = propertiesIn(tokens, index + 1);
    clauses.propertiesSpan = tokens.span(index, tokens.closer(index + 1));
  }
  return clauses;
}

/** A column may be called `comment`, and its type may be `with time zone`. */
function isOption(tokens: Tokens, index: number, word: string): boolean {
  if (!tokens.spells(index, word)) return false;
  if (word === 'comment') return tokens.tag(index + 1) === '<string>';
  return word !== 'with' || tokens.tag(index + 1) === '(';
}

function propertiesIn(tokens: Tokens, open: number): Properties {
  const properties: Properties = {};
  const close = tokens.closer(open);
  for (let name = open + 1; name < close; ) {
    const comma = tokens.find(',', name, close);
    const end = comma < 0 ? close : comma;
    const key = tokens.tag(name) === '<quoted>' ? quotedValue(tokens.text(name)) : tokens.text(name);
    properties[key.toLowerCase()] = tokens.sql.slice(tokens.start(name + 2), tokens.end(end - 1));
    name = end + 1;
  }
  return properties;
}

export function withoutLocations(properties: Properties): Properties {
  return Object.fromEntries(Object.entries(properties).filter(([name]) => !LOCATIONS.includes(name)));
}

export function assignments(properties: Properties): string {
  return Object.entries(properties)
    .map(([name, value]) => `${name} = ${value}`)
    .join(', ');
}

/** Empty if there are none. */
export function withClause(properties: Properties): string {
  return Object.keys(properties).length === 0 ? '' : `with (${assignments(properties)})`;
}

export function propertyValue(text: string): string {
  return LOOKS_LIKE_SQL.test(text) ? text : quoteLiteral(text, 'trino');
}

/** The engine prints a value in a spelling of its own, and fills in the default order of a sort. */
export function comparableProperty(value = ''): string {
  return value.replace(/ asc nulls first|\s/gi, '').toLowerCase();
}
