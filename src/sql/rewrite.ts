import { rulesOf } from './dialects/index.ts';
import { nameParts, parseName, quoteIdentifier } from './names/identifiers.ts';
import { type QualifiedMention, withQualifiers } from './query/qualifiers.ts';
import type { Dialect, Mention, Naming, Span, Statement } from './types.ts';

/** Text to put in place of a span. An empty span inserts. */
export interface Edit extends Span {
  text: string;
}

export interface EditedSql {
  text: string;
  /** The offset in the original for one in `text`. Inside an edit, it is the start of what was replaced. */
  originalOffset(offset: number): number;
}

interface Rewritten extends EditedSql {
  edits: Edit[];
  /** Mentions that `rename` gave a name for, but that stand in strings and so still name the old table. */
  skipped: Mention[];
}

/**
 * Points the statements of `sql` at other tables. `rename` gives the new name of a mention, printed or quoted, or
 * undefined to leave it; it is not asked about temporary tables. Columns that the old name qualified stay valid.
 * A bare name after RENAME TO stays in the schema of the old one, so `rename` must put both in one schema.
 * The result is of `span`, by default all of `sql`, and includes the caller's own `edits`.
 */
export function rewriteTables(
  sql: string,
  statements: Statement[],
  naming: Naming,
  rename: (mention: Mention) => string | undefined,
  { span = { start: 0, end: sql.length }, edits: ownEdits = [] }: { span?: Span; edits?: Edit[] } = {},
): Rewritten {
  const edits = [...ownEdits];
  const skipped: Mention[] = [];
  for (const statement of statements) {
    // The table of a bare query is mentioned with an empty span, since the text does not name it.
    const names = statement.mentions.map((one) =>
      one.temporary || one.start === one.end ? undefined : rename(one),
    );
    if (names.every((name) => name === undefined)) continue;
    for (const [index, mention] of withQualifiers(sql, statement, naming).entries()) {
      const name = names[index];
      if (name === undefined) continue;
      if (mention.inString) skipped.push(mention);
      else edits.push(...renaming(sql, mention, name, naming.dialect));
    }
  }
  return { ...applyEdits(sql, span, edits), edits, skipped };
}

function renaming(sql: string, mention: QualifiedMention, name: string, dialect: Dialect): Edit[] {
  const { role, start, end, takesAlias, qualifiers } = mention;
  const quote = (part = '') => quoteIdentifier(part, dialect);
  const parts = nameParts(name, dialect).map((part) => quote(part));
  const whole = parts.join('.');
  const last = parts.at(-1) ?? '';
  const oldLast = quote(nameParts(mention.table, dialect).at(-1));
  // An alias also keeps `row_to_json(orders)` and `FOR UPDATE OF orders` valid.
  const addsAlias = takesAlias && last !== oldLast;

  let text = addsAlias ? `${whole} as ${oldLast}` : whole;
  if (role === 'new-schema') text = parts.at(-2) ?? '';
  if (role === 'new-name' && isBare(sql.slice(start, end), dialect)) text = last;
  // Without a space, the two quotes in `"orders""o"` would be read as one inside a name.
  if (sql[end] === text.at(-1)) text += ' ';

  const edits = [{ start, end, text }];
  for (const { hasSchema, ...span } of qualifiers) {
    if (hasSchema) edits.push({ ...span, text: addsAlias ? oldLast : whole });
    else if (!addsAlias && last !== oldLast) edits.push({ ...span, text: last });
  }
  return edits;
}

/** Most engines refuse a schema after RENAME TO, and keep the table in its own. */
function isBare(written: string, dialect: Dialect): boolean {
  const rules = rulesOf(dialect);
  return !rules.renameMoves && (parseName(written, rules)?.length ?? 1) === 1;
}

/** A span of `sql` with those of the edits that lie in it. They must not overlap. */
export function applyEdits(sql: string, span: Span, edits: Edit[]): EditedSql {
  const inOrder = edits
    .filter(({ start, end }) => start >= span.start && end <= span.end)
    .sort((one, other) => one.start - other.start || one.end - other.end);
  let text = '';
  let copied = span.start;
  for (const edit of inOrder) {
    text += sql.slice(copied, edit.start) + edit.text;
    copied = edit.end;
  }
  text += sql.slice(copied, span.end);

  function originalOffset(offset: number): number {
    let original = span.start + offset;
    for (const edit of inOrder) {
      if (original < edit.start) break;
      if (original < edit.start + edit.text.length) return edit.start;
      original += edit.end - edit.start - edit.text.length;
    }
    return Math.min(original, span.end);
  }
  return { text, originalOffset };
}
