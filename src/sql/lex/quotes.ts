// Where quoted text and comments end, and what quoted text says. An end of -1 means never closed.
import type { DialectRules } from '../dialects/rules.ts';

const BACKSLASH = 0x5c;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const COMMENT_MARK = /\/\*|\*\//g;
const DOLLAR_TAG = /\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/y;

/** The end of text that opens with the quote at `start`, in which a doubled quote stands for one. */
export function quotedEnd(sql: string, start: number, backslashEscapes: boolean): number {
  const quote = sql.charCodeAt(start);
  for (let at = start + 1; at < sql.length; at++) {
    const char = sql.charCodeAt(at);
    if (char === quote) {
      if (at + 1 === sql.length || sql.charCodeAt(at + 1) !== quote) return at + 1;
      at++;
    } else if (char === BACKSLASH && backslashEscapes) at++;
  }
  return -1;
}

/** BigQuery's strings open with one quote or three. A backslash hides a quote even in a raw one. */
export function bigQueryStringEnd(sql: string, start: number): number {
  const delimiter = bigQueryDelimiter(sql, start);
  for (let at = start + delimiter.length; at < sql.length; at++) {
    if (sql.charCodeAt(at) === BACKSLASH) at++;
    else if (sql.startsWith(delimiter, at)) return at + delimiter.length;
  }
  return -1;
}

function bigQueryDelimiter(sql: string, start: number): string {
  const quote = sql.charAt(start);
  return sql[start + 1] === quote && sql[start + 2] === quote ? quote.repeat(3) : quote;
}

/** The `$$` or `$tag$` that opens a string at `start`, if one does. */
export function dollarTag(sql: string, start: number, rules: DialectRules): string | undefined {
  if (rules.dollarQuotes === 'none') return undefined;
  DOLLAR_TAG.lastIndex = start;
  const tag = DOLLAR_TAG.exec(sql)?.[0];
  return tag === '$$' || rules.dollarQuotes === 'tagged' ? tag : undefined;
}

export function lineEnd(sql: string, start: number): number {
  for (let at = start; at < sql.length; at++) {
    const char = sql.charCodeAt(at);
    if (char === LINE_FEED || char === CARRIAGE_RETURN) return at;
  }
  return sql.length;
}

export function blockCommentEnd(sql: string, start: number, nested = false): number {
  if (!nested) {
    const close = sql.indexOf('*/', start + 2);
    return close < 0 ? -1 : close + 2;
  }
  let depth = 0;
  COMMENT_MARK.lastIndex = start;
  for (let mark = COMMENT_MARK.exec(sql); mark; mark = COMMENT_MARK.exec(sql)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return COMMENT_MARK.lastIndex;
  }
  return -1;
}

/** What a string token says. Escapes other than of a quote or of white space are left alone. */
export function stringValue(token: string, rules: DialectRules): string {
  if (token.startsWith('$')) {
    const tagLength = token.indexOf('$', 1) + 1;
    return token.slice(tagLength, -tagLength);
  }
  const open = token.search(/['"]/);
  const width = rules.bigQueryQuotes ? bigQueryDelimiter(token, open).length : 1;
  const inside = token.slice(open + width, -width);
  if (rules.backslashEscapes !== 'always' && open !== 1) return inside.replaceAll("''", "'");
  return inside.replace(/''|\\['"\\nrt]/g, (pair) => (/[nrt]/.test(pair) ? ' ' : pair.charAt(1)));
}

/** What a quoted name says. */
export function quotedValue(token: string): string {
  if (token.startsWith('`')) return token.slice(1, -1).replace(/\\(.)/g, '$1');
  if (token.startsWith('"')) return token.slice(1, -1).replaceAll('""', '"');
  // What is left is the standard's U&"d\0061ta".
  return quotedValue(token.slice(2)).replace(/\\(?:\+(0[\da-f]{5})|([\da-f]{4})|\\)/gi, (_, long, short) => {
    const digits: string | undefined = long ?? short;
    return digits === undefined ? '\\' : String.fromCodePoint(Number.parseInt(digits, 16));
  });
}

/** A value as it must be written inside a token's quotes. Undefined for any other kind of token. */
export function escapedWithin(token: string, value: string): string | undefined {
  if (token.startsWith('"')) return value.replaceAll('"', '""');
  if (token.startsWith("'")) return value.replaceAll("'", "''");
  if (/^e'/i.test(token)) return value.replace(/['\\]/g, '$&$&');
  return undefined;
}
