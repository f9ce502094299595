import { type Token, tokensOf } from './lex/words.ts';
import type { Dialect } from './types.ts';

type Row = Record<string, unknown>;

const TYPED_LITERALS = ['date', 'time', 'timestamp', 'timestamptz'];
const WORDS = new Map<string | undefined, unknown>([
  ['null', null],
  ['true', true],
  ['false', false],
]);

/** The rows of `select 1 as id, 'a' as name union all select ...`. Undefined for SQL that is more than literals. */
export function literalRows(sql: string, dialect: Dialect): Row[] | undefined {
  const selects = split(tokensOf(sql, dialect), 'union');
  const rows: Row[] = [];
  let names: (string | undefined)[] | undefined;
  for (const [index, select] of selects.entries()) {
    const start = index === 0 ? ['select'] : ['all', 'select'];
    if (!start.every((word, at) => select[at]?.word === word)) return undefined;
    const items = split(select.slice(start.length), ',').map((item) => split(item, 'as'));
    names ??= items.map(([, alias]) => (alias?.length === 1 ? alias[0]?.text : undefined));
    const values = items.map(([value = [], alias = []]) => (alias.length > 1 ? undefined : literalOf(value)));
    if (values.length !== names.length || [...names, ...values].includes(undefined)) return undefined;
    rows.push(Object.fromEntries(names.map((name, at) => [name, values[at]])));
  }
  return rows.length > 0 ? rows : undefined;
}

/** At each separator that is outside brackets. */
function split(tokens: Token[], separator: string): Token[][] {
  const parts: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token.text === '(') depth++;
    if (token.text === ')') depth--;
    if (depth === 0 && token.text.toLowerCase() === separator) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}

/** A cast is dropped, since a unit test casts each value to its column's type. */
function literalOf(tokens: Token[]): unknown {
  const [first, second] = tokens;
  if (first?.word === 'cast' && second?.text === '(' && tokens.at(-1)?.text === ')') {
    const [value = [], type = []] = split(tokens.slice(2, -1), 'as');
    return isType(type) ? literalOf(value) : undefined;
  }
  const [value = [], ...types] = split(tokens, ':').filter((part) => part.length > 0);
  if (!types.every(isType)) return undefined;
  const bare = value.length === 2 && TYPED_LITERALS.includes(first?.word ?? '') ? value.slice(1) : value;
  const text = bare.map((token) => token.text).join('');
  // As text, a number keeps all its digits.
  if (/^-?\d+(\.\d+)?$/.test(text)) return String(Number(text)) === text ? Number(text) : text;
  if (bare.length !== 1) return undefined;
  return /^'[^\\]*'$/.test(text) ? text.slice(1, -1).replaceAll("''", "'") : WORDS.get(text.toLowerCase());
}

function isType(tokens: Token[]): boolean {
  return /^\w+( (precision|varying|with(out)? time zone))?( \( [\d ,]+\))?$/i.test(
    tokens.map(({ text }) => text).join(' '),
  );
}
