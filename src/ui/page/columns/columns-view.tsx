import { useMemo, useState } from 'preact/hooks';
import { formatCount, plural } from '../../../diagnostics/words.ts';
import { UnitLink } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { Empty, Pending, Prose } from '../parts/messages.tsx';
import { goTo, hrefOf, type Route } from '../route.ts';
import { transformUnit } from '../units.ts';
import { AnalysisNote, useAnalysis } from './analysis.tsx';
import { type Column, filtered, type Table, tableHref } from './catalog.ts';
import { ColumnLink, Description, Doubt, Filter } from './column-list.tsx';

const ROWS_AT_A_TIME = 200;

/** The columns of one table, or of all. */
export function ColumnsView({ route: { key, query } }: { route: Route }) {
  const { catalog } = useAnalysis();
  const table = catalog?.table(key);
  const text = query.get('filter') ?? '';
  const all = useMemo(
    () => table?.columns ?? catalog?.tables.flatMap(({ columns }) => columns) ?? [],
    [catalog, table],
  );
  if (!catalog) return <Pending />;
  if (key !== '' && !table) return <NoSuchTable name={key} />;
  const shown = filtered(all, text, (column) => (table ? column.name : column.fullName));
  const setText = (filter: string) => goTo(hrefOf('columns', key, { filter }), 'replace');
  return (
    <div class="sheet wide catalog">
      <h1>{table?.name ?? 'Columns'}</h1>
      {table && (
        <p class="muted">
          <Origin table={table} />
        </p>
      )}
      {table?.description && <p class="description">{table.description}</p>}
      <AnalysisNote />
      {table && <Doubt table={table} />}
      {all.length > 0 && <Filter text={text} shown={shown.length} total={all.length} onInput={setText} />}
      {shown.length > 0 && <Rows key={text} columns={shown} showsTable={!table} />}
      {!table && text === '' && <UnknownTables tables={catalog.tables} />}
    </div>
  );
}

export function NoSuchTable({ name }: { name: string }) {
  return (
    <Empty title={`The project neither reads nor writes ${name}`}>
      <a href="#/columns">See all columns</a>
    </Empty>
  );
}

export function Origin({ table: { kind, writers } }: { table: Table }) {
  if (writers.length === 0) return <>{kind === 'seed' ? 'A seed' : 'A source'}</>;
  return (
    <>
      Written by
      {writers.map((id, index) => (
        <span key={id}>
          {index > 0 && ','} <UnitLink unit={transformUnit(id)} />
        </span>
      ))}
    </>
  );
}

function Rows({ columns, showsTable }: { columns: Column[]; showsTable: boolean }) {
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  return (
    <>
      <div class="card">
        <table>
          <thead>
            <tr>
              {showsTable && <th>Table</th>}
              <th>Column</th>
              <th>Type</th>
              <th>Description</th>
            </tr>
          </thead>
          <tbody>
            {columns.slice(0, limit).map((column, index) => (
              <tr key={column.fullName}>
                {showsTable && (
                  <td class="of-table">
                    {column.table !== columns[index - 1]?.table && (
                      <a href={tableHref(column.table.name)}>{column.table.name}</a>
                    )}
                  </td>
                )}
                <td>
                  <ColumnLink column={column} />
                </td>
                <td class="muted">{column.type}</td>
                <td class="said">
                  <Description column={column} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {columns.length > limit && (
        <button type="button" class="plain" onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>
          {formatCount(limit)} of {formatCount(columns.length)}. Show more
        </button>
      )}
    </>
  );
}

function UnknownTables({ tables }: { tables: Table[] }) {
  const doubtful = tables.filter(({ unknown }) => unknown !== undefined);
  if (doubtful.length === 0) return null;
  return (
    <section aria-label="Not fully known">
      <h2>{plural(doubtful.length, 'table')} may have more columns</h2>
      <LongList class="columns" items={doubtful} most={10}>
        {({ name, unknown = '' }) => (
          <li key={name}>
            <a href={tableHref(name)}>{name}</a>: <Prose text={unknown} />
          </li>
        )}
      </LongList>
    </section>
  );
}
