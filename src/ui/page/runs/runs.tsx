import { formatDuration, listed } from '../../../diagnostics/words.ts';
import { naturalOrder } from '../../data/order.ts';
import { parseRunQuery, type RunQuery } from '../../data/run-query.ts';
import type { RunListData, RunSummary } from '../../data/runs.ts';
import type { StatusData } from '../../data/status.ts';
import { Section } from '../panel/sections.tsx';
import { Command } from '../parts/command.tsx';
import { RunLink, UnitLink, When } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { Empty, Pending, Prose } from '../parts/messages.tsx';
import { StatusCounts, StatusLabel, StatusMark } from '../parts/status.tsx';
import { STATUSES, useProject } from '../project.ts';
import { IS_FILE } from '../resources.ts';
import type { Route } from '../route.ts';
import { groupUnit } from '../units.ts';
import { Filters, listHref } from './filters.tsx';
import { useKeptScroll } from './kept-scroll.ts';
import { useRunList } from './list.ts';
import { SteppedIn } from './stepped-in.tsx';

const MOST_GROUPS = 3;

export function RunsView({ route }: { route: Route }) {
  const { status, timezone } = useProject();
  const { query, faults } = parseRunQuery(route.query);
  const { data, problem } = useRunList(query);
  useKeptScroll(String(route.query), data !== undefined);
  if (status.history !== 'some') return <NoRuns history={status.history} />;
  const shown = faults.length === 0 ? data : undefined;
  return (
    <div class="sheet wide run-sheet">
      <header class="title">
        <h1>Runs</h1>
        <span class="muted">times in {timezone}</span>
        {shown && <Pages list={shown} query={query} label="Pages" />}
      </header>
      <Filters query={query} />
      {faults.length > 0 && <Faults faults={faults} />}
      {faults.length === 0 && !data && <Pending problem={problem} />}
      {shown && <RunList list={shown} query={query} />}
    </div>
  );
}

function Faults({ faults }: { faults: string[] }) {
  return (
    <div class="card edged failed" role="alert">
      {faults.map((fault) => (
        <p key={fault}>
          <Prose text={fault} />
        </p>
      ))}
      <p>
        Choose again above, or <a href="#/runs">show all runs</a>.
      </p>
    </div>
  );
}

function Pages({ list, query, label }: { list: RunListData; query: RunQuery; label: string }) {
  const { runs, hasNewer, hasOlder } = list;
  const [newest, oldest] = [runs[0], runs.at(-1)];
  if (IS_FILE || !newest || !oldest || !(hasNewer || hasOlder)) return null;
  return (
    <nav class="segmented pages" aria-label={label}>
      {hasNewer && <a href={listHref(query)}>Latest</a>}
      {hasNewer && <a href={listHref(query, { after: String(newest.id) })}>Newer</a>}
      {hasOlder && <a href={listHref(query, { before: String(oldest.id) })}>Older</a>}
    </nav>
  );
}

function RunList({ list, query }: { list: RunListData; query: RunQuery }) {
  return (
    <>
      {list.runs.length === 0 ? <NoMatch query={query} /> : <RunTable runs={list.runs} query={query} />}
      <Pages list={list} query={query} label="Pages, after the list" />
      {IS_FILE && list.hasOlder && <p class="muted">Older runs are not in this file.</p>}
      {list.missed.length > 0 && (
        <Section title="Missed">
          <LongList class="card lines" items={list.missed} most={10}>
            {(text) => <li>{text}</li>}
          </LongList>
        </Section>
      )}
      <SteppedIn interventions={list.interventions} />
    </>
  );
}

function NoMatch({ query }: { query: RunQuery }) {
  const { group, before, after } = query;
  const isKnown = useProject().status.groups.some(({ name }) => name === group);
  return (
    <p class="card" role="status">
      {before || after ? (
        <>
          There are no such runs {before ? `before run ${before}` : `after run ${after}`}.{' '}
          <a href={listHref(query)}>Go to the latest</a>
        </>
      ) : (
        'No run matches these filters.'
      )}
      {group && !isKnown && ` The project has no group "${group}".`}
    </p>
  );
}

function RunTable({ runs, query }: { runs: RunSummary[]; query: RunQuery }) {
  return (
    <table class="card runs">
      <thead>
        <tr>
          <th>Run</th>
          <th>Status</th>
          <th>Groups</th>
          <th>Kind</th>
          <th>Started</th>
          <th class="number">Duration</th>
          <th>Transforms</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <RunRow key={run.id} run={run} wanted={query.group} />
        ))}
      </tbody>
    </table>
  );
}

/** The group that was asked for comes first, and then those that matter most. */
function Groups({ groups, wanted }: Pick<RunSummary, 'groups'> & { wanted: string | undefined }) {
  const rank = ({ name, status }: RunSummary['groups'][number]) =>
    name === wanted ? -1 : STATUSES.indexOf(status);
  const sorted = groups.toSorted((a, b) => rank(a) - rank(b) || naturalOrder(a.name, b.name));
  const rest = sorted.slice(MOST_GROUPS).map(({ name }) => name);
  return (
    <span class="counts">
      {sorted.slice(0, MOST_GROUPS).map(({ name, status }) => (
        <span key={name} class="marked">
          <StatusMark status={status} /> <UnitLink unit={groupUnit(name)} text={name} />
        </span>
      ))}
      {rest.length > 0 && (
        <span class="muted" title={listed(rest, 30)}>
          and {rest.length} more
        </span>
      )}
    </span>
  );
}

function RunRow({ run, wanted }: { run: RunSummary; wanted: string | undefined }) {
  const { id, startedAt, finishedAt, worked, counts } = run;
  return (
    <tr>
      <td>
        <RunLink run={id} />
      </td>
      <td>
        <RunStatus run={run} />
      </td>
      <td class="groups">
        <Groups groups={run.groups} wanted={wanted} />
      </td>
      <td>
        <RunKind run={run} />
      </td>
      <td>
        <When at={startedAt} />
      </td>
      <td class="number">{finishedAt !== null && worked !== null && formatDuration(worked)}</td>
      <td>
        <StatusCounts counts={counts} />
      </td>
    </tr>
  );
}

export function RunStatus({ run }: { run: RunSummary }) {
  return run.abandoned ? (
    <StatusLabel status="cancelled" text="abandoned" />
  ) : (
    <StatusLabel status={run.status} />
  );
}

export function RunKind({ run: { kind, tickAt, date, revision } }: { run: RunSummary }) {
  return (
    <span>
      {kind}
      {tickAt !== null && (
        <span class="muted">
          {' for '}
          <When at={tickAt} />
        </span>
      )}
      {kind === 'backfill' && <span class="muted"> of {date}</span>}
      {revision > 1 && <span class="muted">, revision {revision}</span>}
    </span>
  );
}

function NoRuns({ history }: Pick<StatusData, 'history'>) {
  if (history === 'unavailable') return <Empty title="The runs cannot be read" />;
  if (history === 'left-out') return <Empty title="This file was written without runs" />;
  return (
    <Empty title="No runs yet">
      <p>To run every transform once:</p>
      <Command words="run" />
      <p>To run them on their schedules:</p>
      <Command words="scheduler" />
    </Empty>
  );
}
