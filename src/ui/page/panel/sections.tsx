import type { ComponentChildren } from 'preact';
import { formatDuration } from '../../../diagnostics/words.ts';
import type { Unit } from '../../../manifest/graph.ts';
import type { DependencyData } from '../../data/project.ts';
import type { GroupData, Share } from '../../data/unit.ts';
import { selectionHref } from '../graph/choices.ts';
import { RunLink, UnitLink, When } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { Empty, Pending } from '../parts/messages.tsx';
import { StatusLabel, StatusMark } from '../parts/status.tsx';
import { countStatuses, type Direction, leadingStatus, statusOf, useProject } from '../project.ts';
import type { Loaded } from '../resources.ts';
import { describeUnit, toUpstream, unitKey } from '../units.ts';

// What the panels of a transform and of a group have in common.

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Heading({ above, name }: { above: ComponentChildren; name: string }) {
  const { index } = useProject();
  return (
    <header>
      <p class="muted">{above}</p>
      <h1>{name}</h1>
      <a class="close" href={selectionHref(index, undefined)} aria-label="Close">
        ×
      </a>
    </header>
  );
}

export function Absent({ unit, problem }: { unit: Unit } & Pick<Loaded<unknown>, 'problem'>) {
  if (problem !== 'missing') return <Pending problem={problem} />;
  return (
    <Empty title={`${describeUnit(unit)} is not in the project`}>
      <p>It may have been renamed or removed.</p>
      <a href="#/graph">Back to the project</a>
    </Empty>
  );
}

/** Rows for a description list. */
export function Timing({ data: { schedule, nextRun } }: { data: GroupData }) {
  return (
    <>
      <dt>Schedule</dt>
      <dd>{schedule ?? <span class="muted">none of its own</span>}</dd>
      <dt>Next run</dt>
      <dd>{nextRun === undefined ? <span class="muted">no tick runs it</span> : <When at={nextRun} />}</dd>
    </>
  );
}

export function Neighbours({ unit, direction }: { unit: Unit; direction: Direction }) {
  const { index, status } = useProject();
  const dependencies = index.dependencies(unitKey(unit), direction);
  if (dependencies.length === 0) return null;
  const statusOfUnit = ({ kind, name }: Unit) =>
    kind === 'group' ? leadingStatus(countStatuses(status, index.members(name))) : statusOf(status, name);
  return (
    <Section title={direction === 'upstream' ? 'Upstream' : 'Downstream'}>
      <LongList class="rows" items={dependencies} most={8}>
        {(dependency) => {
          const other = toUpstream(direction === 'upstream' ? dependency.from : dependency.to);
          return (
            <li key={unitKey(other)}>
              {other.kind !== 'source' && <StatusMark status={statusOfUnit(other)} />}
              <UnitLink unit={other} />
              <span class="aside">{describeDependency(dependency)}</span>
            </li>
          );
        }}
      </LongList>
    </Section>
  );
}

function describeDependency({ kind, type, followed }: DependencyData): string {
  const words: string[] = [kind];
  if (type !== 'success') words.push(type);
  if (kind === 'link' && !followed) words.push('not followed');
  return words.join(', ');
}

export function History({ shares }: { shares: Share[] }) {
  if (shares.length === 0) return null;
  const longest = Math.max(1, ...shares.map(({ duration }) => duration ?? 0));
  const hasIntervals = shares.some(({ interval }) => interval);
  return (
    <Section title="Recent runs">
      <table class="history">
        <thead>
          <tr>
            <th>Run</th>
            <th>Status</th>
            {hasIntervals && <th>Interval</th>}
            <th colSpan={2}>Duration</th>
            <th class="number">Rows</th>
          </tr>
        </thead>
        <tbody>
          {shares.map(({ run, status, duration, rows, interval }) => (
            <tr key={run}>
              <td>
                <RunLink run={run} />
              </td>
              <td>
                <StatusLabel status={status} />
              </td>
              {hasIntervals && <td>{interval}</td>}
              <td class="number">{duration !== undefined && formatDuration(duration)}</td>
              <td class="meter">
                {duration !== undefined && (
                  <span class={status} style={{ width: `${(100 * duration) / longest}%` }} />
                )}
              </td>
              <td class="number">{rows?.toLocaleString('en-US')}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
