import { formatDuration } from '../../../diagnostics/words.ts';
import type { RunSummary } from '../../data/runs.ts';
import type { StatusData } from '../../data/status.ts';
import { Command } from '../parts/command.tsx';
import { RunLink, When } from '../parts/links.tsx';
import { Empty, Pending } from '../parts/messages.tsx';
import { StatusCounts, StatusLabel } from '../parts/status.tsx';
import { useProject } from '../project.ts';
import { IS_FILE, useResource } from '../resources.ts';
import { hrefOf, type Route } from '../route.ts';

export function RunsView({ route }: { route: Route }) {
  const { status, timezone } = useProject();
  const before = route.query.get('before') ?? '';
  const { data, problem } = useResource('runs', before);
  if (status.history !== 'some') return <NoRuns history={status.history} />;
  if (problem === 'missing') {
    return (
      <Empty title="There is no such page of runs">
        <a href="#/runs">Go to the latest</a>
      </Empty>
    );
  }
  if (!data) return <Pending problem={problem} />;
  return (
    <div class="sheet wide">
      <header class="title">
        <h1>Runs</h1>
        <span class="muted">times in {timezone}</span>
        {!IS_FILE && (before || data.hasOlder) && (
          <nav class="segmented" aria-label="Pages">
            {before && <a href="#/runs">Latest</a>}
            {data.hasOlder && (
              <a href={hrefOf('runs', '', { before: String(data.runs.at(-1)?.id) })}>Older</a>
            )}
          </nav>
        )}
      </header>
      <table class="card runs">
        <thead>
          <tr>
            <th>Run</th>
            <th>Status</th>
            <th>Kind</th>
            <th>Started</th>
            <th class="number">Duration</th>
            <th>Transforms</th>
          </tr>
        </thead>
        <tbody>
          {data.runs.map((run) => (
            <RunRow key={run.id} run={run} />
          ))}
        </tbody>
      </table>
      {IS_FILE && data.hasOlder && <p class="muted">Older runs are not in this file.</p>}
    </div>
  );
}

function RunRow({ run }: { run: RunSummary }) {
  const { id, startedAt, finishedAt, worked, counts } = run;
  return (
    <tr>
      <td>
        <RunLink run={id} />
      </td>
      <td>
        <RunStatus run={run} />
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
