import { useEffect, useRef } from 'preact/hooks';
import { plural } from '../../diagnostics/words.ts';
import type { SourceCheckData, SourceData } from '../data/sources.ts';
import { Command } from './parts/command.tsx';
import { UnitLink, When } from './parts/links.tsx';
import { LongList } from './parts/long-list.tsx';
import { Empty, Pending, Prose } from './parts/messages.tsx';
import { FRESHNESS, StatusLabel } from './parts/status.tsx';
import { useProject } from './project.ts';
import { useResource } from './resources.ts';
import type { Route } from './route.ts';
import { transformUnit, unitKey } from './units.ts';

const WORST_FIRST = ['error', 'warn', undefined, 'fresh'];

/** The declared sources, as a scheduler last found them. */
export function SourcesView({ route }: { route: Route }) {
  const { timezone } = useProject();
  const { data: sources, problem } = useResource('sources');
  if (!sources) return <Pending problem={problem} />;
  if (sources.length === 0) {
    return (
      <Empty title="No source is declared">
        <p>
          <Prose text="To watch how fresh a table is, give it `loaded_at` and `error_after` under `sources` in `etlcraft.yml`." />
        </p>
      </Empty>
    );
  }
  const ordered = WORST_FIRST.flatMap((status) => sources.filter(({ check }) => check?.status === status));
  const isUnknown = route.key !== '' && !sources.some(({ table }) => table === route.key);
  return (
    <div class="sheet wide">
      <header class="title">
        <h1>Sources</h1>
        <span class="muted">
          {plural(sources.length, 'source')}, as a scheduler last found them · times in {timezone}
        </span>
        {sources.some(({ loadedAt }) => loadedAt) && <Command words="freshness" />}
      </header>
      {isUnknown && <p>{route.key} is not a declared source.</p>}
      <div class="cards">
        {ordered.map((source) => (
          <Source key={source.table} source={source} isSelected={source.table === route.key} />
        ))}
      </div>
    </div>
  );
}

function Source({ source, isSelected }: { source: SourceData; isSelected: boolean }) {
  const { table, description, check, readers, writers, gates } = source;
  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    if (isSelected) card.current?.scrollIntoView({ block: 'nearest' });
  }, [isSelected]);
  const tone = check ? FRESHNESS[check.status] : 'none';
  return (
    <article ref={card} class={`card edged source-card ${tone}`} aria-label={table} aria-current={isSelected}>
      <header class="title">
        <h2>{table}</h2>
        <StatusLabel status={tone} text={check?.status ?? 'not checked'} />
      </header>
      {description && <p class="description muted">{description}</p>}
      {check ? <Remarks check={check} /> : <Unchecked source={source} />}
      <dl>
        {check && <Finding check={check} column={source.loadedAt} />}
        <div>
          <dt>Limits</dt>
          {source.warnAfter && <dd>warn after {source.warnAfter}</dd>}
          {source.errorAfter && <dd>error after {source.errorAfter}</dd>}
          {!source.warnAfter && !source.errorAfter && <dd class="muted">none</dd>}
        </div>
        {writers.length > 0 && <Transforms title="Loaded by" ids={writers} />}
        <Transforms title="Read by" ids={readers} />
        <div>
          <dt>Gates that wait for it</dt>
          <dd>
            {gates.length === 0 && <span class="muted">none</span>}
            <LongList class="" items={gates} most={4}>
              {({ owner, wait }) => (
                <li key={unitKey(owner)}>
                  <UnitLink unit={owner} /> <span class="muted unbroken">up to {wait}</span>
                </li>
              )}
            </LongList>
          </dd>
        </div>
      </dl>
    </article>
  );
}

function Finding({ check, column }: { check: SourceCheckData; column: string | undefined }) {
  const { newest, checkedAt, checkedAgo } = check;
  return (
    <>
      <div>
        <dt>Newest {column}</dt>
        <dd>{newest?.time ?? 'none'}</dd>
        {newest && <dd class="muted">{newest.age} old when checked</dd>}
      </div>
      <div>
        <dt>Checked</dt>
        <dd>
          <When at={checkedAt} />
        </dd>
        <dd class="muted">{checkedAgo} ago</dd>
      </div>
    </>
  );
}

function Remarks({ check: { remark, help, becomes } }: { check: SourceCheckData }) {
  return (
    <>
      {remark && <p class="message">{remark}</p>}
      {help && (
        <p>
          <Prose text={help} />
        </p>
      )}
      {becomes && (
        <p>
          <Prose text={`Unless it was loaded after this check, it is now past its \`${becomes}_after\`.`} />
        </p>
      )}
    </>
  );
}

function Unchecked({ source }: { source: SourceData }) {
  const { status, index } = useProject();
  const why = () => {
    if (!source.loadedAt)
      return 'To have it checked, give it `loaded_at`, and `warn_after` or `error_after`, in `etlcraft.yml`.';
    if (!source.warnAfter && !source.errorAfter)
      return 'A scheduler checks it once it has `warn_after` or `error_after`. `etlcraft freshness` looks at it now.';
    if (index.outline.environment)
      return 'No scheduler works in an environment. `etlcraft freshness` looks at it now.';
    if (status.history === 'unavailable') return 'Its checks are in the audit store, which cannot be read.';
    if (status.history === 'left-out') return 'This file was written without records.';
    return 'No scheduler has checked it yet: `etlcraft scheduler` and `etlcraft tick` do. `etlcraft freshness` looks at it now, and records nothing.';
  };
  return (
    <p>
      <Prose text={why()} />
    </p>
  );
}

function Transforms({ title, ids }: { title: string; ids: string[] }) {
  return (
    <div>
      <dt>{title}</dt>
      <dd>
        {ids.length === 0 && <span class="muted">none</span>}
        <LongList class="" items={ids} most={4}>
          {(id) => (
            <li key={id}>
              <UnitLink unit={transformUnit(id)} />
            </li>
          )}
        </LongList>
      </dd>
    </div>
  );
}
