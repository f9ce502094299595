import { plural } from '../../../diagnostics/words.ts';
import type { StatusData } from '../../data/status.ts';
import { Command } from '../parts/command.tsx';
import { RunLink, TickLink, UnitLink, When } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { PauseList } from '../parts/pauses.tsx';
import { FRESHNESS, StatusCounts, StatusMark } from '../parts/status.tsx';
import { countStatuses, useProject } from '../project.ts';
import { groupUnit, unitKey } from '../units.ts';
import { Section } from './sections.tsx';

/** The answer that `etlcraft status` gives. */
export function OverviewPanel() {
  const { index, status, timezone } = useProject();
  const { name, transforms, groups } = index.outline;
  return (
    <>
      <header>
        <p class="muted">
          {plural(transforms.length, 'transform')} in {plural(groups.length, 'group')} · times in {timezone}
        </p>
        <h1>{name}</h1>
      </header>
      {status.history === 'some' && <StatusCounts counts={countStatuses(status, transforms)} />}
      {status.history === 'left-out' && <p class="muted">This file was written without runs.</p>}
      {status.history === 'none' && (
        <Section title="No runs yet">
          <p>To run every transform once:</p>
          <Command words="run" />
        </Section>
      )}
      {status.problems.length > 0 && <Problems problems={status.problems} />}
      {status.missed.length > 0 && <Missed missed={status.missed} />}
      {status.pauses.length > 0 && (
        <Section title="Paused">
          <PauseList pauses={status.pauses} />
        </Section>
      )}
      <Groups />
      {status.sources.length > 0 && <Sources sources={status.sources} />}
      {status.unattended && (status.history === 'some' || status.history === 'none') && (
        <Section title="No scheduler yet">
          <p>Schedules fire only while one runs:</p>
          <Command words="scheduler" />
        </Section>
      )}
    </>
  );
}

function Problems({ problems }: Pick<StatusData, 'problems'>) {
  return (
    <Section title="Needs attention">
      <LongList class="rows problems" items={problems} most={5}>
        {({ unit, status, message }) => (
          <li key={(unit ? unitKey(unit) : '') + message}>
            <StatusMark status={status ?? 'held'} label={status ?? (unit ? 'behind time' : 'out of date')} />
            <div>
              {unit && <UnitLink unit={unit} />}
              <p class="muted">{message}</p>
            </div>
          </li>
        )}
      </LongList>
    </Section>
  );
}

function Missed({ missed }: Pick<StatusData, 'missed'>) {
  return (
    <Section title="Missed ticks">
      <ul class="rows">
        {missed.map(({ at, message }) => (
          <li key={message}>
            <TickLink at={at} text={message} />
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Sources({ sources }: Pick<StatusData, 'sources'>) {
  const worstFirst = Object.keys(FRESHNESS).flatMap((wanted) =>
    sources.filter(({ status }) => status === wanted),
  );
  return (
    <Section title="Sources">
      <LongList class="rows problems" items={worstFirst} most={5}>
        {({ table, status, message, checkedAt }) => (
          <li key={table}>
            <StatusMark status={FRESHNESS[status]} label={status} />
            <div>
              <UnitLink unit={{ kind: 'source', name: table }} text={table} />: {status}
              <p class="muted">
                {message}, as checked on <When at={checkedAt} />
              </p>
            </div>
          </li>
        )}
      </LongList>
    </Section>
  );
}

function Groups() {
  const { index, status } = useProject();
  const hasTicks = !index.outline.environment;
  const paused = new Set(status.paused);
  const pausedTag = (group: string) => {
    const count = index.members(group).filter(({ id }) => paused.has(id)).length;
    return count > 0 && <span class="tag unbroken">{count} paused</span>;
  };
  return (
    <Section title="Groups">
      <table>
        <thead>
          <tr>
            <th>Group</th>
            <th>Last run</th>
            {hasTicks && <th>Next tick</th>}
          </tr>
        </thead>
        <tbody>
          {status.groups.map(({ name, lastRun, nextTick }) => (
            <tr key={name}>
              <td>
                <UnitLink unit={groupUnit(name)} text={name} /> {pausedTag(name)}
              </td>
              <td>
                {lastRun ? (
                  <span class="status">
                    <StatusMark status={lastRun.status} />
                    <RunLink run={lastRun.run} />
                  </span>
                ) : (
                  <span class="muted">none</span>
                )}
              </td>
              {hasTicks && (
                <td>{nextTick === undefined ? <span class="muted">none</span> : <When at={nextTick} />}</td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
