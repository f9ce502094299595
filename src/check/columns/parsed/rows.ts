// The columns of a table or of a query, and where the values of each come from.
import { computedFrom } from '../origins.ts';
import type { Origin } from '../types.ts';

export interface Column {
  name: string;
  origin: Origin;
  /** The query gives it no name, and the engine may choose another than this. */
  unnamed?: boolean;
}

/** Columns that exist, or may, but that we cannot list. */
interface Unlisted {
  /** The table whose columns they are, if it is one. */
  table?: string;
  /** Not even some of its columns are known. */
  wholly: boolean;
  originOf(name: string): Origin;
}

export interface Rows {
  columns: Column[];
  unlisted: Unlisted[];
}

export const CONSTANT: Origin = { sources: [], unchanged: false };

export function unknownOrigin(unknown: string): Origin {
  return { ...CONSTANT, unknown };
}

/** The origin of a whole row, as in `to_json(t)`. */
export function wholeRow({ columns, unlisted }: Rows): Origin {
  const rest = unlisted.some(({ wholly }) => wholly) ? [unknownOrigin('a whole row of unknown columns')] : [];
  return computedFrom([...columns.map(({ origin }) => origin), ...rest]);
}

/** Rows of which we know only where all their values come from. */
export function opaqueRows(origin: Origin): Rows {
  return { columns: [], unlisted: [{ wholly: true, originOf: () => origin }] };
}

export function sideBySide(parts: Rows[]): Rows {
  return {
    columns: parts.flatMap(({ columns }) => columns),
    unlisted: [...new Set(parts.flatMap(({ unlisted }) => unlisted))],
  };
}

/** Case never tells names apart here, since a session may be set to ignore it even in quotes. */
export function sameName(a: string | undefined, b: string): boolean {
  return a?.toLowerCase() === b.toLowerCase();
}

/** The columns of that name; if some match its case, only those. */
export function columnsNamed(columns: Column[], name: string): Column[] {
  const found = columns.filter((column) => column.name.length === name.length && sameName(column.name, name));
  const exact = found.filter((column) => column.name === name);
  return exact.length > 0 ? exact : found;
}

export const UNKNOWN_POSITION = unknownOrigin('columns are matched by position, and a list may be partial');

/** The origin of the column at a position. In a list that may be partial, its name must confirm the position. */
export function originAt(
  rows: Rows,
  index: number,
  name: string,
  isSure = rows.unlisted.length === 0,
): Origin {
  const column = rows.columns[index];
  return column && (isSure || sameName(column.name, name)) ? column.origin : UNKNOWN_POSITION;
}

/** Gives the first columns other names, as `t(a, b)` does. */
export function renamed(rows: Rows, names: string[]): Rows {
  if (names.length === 0) return rows;
  const first = names.map((name, index) => ({ name, origin: originAt(rows, index, name) }));
  return { columns: [...first, ...rows.columns.slice(names.length)], unlisted: rows.unlisted };
}
