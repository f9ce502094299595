import type { Upstream } from '../../../manifest/graph.ts';
import { formatInstant } from '../../../schedule/time.ts';
import { selectionHref } from '../graph/choices.ts';
import { useProject } from '../project.ts';
import { hrefOf } from '../route.ts';
import { describeUnit } from '../units.ts';

export function UnitLink({ unit, text }: { unit: Upstream; text?: string }) {
  const { index } = useProject();
  // A source has no panel.
  if (unit.kind === 'source') return <span>{describeUnit(unit)}</span>;
  return <a href={selectionHref(index, unit)}>{text ?? describeUnit(unit)}</a>;
}

export function RunLink({ run }: { run: number }) {
  return (
    <a class="unbroken" href={hrefOf('runs', String(run))}>
      run {run}
    </a>
  );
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
