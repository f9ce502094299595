import type { Colors } from 'picocolors/types.js';
import type { Compared } from '../../app/inspect/compare.ts';
import { markdownCode, oneLine } from '../../app/text/escape.ts';
import { separated } from '../../app/text/lines.ts';
import { formatCount, listed, plural } from '../../diagnostics/words.ts';
import type { Comparison, Sample } from '../../warehouse/inspect/types.ts';
import { valueAsText } from './rows.ts';

/** Sets the user's text apart from ours. */
type Quote = (text: string) => string;

const LONGEST_TEXT = 120;
const MOST_COLUMNS = 30;
/** A comment on GitHub holds 65,536 characters, which this shares with `diff`. */
const ROOM = { counts: 12_000, details: 16_000 };
const SIGNS = { added: '+', removed: '-', changed: '~' };

export function comparisonAsText(environment: string, tables: Compared[], colors: Colors): string[] {
  const quote = (text: string) => oneLine(shortened(text));
  const paint = { added: colors.green, removed: colors.red, changed: colors.yellow };
  const describe = ({ table, comparison, error }: Compared) => {
    if (!comparison) return [`${colors.bold(table)}: ${colors.red('not compared')}: ${error}`];
    const samples = comparison.samples.map(
      (sample) => `${paint[sample.difference](SIGNS[sample.difference])} ${describeSample(sample, quote)}`,
    );
    const lines = [...remarks(comparison, quote), ...samples].map((line) => `  ${line}`);
    return [`${colors.bold(table)}: ${headline(comparison, quote)}`, ...lines];
  };
  const same = tables.filter(isSame).flatMap(describe);
  const others = tables.filter((compared) => !isSame(compared)).map(describe);
  return separated([same, ...others, [tally(quote(environment), tables)]]);
}

export function comparisonAsMarkdown(
  environment: string,
  tables: Compared[],
  showsValues: boolean,
): string[] {
  const quote = (text: string) => markdownCode(shortened(text));
  // What did not change is the first to be cut.
  const ordered = tables.toSorted((one, other) => Number(isSame(one)) - Number(isSame(other)));
  const counts = ordered.map((compared) => [`| ${countCells(compared, quote).join(' | ')} |`]);
  const details = ordered.map(({ table, comparison, error = '' }) => {
    // An engine's message may quote a value.
    const failure = showsValues
      ? `Not compared: ${quote(error)}`
      : "Not compared. The command's log says why.";
    const items = comparison
      ? [
          ...remarks(comparison, quote),
          ...comparison.samples.map((sample) => `Row ${sample.difference}: ${describeSample(sample, quote)}`),
        ]
      : [failure];
    return items.length > 0 ? [`- ${quote(table)}`, ...items.map((item) => `  - ${item}`)] : [];
  });
  const heading = [
    '| Table | Rows in target | Rows in environment | Added | Removed | Changed | Key |',
    '|---|--:|--:|--:|--:|--:|---|',
  ];
  return separated([
    ['### etlcraft compare'],
    [tally(quote(environment), tables)],
    tables.length > 0 ? [...heading, ...fitted(counts, ROOM.counts)] : [],
    fitted(details, ROOM.details),
  ]);
}

function countCells({ table, comparison }: Compared, quote: Quote): string[] {
  // In a table, a bar ends the cell even inside a code span, unless an odd number of backslashes comes before it.
  const cell = (text: string) => quote(text).replace(/(\\*)\|/g, '$1$1\\|');
  if (!comparison) return [cell(table), '', '', '', '', '', 'not compared'];
  const { rows, added, removed, changed, key } = comparison;
  const before = rows.before === null ? 'no table' : formatCount(rows.before);
  const counts = [cell(table), before, ...[rows.after, added, removed].map(formatCount)];
  if (key) return [...counts, formatCount(changed), key.map(cell).join(', ')];
  return [...counts, '', rows.before === null ? '' : 'whole rows'];
}

