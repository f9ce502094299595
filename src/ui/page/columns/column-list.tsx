import { useState } from 'preact/hooks';
import { formatCount, plural } from '../../../diagnostics/words.ts';
import { LongList } from '../parts/long-list.tsx';
import { Prose } from '../parts/messages.tsx';
import { type Column, filtered, lineageHref, refOf, type Table } from './catalog.ts';

/** A table with more columns than this gets a filter. */
const MOST_AT_A_GLANCE = 12;
const MOST_LISTED = 30;

/** One table's columns, for a panel. */
export function ColumnList({ table, current }: { table: Table; current?: Column }) {
  const [text, setText] = useState('');
  const { columns } = table;
  const isWide = columns.length > MOST_AT_A_GLANCE;
  const shown = isWide ? filtered(columns, text, ({ name }) => name) : columns;
  return (
    <>
      {isWide && <Filter text={text} shown={shown.length} total={columns.length} onInput={setText} />}
      <LongList class="columns" items={shown} most={MOST_LISTED}>
        {(column) => (
          <li key={column.name}>
            <ColumnLink column={column} isCurrent={column === current} />{' '}
            <span class="muted">{column.type}</span>
            <Description column={column} />
          </li>
        )}
      </LongList>
      <Doubt table={table} />
    </>
  );
}

interface FilterProps {
  text: string;
  shown: number;
  total: number;
  onInput(text: string): void;
}

export function Filter({ text, shown, total, onInput }: FilterProps) {
  return (
    <p class="column-filter">
      <input
        type="search"
        aria-label="Filter columns"
        placeholder="Filter by name, type or description"
        spellcheck={false}
        value={text}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
      <span class="muted small unbroken" aria-live="polite">
        {shown < total && `${formatCount(shown)} of `}
        {plural(total, 'column')}
      </span>
    </p>
  );
}

export function ColumnLink({ column, isCurrent }: { column: Column; isCurrent?: boolean }) {
  return (
    <a href={lineageHref(refOf(column))} aria-current={isCurrent} title="Show its lineage">
      <code>{column.name}</code>
    </a>
  );
}

export function Description({ column: { description, from } }: { column: Column }) {
  if (!description) return null;
  return (
    <div>
      {description} {from && <span class="muted">(from {from.fullName})</span>}
    </div>
  );
}

/** Why a table may have more columns than are shown. */
export function Doubt({ table: { unknown, columns } }: { table: Table }) {
  if (unknown === undefined) return null;
  const lead = columns.length > 0 ? 'It may have more columns' : 'Its columns are not known';
  return (
    <p class="muted">
      <Prose text={`${lead}: ${unknown}.`} />
    </p>
  );
}
