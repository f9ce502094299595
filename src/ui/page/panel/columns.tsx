import { Fragment } from 'preact';
import { AnalysisNote, useAnalysis } from '../columns/analysis.tsx';
import { tableHref } from '../columns/catalog.ts';
import { ColumnList } from '../columns/column-list.tsx';
import { Section } from './sections.tsx';

export function Columns({ id }: { id: string }) {
  const tables = useAnalysis().catalog?.writtenBy(id) ?? [];
  if (tables.length === 0) return null;
  return (
    <Section title="Columns">
      <AnalysisNote />
      {tables.map((table) => (
        <Fragment key={table.name}>
          {tables.length > 1 && <a href={tableHref(table.name)}>{table.name}</a>}
          <ColumnList table={table} />
        </Fragment>
      ))}
    </Section>
  );
}
