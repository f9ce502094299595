import { useEffect, useState } from 'preact/hooks';
import { formatDuration, shellWord } from '../../../diagnostics/words.ts';
import { endedAs } from '../../../explain/reasons.ts';
import type { Verdict } from '../../../gates/judge.ts';
import type { RunData, RunTransform } from '../../data/runs.ts';
import { Section } from '../panel/sections.tsx';
import { CauseText } from '../parts/cause.tsx';
import { Command } from '../parts/command.tsx';
import { UnitLink, When } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { Empty, Pending } from '../parts/messages.tsx';
import { StatusCounts, StatusLabel } from '../parts/status.tsx';
import type { Shown } from '../project.ts';
import { IS_FILE, useResource } from '../resources.ts';
import { transformUnit, unitKey } from '../units.ts';
import { Gantt } from './gantt.tsx';
import { RunKind, RunStatus } from './runs.tsx';
import { lastRecorded } from './timeline.ts';

const CLOCK_MS = 1000;

const VERDICTS: Record<Verdict, { status: Shown; text: string }> = {
  satisfied: { status: 'success', text: 'satisfied' },
  not_satisfied: { status: 'skipped', text: 'not satisfied' },
  bypassed: { status: 'cancelled', text: 'bypassed' },
  held: { status: 'held', text: 'waited' },
};

export function RunView({ id }: { id: string }) {
  const { data, problem } = useResource('run', id);
  if (data) return <Run run={data} />;
  if (problem !== 'missing') return <Pending problem={problem} />;
  return (
    <Empty title={IS_FILE ? `Run ${id} is not in this file` : `There is no run ${id}`}>
      <a href="#/runs">Go to the runs</a>
      {IS_FILE && <Command words={`history --run ${shellWord(id)}`} />}
    </Empty>
  );
}

function Run({ run }: { run: RunData }) {
  const now = useServerClock(run);
  const failures = run.transforms.filter(({ status }) => status === 'failed');
  const isLive = run.finishedAt === null && !run.abandoned;
  return (
    <div class="sheet wide">
      <header class="title">
        <h1>Run {run.id}</h1>
        <RunStatus run={run} />
        {isLive && <Command words={`cancel ${run.id}`} action={{ kind: 'cancel', run: run.id }} />}
        {!isLive && run.status !== 'success' && run.kind !== 'mark' && (
          <Command words={`retry ${run.id}`} action={{ kind: 'retry', run: run.id }} />
        )}
      </header>
      <p class="facts">
        <RunKind run={run} />
        <span>
          <span class="muted">started</span> <When at={run.startedAt} />
        </span>
        {!run.abandoned && run.worked !== null && (
          <span>
            <span class="muted">{isLive ? 'so far' : 'took'}</span>{' '}
            {formatDuration(run.worked + (isLive ? now - run.now : 0))}
          </span>
        )}
        <span>
          <span class="muted">run date</span> {run.date}
        </span>
        {run.gitCommit && (
          <span>
            <span class="muted">commit</span> <code>{run.gitCommit.slice(0, 10)}</code>
          </span>
        )}
      </p>
      {failures.length > 0 && <Errors failures={failures} />}
      {run.gates.length > 0 && <Gates gates={run.gates} />}
      <Section title="Transforms">
        <StatusCounts counts={run.counts} />
        <Gantt transforms={run.transforms} now={run.abandoned ? lastRecorded(run.transforms) : now} />
      </Section>
    </div>
  );
}

/** The server's time, which goes on between its answers while the run is live. */
function useServerClock({ now, finishedAt, abandoned }: RunData): number {
  const [ticked, setTicked] = useState(now);
  const isLive = finishedAt === null && !abandoned && !IS_FILE;
  useEffect(() => {
    if (!isLive) return;
    const start = performance.now();
    const timer = setInterval(() => setTicked(now + performance.now() - start), CLOCK_MS);
    return () => clearInterval(timer);
  }, [now, isLive]);
  return Math.max(now, ticked);
}

function Errors({ failures }: { failures: RunTransform[] }) {
  return (
    <Section title="Errors">
      <LongList class="cards" items={failures} most={3}>
        {(failure) => (
          <li key={failure.id} class="card edged failed">
            <p>
              <strong>
                <UnitLink unit={transformUnit(failure.id)} />
              </strong>{' '}
              {endedAs(failure.status)}
              {failure.attempts.length > 1 && ` after ${failure.attempts.length} attempts`}
            </p>
            <CauseText cause={failure} status={failure.status} />
          </li>
        )}
      </LongList>
    </Section>
  );
}

function Gates({ gates }: Pick<RunData, 'gates'>) {
  return (
    <Section title="Gates">
      <table class="card">
        <thead>
          <tr>
            <th>Gate of</th>
            <th>On</th>
            <th>Type</th>
            <th>Decision</th>
            <th>Because</th>
          </tr>
        </thead>
        <tbody>
          {gates.map(({ owner, upstream, type, verdict, found, at }) => (
            <tr key={`${unitKey(owner)} ${unitKey(upstream)} ${verdict} ${at}`}>
              <td>
                <UnitLink unit={owner} />
              </td>
              <td>
                <UnitLink unit={upstream} />
              </td>
              <td>{type}</td>
              <td>
                <StatusLabel {...VERDICTS[verdict]} />
              </td>
              <td>{found}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
