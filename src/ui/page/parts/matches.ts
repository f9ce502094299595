import type { Unit } from '../../../manifest/graph.ts';
import { naturalOrder } from '../../data/order.ts';
import type { Outline } from '../../data/project.ts';
import { type Column, lineageHref, refOf, type Table, tableHref } from '../columns/catalog.ts';
import { groupUnit, transformUnit } from '../units.ts';

export interface Match {
  name: string;
  /** A unit of the graph, or the URL of another view. */
  target: Unit | string;
  /** Why it matches, if not by its name. */
  note: string;
  /** The text is the whole of a name, and not just a part. */
  isExact: boolean;
  by: (typeof PRECEDENCE)[number];
}

const PRECEDENCE = ['group', 'name', 'writes', 'reads', 'table', 'column', 'description'] as const;

/** The groups, transforms, tables and columns that a text finds, best first. */
export function matchesOf({ groups, transforms }: Outline, tables: Table[], typed: string): Match[] {
  const text = plain(typed.trim());
  if (text === '') return [];
  const matching = (unit: Unit, by: Match['by'], names: string[], noteOf: (name: string) => string) =>
    names
      .filter((name) => plain(name).includes(text))
      .map(
        (name): Match => ({
          name: unit.name,
          target: unit,
          by,
          note: noteOf(name),
          isExact: isWhole(plain(name), text),
        }),
      );
  const ofGroups = groups.flatMap((name) => matching(groupUnit(name), 'group', [name], () => 'group'));
  const ofTransforms = transforms.flatMap(({ id, writes, sources }) => {
    const unit = transformUnit(id);
    const ways = [
      ...matching(unit, 'name', [id], () => ''),
      ...matching(unit, 'writes', writes, (table) => `writes ${table}`),
      ...matching(unit, 'reads', sources, (table) => `reads ${table}`),
    ];
    return ways.sort(bestFirst).slice(0, 1);
  });
  return [...[...ofGroups, ...ofTransforms].sort(bestFirst), ...tableMatches(tables, text)].sort(byKind);
}

/** In the order of the tables. A table that a transform writes is found through that transform. */
function tableMatches(tables: Table[], text: string): Match[] {
  return tables.flatMap(({ name, kind, writers, columns }) => {
    const isFound = writers.length === 0 && plain(name).includes(text);
    const isExact = isWhole(plain(name), text);
    const table: Match = {
      name,
      target: tableHref(name),
      by: 'table',
      note: `columns of the ${kind}`,
      isExact,
    };
    return [...(isFound ? [table] : []), ...columns.flatMap((column) => columnMatch(column, text) ?? [])];
  });
}

function columnMatch(column: Column, text: string): Match | undefined {
  const { fullName: name, description = '' } = column;
  // A part of a table's name alone would find all its columns.
  const isNamed = plain(column.name).includes(text) || (text.includes('.') && namesColumn(column, text));
  if (!isNamed && !plain(description).includes(text)) return undefined;
  const note = description ? `column: ${description}` : 'column';
  const by = isNamed ? 'column' : 'description';
  return { name, target: lineageHref(refOf(column)), by, note, isExact: isWhole(plain(name), text) };
}

/** Whether the text is the end of a table's name, a dot, and the start of the column's. */
function namesColumn({ table, name }: Column, text: string): boolean {
  const dot = text.lastIndexOf('.');
  return plain(table.name).endsWith(text.slice(0, dot)) && plain(name).startsWith(text.slice(dot + 1));
}

function byKind(a: Match, b: Match): number {
  return Number(b.isExact) - Number(a.isExact) || PRECEDENCE.indexOf(a.by) - PRECEDENCE.indexOf(b.by);
}

function bestFirst(a: Match, b: Match): number {
  return byKind(a, b) || naturalOrder(a.name, b.name);
}

/** A name is whole with or without its group or schema. */
function isWhole(name: string, text: string): boolean {
  return name === text || name.endsWith(`.${text}`);
}

function plain(name: string): string {
  return name.toLowerCase().replaceAll('"', '');
}
