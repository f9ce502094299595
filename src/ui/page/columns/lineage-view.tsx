import { useMemo } from 'preact/hooks';
import type { ColumnLineage } from '../../../check/columns/lineage.ts';
import type { ColumnRef } from '../../../check/columns/traced.ts';
import { shellWord } from '../../../diagnostics/words.ts';
import { Section } from '../panel/sections.tsx';
import { Command } from '../parts/command.tsx';
import { UnitLink } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { Empty, Pending, Prose } from '../parts/messages.tsx';
import type { Route } from '../route.ts';
import { transformUnit } from '../units.ts';
import { AnalysisNote, useAnalysis } from './analysis.tsx';
import { type Catalog, type Column, lineageHref, refOf, tableHref } from './catalog.ts';
import { ColumnList, Description, Doubt } from './column-list.tsx';
import { NoSuchTable, Origin } from './columns-view.tsx';
import { LineageDrawing } from './lineage-drawing.tsx';

const MOST_LISTED = 8;

/** What `etlcraft lineage` says of one column. */
export function LineageView({ route: { key, query } }: { route: Route }) {
  const { catalog } = useAnalysis();
  const name = query.get('column') ?? '';
  const column = catalog?.column({ table: key, column: name });
  const lineage = useMemo(() => column && catalog?.lineageOf(column), [catalog, column]);
  if (!catalog) return <Pending />;
  if (!catalog.isTraced) {
    return (
      <Empty title={`The lineage of ${name} is not worked out`}>
        <AnalysisNote />
      </Empty>
    );
  }
  const table = catalog.table(key);
  if (!table) return <NoSuchTable name={key} />;
  if (!column || !lineage) {
    return (
      <Empty title={`${key} is not known to have a column ${name}`}>
        <AnalysisNote />
        <Doubt table={table} />
        <a href={tableHref(key)}>See its columns</a>
      </Empty>
    );
  }
  return (
    <div class="split">
      <LineageDrawing catalog={catalog} column={column} lineage={lineage} />
      <aside class="panel" aria-label="Details">
        <header>
          <p>
            <a href={tableHref(key)}>{key}</a>
          </p>
          <h1>{name}</h1>
        </header>
        <p class="counts muted">
          {column.type && <span class="tag">{column.type}</span>}
          <span>
            <Origin table={table} />
          </span>
        </p>
        <Description column={column} />
        <AnalysisNote />
        <Reach catalog={catalog} column={column} lineage={lineage} />
        <Section title="Columns of its table">
          <ColumnList key={key} table={table} current={column} />
        </Section>
        <Section title="In a terminal">
          <Command words={`lineage ${shellWord(column.fullName)}`} />
        </Section>
      </aside>
    </div>
  );
}

function Reach({ catalog, column, lineage }: { catalog: Catalog; column: Column; lineage: ColumnLineage }) {
  const { upstream, downstream, usedBy, unknown } = lineage;
  const others = (refs: ColumnRef[]) =>
    [...new Set(refs.flatMap((ref) => catalog.column(ref) ?? []))].filter((other) => other !== column);
  const sources = others(upstream.flows.map(({ from }) => from));
  const uses = others(downstream.flows.map(({ to }) => to));
  return (
    <>
      {unknown.size > 0 && (
        <Section title="Cannot be followed through">
          <LongList class="columns" items={[...unknown]} most={MOST_LISTED}>
            {([id, reason]) => (
              <li key={id}>
                <UnitLink unit={transformUnit(id)} />: <Prose text={reason} />
              </li>
            )}
          </LongList>
        </Section>
      )}
      {column.table.kind === 'written' && (
        <Side title="Comes from" columns={sources} isWhole={upstream.gaps.length === 0} />
      )}
      <Side title="Goes into" columns={uses} isWhole={downstream.gaps.length === 0} />
      {usedBy.length > 0 && (
        <Section title="Only filtered, joined, grouped or sorted by in">
          <LongList class="columns" items={usedBy} most={MOST_LISTED}>
            {(id) => (
              <li key={id}>
                <UnitLink unit={transformUnit(id)} />
              </li>
            )}
          </LongList>
        </Section>
      )}
    </>
  );
}

function Side({ title, columns, isWhole }: { title: string; columns: Column[]; isWhole: boolean }) {
  return (
    <Section title={title}>
      {columns.length === 0 ? (
        <p class="muted">{isWhole ? 'No column.' : 'No column that is known.'}</p>
      ) : (
        <LongList class="columns" items={columns} most={MOST_LISTED}>
          {(column) => (
            <li key={column.fullName}>
              <a href={lineageHref(refOf(column))}>{column.fullName}</a>
            </li>
          )}
        </LongList>
      )}
    </Section>
  );
}
