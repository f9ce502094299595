import { nameWord } from '../../../manifest/names.ts';
import { UnitActions } from '../actions/buttons.tsx';
import { Command } from '../parts/command.tsx';
import { UnitLink } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { StatusCounts, StatusMark } from '../parts/status.tsx';
import { countStatuses, STATUSES, statusOf, useProject } from '../project.ts';
import { useResource } from '../resources.ts';
import { groupUnit, transformUnit, unitKey } from '../units.ts';
import { Absent, Heading, History, Neighbours, Section, Timing } from './sections.tsx';
import { Why } from './why.tsx';

export function GroupPanel({ name }: { name: string }) {
  const { index, status } = useProject();
  const { data, problem } = useResource('group', name);
  const unit = groupUnit(name);
  if (!data) return <Absent unit={unit} problem={problem} />;
  const urgency = (id: string) => STATUSES.indexOf(statusOf(status, id));
  const members = index.members(name).toSorted((a, b) => urgency(a.id) - urgency(b.id));
  const paused = new Set(status.paused);
  return (
    <>
      <Heading above="group" name={name} />
      <StatusCounts counts={countStatuses(status, members)} />
      <UnitActions subject={unit} />
      <Why why={data.why} />
      <Section title="Details">
        <dl>
          <Timing data={data} />
        </dl>
      </Section>
      <Section title="Transforms">
        <LongList class="rows" items={members} most={12}>
          {({ id, name: shortName }) => (
            <li key={id}>
              <StatusMark status={statusOf(status, id)} />
              <UnitLink unit={transformUnit(id)} text={shortName} />
              {paused.has(id) && <span class="aside">paused</span>}
            </li>
          )}
        </LongList>
      </Section>
      <Neighbours unit={unit} direction="upstream" />
      <Neighbours unit={unit} direction="downstream" />
      <History shares={data.history} />
      <Section title="Run it">
        <Command words={`run -s ${nameWord(unitKey(unit))}`} />
      </Section>
    </>
  );
}
