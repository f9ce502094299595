import { listed, plural } from '../../../diagnostics/words.ts';
import { formatInstant } from '../../../schedule/time.ts';
import type { PlanData } from '../../data.ts';
import { Command } from '../parts/command.tsx';
import { UnitLink } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { StatusMark } from '../parts/status.tsx';
import { useProject } from '../project.ts';
import { describeUnit, transformUnit } from '../units.ts';
import { Section } from './sections.tsx';

export function TickPanel({ at, plan: { schedules, transforms, held } }: { at: number; plan: PlanData }) {
  const { timezone } = useProject();
  return (
    <aside class="panel slim" aria-label="Tick">
      <header>
        <p class="muted">tick of {listed(schedules.map(describeUnit), 4)}</p>
        <h1>{formatInstant(at, timezone)}</h1>
      </header>
      <Section title={`Runs ${plural(transforms.length, 'transform')}`}>
        <LongList class="rows" items={transforms} most={12}>
          {(id) => (
            <li key={id}>
              <UnitLink unit={transformUnit(id)} />
            </li>
          )}
        </LongList>
      </Section>
      {held.length > 0 && (
        <Section title={`Holds ${plural(held.length, 'transform')}`}>
          <LongList class="rows" items={held} most={6}>
            {({ id, because }) => (
              <li key={id}>
                <StatusMark status="held" />
                <div>
                  <UnitLink unit={transformUnit(id)} />
                  <p class="muted">{because}</p>
                </div>
              </li>
            )}
          </LongList>
        </Section>
      )}
      <Section title="Run it">
        <Command words={`run --at ${new Date(at).toISOString().slice(0, 16)}Z`} />
      </Section>
    </aside>
  );
}
