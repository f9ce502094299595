import { readQuery } from './query.ts';
import { stringValue } from './quotes.ts';
import type { Reader } from './reader.ts';
import { tokenize } from './tokenizer.ts';
import { Tokens } from './tokens.ts';

/** Reads statements that are stored or sent elsewhere, and whose tables therefore count only as reads. */
export function readDeferred(reader: Reader, from: number, to: number): void {
  const { tokens } = reader;
  reader.deferred = true;
  for (let start = from; start < to; ) {
    const semicolon = tokens.find(';', start, to);
    const end = semicolon < 0 ? to : semicolon;
    readQuery(reader, start, end);
    start = end + 1;
  }
  reader.deferred = false;
}

/** Reads the SQL inside the string at `index`. Its tables are located at the string as a whole. */
export function readSqlInString(reader: Reader, index: number): void {
  const outer = reader.tokens;
  const inner = new Tokens();
  if (tokenize(stringValue(outer.text(index), reader.rules), reader.rules, inner)) {
    reader.cannotKnow('the SQL in this string', index, index);
    return;
  }
  reader.enclosingString = outer.span(index, index);
  reader.tokens = inner;
  readDeferred(reader, 0, inner.count);
  reader.onStatement?.(0, inner.count);
  reader.tokens = outer;
  reader.enclosingString = undefined;
}
