import type { Consumption } from '../audit/queries/runs/gates.ts';
import type { Intervention } from '../audit/queries/scheduling/interventions.ts';
import { describeUnit } from '../manifest/graph.ts';
import { formatLoadedAt } from './source-words.ts';

// What `history` and the page both say of a run's records.

/** Such as "retry run 3" or "pause group weekly". */
export function describeIntervention({ action, subject }: Intervention): string {
  return `${action} ${subject.replace('transform:', '').replace(':', ' ')}`;
}

export function describeConsumption(
  { owner, upstream, run, revision }: Consumption,
  timeZone: string,
): string {
  if (upstream.kind === 'source')
    return `${describeUnit(owner)} used ${describeUnit(upstream)} up to ${formatLoadedAt(run, timeZone)}`;
  return `${describeUnit(owner)} used run ${run} of ${describeUnit(upstream)}, revision ${revision}`;
}
