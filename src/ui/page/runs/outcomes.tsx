import { endedAs } from '../../../explain/reasons.ts';
import type { ObstacleData, RunTransform } from '../../data/runs.ts';
import { Section } from '../panel/sections.tsx';
import { CauseText } from '../parts/cause.tsx';
import { RunLink, UnitLink } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { Remedies } from '../parts/remedies.tsx';
import { transformUnit } from '../units.ts';

// What went wrong in a run, and what its transforms had to say.

export function Obstacles({ obstacles }: { obstacles: ObstacleData[] }) {
  if (obstacles.length === 0) return null;
  return (
    <Section title="Causes">
      <LongList class="cards" items={obstacles} most={3}>
        {(obstacle) => <Obstacle key={obstacle.stopped[0]} obstacle={obstacle} />}
      </LongList>
    </Section>
  );
}

function Obstacle({
  obstacle: { stopped, status, reason, firstCause, remedies },
}: {
  obstacle: ObstacleData;
}) {
  const [first = '', ...others] = stopped;
  return (
    <li class={`card edged ${status}`}>
      <p>
        <Name id={first} />{' '}
        {others.length === 0
          ? endedAs(status)
          : `and ${others.length} more ${endedAs(status).replace('was', 'were')}`}
      </p>
      <CauseText cause={reason} status={status} />
      {firstCause && (
        <div class={`first-cause ${firstCause.status}`}>
          <p>
            <strong>
              <UnitLink unit={firstCause.unit} />
            </strong>{' '}
            {firstCause.status === 'success' ? 'has since succeeded' : endedAs(firstCause.status)} in{' '}
            <RunLink run={firstCause.run} />
          </p>
          <CauseText cause={firstCause} status={firstCause.status} />
        </div>
      )}
      <Remedies remedies={remedies} />
    </li>
  );
}

/** `tone` is the status whose colour the cards take. */
export function Endings({
  title,
  tone,
  transforms,
}: {
  title: string;
  tone: string;
  transforms: RunTransform[];
}) {
  if (transforms.length === 0) return null;
  return (
    <Section title={title}>
      <LongList class="cards" items={transforms} most={3}>
        {(transform) => (
          <li key={transform.id} class={`card edged ${tone}`}>
            <p>
              <Name id={transform.id} /> {endedAs(transform.status)}
              {transform.attempts.length > 1 && ` after ${transform.attempts.length} attempts`}
            </p>
            <CauseText cause={transform} status={transform.status} />
          </li>
        )}
      </LongList>
    </Section>
  );
}

export function Outputs({ transforms }: { transforms: RunTransform[] }) {
  if (transforms.length === 0) return null;
  return (
    <Section title="Output">
      <LongList class="cards" items={transforms} most={10}>
        {({ id, output }) => (
          <li key={id} class="card none">
            <details open={transforms.length === 1}>
              <summary>{id}</summary>
              <pre class="message">{output?.join('\n')}</pre>
            </details>
          </li>
        )}
      </LongList>
    </Section>
  );
}

function Name({ id }: { id: string }) {
  return (
    <strong>
      <UnitLink unit={transformUnit(id)} />
    </strong>
  );
}
