import { type ColumnLineage, Lineage } from '../../../check/columns/lineage.ts';
import type { ColumnRef, Traced } from '../../../check/columns/traced.ts';
import type { ColumnData, ColumnsData, TableData } from '../../data/columns.ts';
import { naturalOrder } from '../../data/order.ts';
import { hrefOf } from '../route.ts';

export interface Table extends Omit<TableData, 'columns'> {
  columns: Column[];
  /** The ids of the transforms that write it. */
  writers: string[];
}

export interface Column extends Omit<ColumnData, 'from'> {
  table: Table;
  /** As `etlcraft lineage` takes it. */
  fullName: string;
  from?: Column | undefined;
}

/** Every table's columns, indexed for looking up and for following. */
export class Catalog {
  readonly isTraced: boolean;
  /** By name. */
  readonly tables: Table[];
  readonly #data: ColumnsData;
  readonly #byName = new Map<string, Table>();
  readonly #byNumber: Column[];
  readonly #written = new Map<string, Table[]>();
  #lineage: Lineage | undefined;

  constructor(data: ColumnsData) {
    this.#data = data;
    this.isTraced = data.isTraced;
    const tables = data.tables.map(tableOf);
    this.#byNumber = tables.flatMap(({ columns }) => columns);
    for (const [number, { from }] of data.tables.flatMap(({ columns }) => columns).entries()) {
      const column = this.#byNumber[number];
      if (column && from !== undefined) column.from = this.#byNumber[from];
    }
    for (const table of tables) this.#byName.set(table.name, table);
    for (const { id, writes } of data.transforms) {
      const written = writes.flatMap((position) => tables[position] ?? []);
      this.#written.set(id, written);
      for (const { writers } of written) writers.push(id);
    }
    this.tables = tables.sort((a, b) => naturalOrder(a.name, b.name));
  }

  table(name: string): Table | undefined {
    return this.#byName.get(name);
  }

  column({ table, column }: ColumnRef): Column | undefined {
    return this.table(table)?.columns.find(({ name }) => name === column);
  }

  writtenBy(id: string): Table[] {
    return this.#written.get(id) ?? [];
  }

  lineageOf(column: Column): ColumnLineage {
    this.#lineage ??= this.#trace();
    return this.#lineage.of(refOf(column));
  }

  #trace(): Lineage {
    const { tables, transforms } = this.#data;
    const refs = (numbers: number[] = []) =>
      numbers.flatMap((number) => this.#byNumber[number] ?? []).map(refOf);
    const names = (positions: number[]) => positions.flatMap((position) => tables[position]?.name ?? []);
    const traced: Traced = { tables: new Map(), transforms: new Map() };
    for (const { name, kind, unknown, columns } of tables) {
      const origins = columns.map((column) => ({
        ...column,
        sources: refs(column.sources),
        unchanged: column.unchanged === true,
      }));
      traced.tables.set(name, { kind, unknown, columns: origins });
    }
    for (const { id, uses, unknown } of transforms)
      traced.transforms.set(id, { uses: refs(uses), sources: [], unknown });
    const nodes = transforms.map(({ id, reads, writes }) => ({
      id,
      transform: { reads: names(reads), writes: names(writes) },
    }));
    return new Lineage({ nodes }, traced);
  }
}

function tableOf(data: TableData): Table {
  const table: Table = { ...data, columns: [], writers: [] };
  table.columns = data.columns.map((column) => ({
    ...column,
    table,
    fullName: `${table.name}.${column.quoted ?? column.name}`,
    from: undefined,
  }));
  return table;
}

export function refOf({ table, name }: Column): ColumnRef {
  return { table: table.name, column: name };
}

export function lineageHref({ table, column }: ColumnRef): string {
  return hrefOf('lineage', table, { column });
}

export function tableHref(name: string): string {
  return hrefOf('columns', name);
}

/** Those in which every word of the text occurs: in the name, the type or the description. */
export function filtered(columns: Column[], text: string, nameOf: (column: Column) => string): Column[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return columns;
  return columns.filter((column) => {
    const said = [nameOf(column), column.type, column.description].join(' ').toLowerCase();
    return words.every((word) => said.includes(word));
  });
}
