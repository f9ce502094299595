import { formatDuration } from '../../../diagnostics/words.ts';
import { formatInstant, localTime } from '../../../schedule/time.ts';
import type { AttemptData, InterventionData, RunData, RunTransform } from '../../data/runs.ts';
import { Section } from '../panel/sections.tsx';
import { CauseText } from '../parts/cause.tsx';
import { UnitLink, When } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { StatusLabel } from '../parts/status.tsx';
import { useProject } from '../project.ts';
import { transformUnit } from '../units.ts';
import { Commit, Fact } from './facts.tsx';

/** Every attempt of each transform whose result does not tell all, as after a retry. */
export function Attempts({ run }: { run: RunData }) {
  const retries = run.interventions.filter(({ isRetry }) => isRetry);
  const repeated = run.transforms.filter(
    ({ attempts, status }) => attempts.length > 1 || attempts.some((attempt) => attempt.status !== status),
  );
  if (repeated.length === 0) return null;
  return (
    <Section title="Attempts">
      <LongList class="cards" items={repeated} most={5}>
        {(transform) => <AttemptsOf key={transform.id} transform={transform} retries={retries} />}
      </LongList>
    </Section>
  );
}

function AttemptsOf({ transform, retries }: { transform: RunTransform; retries: InterventionData[] }) {
  const { id, revision, attempts } = transform;
  const retryBefore = (index: number) => {
    const [previous, next] = [attempts[index - 1], attempts[index]];
    return previous && next && retries.findLast(({ at }) => at > previous.startedAt && at <= next.startedAt);
  };
  return (
    <li class="card">
      <p>
        <strong>
          <UnitLink unit={transformUnit(id)} />
        </strong>{' '}
        <span class="muted">is at revision {revision}</span>
      </p>
      <ol class="attempts">
        {attempts.map((attempt, index) => (
          <li key={index} class={attempt.status}>
            <AttemptFacts attempt={attempt} number={index + 1} retry={retryBefore(index)} />
            <CauseText cause={attempt} status={attempt.status} />
          </li>
        ))}
      </ol>
    </li>
  );
}

interface FactsProps {
  attempt: AttemptData;
  number: number;
  /** The one that led to it. */
  retry: InterventionData | undefined;
}

function AttemptFacts({ attempt, number, retry }: FactsProps) {
  const { status, startedAt, duration, gitCommit, interval } = attempt;
  const { timezone } = useProject();
  return (
    <p class="facts">
      <span>Attempt {number}</span> <StatusLabel status={status} />{' '}
      <time dateTime={new Date(startedAt).toISOString()} title={timezone}>
        {/* With its seconds, since attempts follow each other closely. */}
        {formatInstant(startedAt, timezone) + localTime(startedAt, timezone).slice(-3)}
      </time>{' '}
      {duration !== null && <Fact name="took">{formatDuration(duration)}</Fact>}
      {gitCommit && <Commit hash={gitCommit} />}
      {interval && <Fact name="interval">{interval}</Fact>}
      {retry && (
        <Fact name="retried by">
          {retry.actor}, <When at={retry.at} />
        </Fact>
      )}
    </p>
  );
}
