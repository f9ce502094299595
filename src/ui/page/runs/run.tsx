import { useEffect, useState } from 'preact/hooks';
import { formatDuration, shellWord } from '../../../diagnostics/words.ts';
import type { Verdict } from '../../../gates/judge.ts';
import type { RunData, RunTransform } from '../../data/runs.ts';
import { Section } from '../panel/sections.tsx';
import { Command } from '../parts/command.tsx';
import { UnitLink, When } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { Empty, Pending } from '../parts/messages.tsx';
import { StatusCounts, StatusLabel } from '../parts/status.tsx';
import { type Shown, useProject } from '../project.ts';
import { IS_FILE, useResource } from '../resources.ts';
import { transformUnit, unitKey } from '../units.ts';
import { Attempts } from './attempts.tsx';
import { Commit, Fact } from './facts.tsx';
import { Gantt } from './gantt.tsx';
import { useKeptScroll } from './kept-scroll.ts';
import { Endings, Obstacles, Outputs } from './outcomes.tsx';
import { RunKind, RunStatus } from './runs.tsx';
import { SteppedIn } from './stepped-in.tsx';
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
  const { history } = useProject().status;
  useKeptScroll(id, data !== undefined);
  if (data) return <Run run={data} />;
  if (history === 'unavailable') return <Empty title={`Run ${id} cannot be read`} />;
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
  const others = run.transforms.filter(({ status }) => status !== 'failed');
  const isLive = run.finishedAt === null && !run.abandoned;
  // Under Causes are the commands for what a plain retry would not get past.
  const retryHelps =
    run.status !== 'success' && run.kind !== 'mark' && (run.obstacles.length === 0 || failures.length > 0);
  return (
    <div class="sheet wide run-sheet">
      <header class="title">
        <h1>Run {run.id}</h1>
        <RunStatus run={run} />
        {isLive && <Command words={`cancel ${run.id}`} action={{ kind: 'cancel', run: run.id }} />}
        {!isLive && retryHelps && (
          <Command words={`retry ${run.id}`} action={{ kind: 'retry', run: run.id }} />
        )}
      </header>
      <p class="facts">
        <RunKind run={run} />
        <Fact name="started">
          <When at={run.startedAt} />
          {run.startedBy && ` by ${run.startedBy}`}
        </Fact>
        {!run.abandoned && run.worked !== null && (
          <Fact name={isLive ? 'so far' : 'took'}>
            {formatDuration(run.worked + (isLive ? now - run.now : 0))}
          </Fact>
        )}
        <Fact name="run date">{run.date}</Fact>
        {run.step && <Fact name="step">{run.step}</Fact>}
        {run.gitCommit && <Commit hash={run.gitCommit} />}
      </p>
      {run.merge && (
        <div class="card edged skipped">
          <p>{run.merge.text.replace(/^run/, 'Run')}</p>
          {run.merge.backfill && <Command {...run.merge.backfill} />}
        </div>
      )}
      <Obstacles obstacles={run.obstacles} />
      <Endings title="Errors" tone="failed" transforms={failures} />
      <Endings title="Warnings" tone="skipped" transforms={others.filter(({ warnings }) => warnings)} />
      <SteppedIn interventions={run.interventions} />
      <Attempts run={run} />
      <Outputs transforms={others.filter(({ output, warnings }) => output && !warnings)} />
      <Intervals transforms={run.transforms.filter(({ interval }) => interval)} />
      {run.gates.length > 0 && <Gates gates={run.gates} consumed={run.consumed} />}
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

function Intervals({ transforms }: { transforms: RunTransform[] }) {
  if (transforms.length === 0) return null;
  return (
    <Section title="Intervals">
      <LongList class="card lines" items={transforms} most={10}>
        {({ id, interval }) => (
          <li key={id}>
            <UnitLink unit={transformUnit(id)} /> <span>{interval}</span>
          </li>
        )}
      </LongList>
    </Section>
  );
}

function Gates({ gates, consumed }: Pick<RunData, 'gates' | 'consumed'>) {
  return (
    <Section title="Gates">
      <table class="card gates">
        <thead>
          <tr>
            <th>At</th>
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
              <td class="muted">
                <When at={at} />
              </td>
              <td>
                <UnitLink unit={owner} />
              </td>
              <td class="on">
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
      {consumed.length > 0 && (
        <LongList class="card lines" items={consumed} most={10}>
          {(text) => <li>{text}</li>}
        </LongList>
      )}
    </Section>
  );
}
