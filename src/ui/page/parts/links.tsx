import type { Upstream } from '../../../manifest/graph.ts';
import { formatInstant, localDate } from '../../../schedule/time.ts';
import { selectionHref } from '../graph/choices.ts';
import { useProject } from '../project.ts';
import { IS_FILE } from '../resources.ts';
import { hrefOf } from '../route.ts';
import { describeUnit } from '../units.ts';

export function UnitLink({ unit, text }: { unit: Upstream; text?: string }) {
  const { index } = useProject();
  if (unit.kind === 'source') return <a href={hrefOf('sources', unit.name)}>{text ?? describeUnit(unit)}</a>;
  return <a href={selectionHref(index, unit)}>{text ?? describeUnit(unit)}</a>;
}

export function RunLink({ run }: { run: number }) {
  return (
    <a class="unbroken" href={hrefOf('runs', String(run))}>
      run {run}
    </a>
  );
}

export function TickLink({ at, text }: { at: number; text: string }) {
  const from = localDate(at, useProject().timezone);
  // A file holds only one week.
  if (IS_FILE) return <span>{text}</span>;
  return <a href={hrefOf('timetable', '', { from, tick: new Date(at).toISOString() })}>{text}</a>;
}

/** An instant, on the clocks of the project's time zone. */
export function When({ at }: { at: number }) {
  const { timezone } = useProject();
  return (
    <time dateTime={new Date(at).toISOString()} title={timezone}>
      {formatInstant(at, timezone)}
    </time>
  );
}
