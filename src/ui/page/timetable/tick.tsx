import { useEffect, useRef } from 'preact/hooks';
import { listed, plural } from '../../../diagnostics/words.ts';
import type { Unit } from '../../../manifest/graph.ts';
import { formatInstant } from '../../../schedule/time.ts';
import type { PlanData, TickData, WeekData } from '../../data/timetable.ts';
import { Section } from '../panel/sections.tsx';
import { Command } from '../parts/command.tsx';
import { UnitLink } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { StatusMark } from '../parts/status.tsx';
import { useProject } from '../project.ts';
import { describeUnit, transformUnit, unitKey } from '../units.ts';
import { Outcome } from './outcome.tsx';

interface Props {
  tick: TickData;
  week: WeekData;
  /** By the reader, and not by default. */
  isChosen: boolean;
}

export function TickPanel({ tick, week, isChosen }: Props) {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    // On a narrow screen it stands under the week.
    if (isChosen) panel.current?.scrollIntoView({ block: 'nearest' });
  }, [isChosen]);
  const { timezone, status } = useProject();
  const { at, outcomes } = tick;
  const plan = planOf(tick, week);
  const isPast = at <= status.now;
  const schedules = schedulesOf(tick, week).map(describeUnit);
  return (
    <aside ref={panel} class="panel slim" aria-label="Tick">
      <header>
        <p class="muted">tick{schedules.length > 0 && ` of ${listed(schedules, 4)}`}</p>
        <h1>{formatInstant(at, timezone)}</h1>
      </header>
      {outcomes.length > 0 && (
        <Section title={isPast ? 'What became of it' : 'As things stand'}>
          <LongList class="outcomes" items={outcomes} most={6}>
            {(outcome) => (
              <Outcome
                key={`${outcome.is} ${outcome.run?.id} ${outcome.schedules[0]}`}
                outcome={outcome}
                week={week}
              />
            )}
          </LongList>
        </Section>
      )}
      {plan && isPast && <p class="muted plan-note">With today’s files and pauses, this tick:</p>}
      {plan && <Plan at={at} plan={plan} ids={week.ids} />}
    </aside>
  );
}

function Plan({ at, plan, ids }: { at: number; plan: PlanData; ids: WeekData['ids'] }) {
  const link = (index: number) => <UnitLink unit={transformUnit(ids[index] ?? '')} />;
  const row = (index: number) => <li key={index}>{link(index)}</li>;
  return (
    <>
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
    </>
  );
}

export function planOf({ plan }: TickData, week: WeekData): PlanData | undefined {
  return plan === undefined ? undefined : week.plans[plan];
}

/** Those on record, and those that fire then as the project stands. */
export function schedulesOf(tick: TickData, week: WeekData): Unit[] {
  const recorded = tick.outcomes.flatMap(({ schedules }) =>
    schedules.flatMap((index) => week.schedules[index] ?? []),
  );
  const all = [...recorded, ...(planOf(tick, week)?.schedules ?? [])];
  return [...new Map(all.map((unit) => [unitKey(unit), unit])).values()];
}

export function countHeld({ holds }: PlanData): number {
  return holds.reduce((count, { transforms }) => count + transforms.length, 0);
}
