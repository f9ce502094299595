import { printColumn } from '../../app/review/lineage.ts';
import { keyOf } from '../../check/columns/lineage.ts';
import type { ColumnRef, Traced, TracedTable } from '../../check/columns/traced.ts';
import { describeColumns, tracedColumn } from '../../check/declared/descriptions.ts';
import type { Graph } from '../../manifest/graph.ts';
import { nameParts } from '../../sql/index.ts';
import type { ColumnsData, TableData, TransformColumns } from '../data/columns.ts';

type Mask = (text: string) => string;

const NOT_MADE = 'the YAML declares it, and the SQL is not seen to make it';

/** Without `traced`, only what the YAML declares. */
export function columnsData(graph: Graph, hideEnv: Mask, traced?: Traced): ColumnsData {
  const { dialect, sources } = graph.manifest;
  const tables = withDeclared(graph, traced?.tables ?? new Map());
  const transforms = traced?.transforms ?? new Map<string, never>();
  const described = describeColumns(graph, { tables, transforms });
  const columns = [...tables].flatMap(([table, { columns }]) =>
    columns.map(({ name }) => keyOf({ table, column: name })),
  );
  const columnNumbers = numbered(columns);
  const tableNumbers = numbered([...tables.keys()]);
  const numbersOf = (some: ColumnRef[]) => some.flatMap((column) => columnNumbers.get(keyOf(column)) ?? []);
  const positionsOf = (some: string[]) => some.flatMap((table) => tableNumbers.get(table) ?? []);
  const hide = (text: string | undefined) => text && hideEnv(text);
  const hideName = distinctly(hideEnv);

  const tableData = ([table, { kind, unknown }]: [string, TracedTable]): TableData => ({
    name: hideName(table),
    kind,
    description: sources?.[table]?.description,
    unknown: hide(unknown),
    columns: (described.get(table) ?? []).map((column) => {
      const printed = printColumn(column.name, dialect);
      return {
        name: hideEnv(column.name),
        quoted: printed === column.name ? undefined : hideEnv(printed),
        type: hide(column.type),
        description: column.description,
        from: column.from && columnNumbers.get(keyOf(column.from)),
        sources: column.sources.length > 0 ? numbersOf(column.sources) : undefined,
        unchanged: column.unchanged || undefined,
        unknown: hide(column.unknown),
        assumed: column.assumed,
      };
    }),
  });
  const transformData = graph.nodes.map(({ id, transform }): TransformColumns => {
    const { uses = [], sources: values = [], unknown } = transforms.get(id) ?? {};
    const taken = new Set(numbersOf(values));
    return {
      id,
      reads: positionsOf(transform.reads),
      writes: positionsOf(transform.writes),
      uses: numbersOf(uses).filter((number) => !taken.has(number)),
      unknown: hide(unknown),
    };
  });
  return { isTraced: traced !== undefined, tables: [...tables].map(tableData), transforms: transformData };
}

/** What the YAML says is shown even where the analysis does not know the table, the column or its type. */
function withDeclared({ nodes, manifest }: Graph, traced: Traced['tables']): Traced['tables'] {
  const { dialect, seeds, sources = {} } = manifest;
  const tables = structuredClone(traced);
  const tableOf = (name: string, kind: TracedTable['kind']) => {
    const table = tables.get(name) ?? { kind, columns: [] };
    tables.set(name, table);
    return table;
  };
  const declare = ({ kind, columns, unknown }: TracedTable, typed: string, type: string | undefined) => {
    const column = tracedColumn(columns, typed, dialect);
    if (column) {
      column.type ??= type;
      return;
    }
    const doubt = kind === 'written' && traced.size > 0 ? (unknown ?? NOT_MADE) : undefined;
    const name = nameParts(typed, dialect).join('.');
    columns.push({ name, type, sources: [], unchanged: false, unknown: doubt });
  };
  for (const name of Object.keys(seeds)) tableOf(name, 'seed');
  for (const { transform } of nodes) {
    for (const name of transform.writes) tableOf(name, 'written');
    for (const { table, name, type } of transform.columns ?? [])
      declare(tableOf(table, 'written'), name, type?.sql);
  }
  for (const [name, { columns = {} }] of Object.entries(sources)) {
    const table = tableOf(name, 'source');
    if (table.kind !== 'source') continue;
    for (const [column, type] of Object.entries(columns)) declare(table, column, type);
  }
  for (const { transform } of nodes) for (const name of transform.reads) tableOf(name, 'source');
  return tables;
}

function numbered(keys: string[]): Map<string, number> {
  return new Map(keys.map((key, index) => [key, index]));
}

/** Masking can give two tables one name, which would join their lineages. */
function distinctly(hideEnv: Mask): Mask {
  const counts = new Map<string, number>();
  return (name) => {
    const hidden = hideEnv(name);
    const count = (counts.get(hidden) ?? 0) + 1;
    counts.set(hidden, count);
    return count === 1 ? hidden : `${hidden} (${count})`;
  };
}