function headline(comparison: Comparison, quote: Quote): string {
  const { rows, added, removed, changed, key } = comparison;
  if (rows.before === null) return `not in the target; ${plural(rows.after, 'row')}`;
  if (isSame({ comparison })) return `the same; ${plural(rows.after, 'row')}`;
  const sizes = `${formatCount(rows.before)} → ${plural(rows.after, 'row')}`;
  const counts = `${sizes}; ${formatCount(added)} added, ${formatCount(removed)} removed`;
  if (!key) return `${counts}, as whole rows`;
  return `${counts}, ${formatCount(changed)} changed, by ${key.map(quote).join(', ')}`;
}

/** What became of the columns, and what the counts must be read with. They hold no value of a row. */
function remarks(comparison: Comparison, quote: Quote): string[] {
  if (comparison.rows.before === null) return [];
  const { columns, changedColumns, unusedKeys, mayHideRows } = comparison;
  const lists = {
    'Columns added': columns.added.map(({ name }) => quote(name)),
    'Columns removed': columns.removed.map(({ name }) => quote(name)),
    'Columns retyped': columns.retyped.map(
      ({ name, former, type }) => `${quote(name)} (${quote(former)} → ${quote(type)})`,
    ),
    'Values changed': [...changedColumns].map(([name, count]) => `${quote(name)} in ${plural(count, 'row')}`),
  };
  const lines = Object.entries(lists).flatMap(([title, items]) =>
    items.length > 0 ? `${title}: ${listed(items, MOST_COLUMNS)}.` : [],
  );
  return [...lines, ...caveats({ columns, unusedKeys, mayHideRows }, quote)];
}

/** Also printed as warnings beside the JSON, which has no field for them. */
export function caveats(
  { columns, unusedKeys, mayHideRows }: Pick<Comparison, 'columns' | 'unusedKeys' | 'mayHideRows'>,
  quote: Quote,
): string[] {
  const lines = unusedKeys.map(({ key, problem, side }) => {
    const fault = problem === 'missing' ? 'is missing from' : 'is not unique in';
    const place = side === 'before' ? 'the target' : 'the environment';
    return `The key ${key.map(quote).join(', ')} ${fault} ${place}, so rows are not matched by it.`;
  });
  if (columns.shared.length === 0 && columns.removed.length > 0)
    lines.push('No column is in both tables, so every row counts as added or removed.');
  if (mayHideRows) lines.push("Row security may hide some of the target's rows from this user.");
  return lines;
}

function describeSample({ values }: Sample, quote: Quote): string {
  const shown = (value: string | null) => quote(valueAsText(value));
  const parts = values.map(({ column, value, former }) =>
    former === undefined
      ? `${quote(column)}: ${shown(value)}`
      : `${quote(column)}: ${shown(former)} → ${shown(value)}`,
  );
  return parts.length > MOST_COLUMNS ? listed(parts, MOST_COLUMNS) : parts.join(', ');
}

function isSame({ comparison }: Pick<Compared, 'comparison'>): boolean {
  if (!comparison) return false;
  const { added, removed, changed, columns } = comparison;
  return (
    added + removed + changed + columns.added.length + columns.removed.length + columns.retyped.length === 0
  );
}

function tally(environment: string, tables: Compared[]): string {
  if (tables.length === 0) return `The environment ${environment} has no tables to compare.`;
  const same = tables.filter(isSame).length;
  const failed = tables.filter(({ comparison }) => !comparison).length;
  const counts = { different: tables.length - same - failed, 'the same': same, 'not compared': failed };
  const parts = Object.entries(counts).flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []));
  return `${plural(tables.length, 'table')} in the environment ${environment}: ${parts.join(', ')}.`;
}

function shortened(text: string): string {
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
}

/** The lines of each table, for as many tables as there is room. */
function fitted(blocks: string[][], room: number): string[] {
  const lines: string[] = [];
  let left = room;
  let omitted = 0;
  for (const block of blocks) {
    const size = block.join('\n').length;
    if (size > left) omitted++;
    else {
      lines.push(...block);
      left -= size;
    }
  }
  return omitted > 0 ? [...lines, '', `No room is left for ${plural(omitted, 'more table')}.`] : lines;
}
