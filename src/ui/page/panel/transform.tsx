import { nameWord } from '../../../manifest/names.ts';
import type { TransformData } from '../../data/unit.ts';
import { UnitActions } from '../actions/buttons.tsx';
import { useAnalysis } from '../columns/analysis.tsx';
import { tableHref } from '../columns/catalog.ts';
import { Command } from '../parts/command.tsx';
import { UnitLink } from '../parts/links.tsx';
import { StatusLabel } from '../parts/status.tsx';
import { statusOf, useProject } from '../project.ts';
import { useResource } from '../resources.ts';
import { groupUnit, transformUnit } from '../units.ts';
import { Columns } from './columns.tsx';
import { Findings } from './findings.tsx';
import { Absent, Heading, History, Neighbours, Section, Timing } from './sections.tsx';
import { Sql } from './sql.tsx';
import { Tests } from './tests.tsx';
import { Why } from './why.tsx';

export function TransformPanel({ id }: { id: string }) {
  const { index, status } = useProject();
  const { data, problem } = useResource('transform', id);
  const unit = transformUnit(id);
  const outline = index.find(id);
  if (!data || !outline) return <Absent unit={unit} problem={problem} />;
  return (
    <>
      <Heading
        above={<UnitLink unit={groupUnit(outline.group)} text={outline.group} />}
        name={outline.name}
      />
      <p class="counts">
        <StatusLabel status={statusOf(status, id)} />
        {status.paused.includes(id) && <strong>paused</strong>}
        {data.tags.map((tag) => (
          <span key={tag} class="tag">
            {tag}
          </span>
        ))}
      </p>
      <UnitActions subject={unit} />
      {data.description && <p class="description">{data.description}</p>}
      <Why why={data.why} />
      <Section title={data.command ? 'Command' : 'SQL'}>
        {data.command ? (
          <figure class="sql">
            <figcaption class="place">{data.file}</figcaption>
            <pre>{data.command}</pre>
          </figure>
        ) : (
          <Sql file={data.file} sql={data.sql} faultyLine={data.faultyLine} />
        )}
        {data.isEditedSinceFault && (
          <p class="muted">This file has changed since it failed, so no line is marked.</p>
        )}
        <Findings id={id} file={data.file} />
      </Section>
      <Details data={data} />
      <Columns id={id} />
      <History shares={data.history} />
      <Neighbours unit={unit} direction="upstream" />
      <Neighbours unit={unit} direction="downstream" />
      <Section title="Run it">
        <Command words={`run -s ${nameWord(id)}`} />
      </Section>
    </>
  );
}

function Details({ data }: { data: TransformData }) {
  const { readyBy, reads, writes, materialize, renamedFrom, indexes, grants, tests } = data;
  return (
    <Section title="Details">
      <dl>
        <Timing data={data} />
        {readyBy && (
          <>
            <dt>Ready by</dt>
            <dd>{readyBy}</dd>
          </>
        )}
        <Names
          term="Reads"
          areTables
          names={reads.map(({ table, origin }) => [table, origin === 'transform' ? '' : origin])}
        />
        <Names term="Writes" areTables names={writes.map((table) => [table, materialize ?? ''])} />
        {renamedFrom && <Names term="Renamed from" names={[[renamedFrom, '']]} />}
        {indexes.length > 0 && (
          <Names
            term="Indexes"
            names={indexes.map(({ columns, unique }) => [columns, unique ? 'unique' : ''])}
          />
        )}
        {grants.length > 0 && (
          <Names term="Grants" names={grants.map(({ role, privilege }) => [role, privilege])} />
        )}
        <Tests tests={tests} />
      </dl>
    </Section>
  );
}

interface NamesProps {
  term: string;
  names: [name: string, remark: string][];
  areTables?: boolean;
}

function Names({ term, names, areTables }: NamesProps) {
  const { catalog } = useAnalysis();
  return (
    <>
      <dt>{term}</dt>
      <dd>
        {names.length === 0 && <span class="muted">none</span>}
        {names.map(([name, remark]) => (
          <div key={name}>
            <code>{areTables && catalog?.table(name) ? <a href={tableHref(name)}>{name}</a> : name}</code>{' '}
            {remark && <span class="tag">{remark}</span>}
          </div>
        ))}
      </dd>
    </>
  );
}
