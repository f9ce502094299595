import type { InterventionData } from '../../data/runs.ts';
import type { WeekData } from '../../data/timetable.ts';
import { Section } from '../panel/sections.tsx';
import { When } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { PauseList } from '../parts/pauses.tsx';
import { useProject } from '../project.ts';
import { hrefOf, unitHref } from '../route.ts';

/** The pauses in force, and what `etlcraft history` lists beside the runs, for this week. */
export function WeekNotes({ week: { missed, interventions } }: { week: WeekData }) {
  const { pauses } = useProject().status;
  return (
    <div class="week-notes">
      {pauses.length > 0 && (
        <Section title="Paused now">
          <PauseList pauses={pauses} />
        </Section>
      )}
      {missed.length > 0 && (
        <Section title="Missed ticks">
          <LongList class="rows" items={missed} most={5}>
            {(message) => <li key={message}>{message}</li>}
          </LongList>
        </Section>
      )}
      {interventions.length > 0 && (
        <Section title="Stepped in">
          <LongList class="rows" items={interventions} most={5}>
            {(intervention) => <Intervention key={intervention.id} {...intervention} />}
          </LongList>
        </Section>
      )}
    </div>
  );
}

function Intervention({ at, actor, what, subject, note }: InterventionData) {
  const href = subject && (subject.kind === 'run' ? hrefOf('runs', subject.name) : unitHref(subject));
  return (
    <li>
      <div>
        {href ? <a href={href}>{what}</a> : what}
        <p class="muted">
          by {actor}, <When at={at} />
        </p>
        {note && <p class="description">{note}</p>}
      </div>
    </li>
  );
}
