import type { ChangedColumn, ColumnDiff, TableChange, Users } from '../../check/diff/columns.ts';
import { formatPlace } from '../../diagnostics/diagnostic.ts';
import { listed } from '../../diagnostics/words.ts';
import { append } from '../../manifest/graph.ts';
import { nameWord } from '../../manifest/names.ts';

/** `quote` sets the user's text apart from ours, and `name` does so for a transform's id. */
export interface Wording {
  quote(text: string): string;
  name(id: string): string;
  /** The most names in one list. */
  most: number;
}

const ALTERATION_NOTES: Record<string, string> = {
  drops: ', with all stored values',
  keeps: ', as null in new rows',
};

/** What a reviewer must not miss: what breaks, and the tables that must be rebuilt. */
export function columnHeadlines({ columns, broken }: ColumnDiff, wording: Wording): string[] {
  const { quote, name } = wording;
  const harm = (action: string, table: string, column: ChangedColumn, doubtful?: Users) => {
    const effects = [
      ...(column.breaks.transforms.length > 0 ? [`breaks ${users(column.breaks, wording)}`] : []),
      ...(doubtful?.transforms.length ? [`may break ${users(doubtful, wording)}`] : []),
    ];
    return effects.length > 0
      ? [`${action} ${quote(`${table}.${column.name}`)} ${effects.join('; it ')}.`]
      : [];
  };
  const breaks = columns.flatMap(({ table, removed, retyped }) => [
    ...removed.flatMap((column) => harm('Removing', table, column, column.may_break)),
    ...retyped.flatMap((column) => harm('Retyping', table, column)),
  ]);
  return [
    ...breaks,
    ...broken.map(
      (each) => `${name(each.id)} no longer binds, at ${quote(formatPlace(each))}: ${quote(each.message)}`,
    ),
    ...columns.flatMap((change) => storedTable(change, wording)),
  ];
}

function users({ columns, transforms }: Users, { quote, name, most }: Wording): string {
  const list = (noun: string, items: string[]) =>
    items.length > 0 ? [`the ${noun}${items.length === 1 ? '' : 's'} ${listed(items, most)}`] : [];
  return [...list('transform', transforms.map(name)), ...list('column', columns.map(quote))].join(', and ');
}

/** What the next run does to a table that keeps its rows. */
function storedTable({ table, incremental }: TableChange, { quote, most }: Wording): string[] {
  if (!incremental) return [];
  const { outcome, transform, full_refresh, alterations } = incremental;
  const subject = quote(table);
  if (outcome === 'loses-history')
    return [
      `${subject} is a snapshot no longer. To save its history, runs will refuse it until you drop or rename the table.`,
    ];
  if (outcome === 'not-a-snapshot')
    return [
      `${subject} lacks the columns of this snapshot, which will refuse it. Rename or add them, or drop it.`,
    ];
  const steps = Object.entries(alterations ?? {})
    .filter(([, columns]) => columns.length > 0)
    .map(([verb, columns]) => `${verb} ${listed(columns.map(quote), most)}${ALTERATION_NOTES[verb] ?? ''}`);
  const altered = steps.length > 0 ? [`The next run alters ${subject}: it ${steps.join('; it ')}.`] : [];
  if (outcome === 'alters') return altered;
  const refuses =
    outcome === 'refuses'
      ? 'will refuse its new columns'
      : 'will refuse values that its old types cannot hold';
  const command = `etlcraft run -s ${nameWord(transform)} --full-refresh`;
  const refusal =
    full_refresh === false
      ? `${subject} is never rebuilt, and ${refuses}. Set ${quote('on_schema_change')}, or alter the table.`
      : `${subject} is incremental, and ${refuses}. Rebuild it once: ${quote(command)}`;
  return [...altered, refusal];
}

export function columnSections(diff: ColumnDiff, wording: Wording): Record<string, string[]> {
  const { quote, name, most } = wording;
  const usage = ({ used_by, unknown }: ChangedColumn) => {
    const known = users(used_by, wording);
    const perhaps = unknown.length > 0 ? `perhaps by ${listed(unknown.map(name), most)}` : '';
    return known || perhaps
      ? `used ${[known && `by ${known}`, perhaps].filter(Boolean).join(', and ')}`
      : 'nothing used it';
  };
  const each = <T extends { name: string }>(
    pick: (change: TableChange) => T[],
    rest: (column: T) => string,
  ) =>
    diff.columns.flatMap((change) =>
      pick(change).map((column) => quote(`${change.table}.${column.name}`) + rest(column)),
    );
  const tablesByReason = new Map<string, string[]>();
  for (const { table, reason } of diff.columns_unknown) append(tablesByReason, reason, quote(table));
  return {
    'Columns added': each(
      ({ added }) => added,
      ({ type }) => (type ? `: ${quote(type)}` : ''),
    ),
    'Columns removed': each(
      ({ removed }) => removed,
      (column) => `: ${usage(column)}`,
    ),
    'Columns retyped': each(
      ({ retyped }) => retyped,
      (column) => `: ${quote(column.from)} → ${quote(column.to)}; ${usage(column)}`,
    ),
    'Columns not compared': [...tablesByReason].map(
      ([reason, tables]) => `${listed(tables, 5)}: ${quote(reason)}`,
    ),
  };
}
