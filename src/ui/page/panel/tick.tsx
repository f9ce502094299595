import { listed, plural } from '../../../diagnostics/words.ts';
import { formatInstant } from '../../../schedule/time.ts';
import type { PlanData, WeekData } from '../../data/timetable.ts';
import { Command } from '../parts/command.tsx';
import { UnitLink } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { StatusMark } from '../parts/status.tsx';
import { useProject } from '../project.ts';
import { describeUnit, transformUnit } from '../units.ts';
import { Section } from './sections.tsx';

interface Props {
  at: number;
  plan: PlanData;
  ids: WeekData['ids'];
}

export function TickPanel({ at, plan, ids }: Props) {
  const { timezone } = useProject();
  const link = (index: number) => <UnitLink unit={transformUnit(ids[index] ?? '')} />;
  const row = (index: number) => <li key={index}>{link(index)}</li>;
  return (
    <aside class="panel slim" aria-label="Tick">
      <header>
        <p class="muted">tick of {listed(plan.schedules.map(describeUnit), 4)}</p>
        <h1>{formatInstant(at, timezone)}</h1>
      </header>
      <Section title={`Runs ${plural(plan.transforms.length, 'transform')}`}>
        <LongList class="rows" items={plan.transforms} most={12}>
          {row}
        </LongList>
      </Section>
      {plan.holds.length > 0 && (
        <Section title={`Holds ${plural(countHeld(plan), 'transform')}`}>
          <LongList class="rows" items={plan.holds} most={4}>
            {({ root, until, transforms }) => (
              <li key={root}>
                <StatusMark status="held" />
                <div class="hold">
                  <p class="muted">
                    until {until}, for {link(root)}
                  </p>
                  <LongList class="rows" items={transforms} most={4}>
                    {row}
                  </LongList>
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

export function countHeld({ holds }: PlanData): number {
  return holds.reduce((count, { transforms }) => count + transforms.length, 0);
}
