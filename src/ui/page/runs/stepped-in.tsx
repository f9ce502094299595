import type { InterventionData } from '../../data/runs.ts';
import { Section } from '../panel/sections.tsx';
import { When } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';

export function SteppedIn({ interventions }: { interventions: InterventionData[] }) {
  if (interventions.length === 0) return null;
  return (
    <Section title="Stepped in">
      <LongList class="card lines" items={interventions} most={10}>
        {({ id, what, actor, note, at }) => (
          <li key={id}>
            <span class="muted">
              <When at={at} />
            </span>{' '}
            <strong>{actor}</strong> <span>{note ? `${what}: ${note}` : what}</span>
          </li>
        )}
      </LongList>
    </Section>
  );
}
