import type { View } from '../../app/records/view.ts';
import type { UnitRun } from '../../audit/schema/records.ts';
import type { KnownCauses } from '../../explain/causes.ts';
import { describeReason } from '../../explain/reasons.ts';
import { placeOf, type Reason } from '../../gates/reason.ts';
import { commandIn } from '../../manifest/environment.ts';
import type { StatusData } from '../data/status.ts';
import type { Cause, Share } from '../data/unit.ts';

/** What the resources of a compiled project are made from. */
export interface Context extends View {
  /** What it means if there is no reader, or no run. */
  absence: Exclude<StatusData['history'], 'some'>;
  causes: KnownCauses;
  hideEnv(text: string): string;
}

export function shareOf({ run, status, rows, queuedAt, startedAt, worked }: UnitRun): Share {
  return { run, status, rows, at: startedAt ?? queuedAt, duration: worked ?? undefined };
}

export function causeOf(reason: Reason | undefined, { graph, hideEnv }: Context): Cause {
  if (!reason) return { because: undefined, help: undefined, place: undefined };
  // The stored message names the warehouse's file or server.
  const shown: Reason =
    reason.kind === 'unavailable'
      ? {
          ...reason,
          message: 'the warehouse could not be reached',
          help: `\`${commandIn(graph.manifest.environment, 'history')}\` has the details.`,
        }
      : reason;
  const help = 'help' in shown ? shown.help : undefined;
  return {
    because: hideEnv(describeReason(shown, graph.manifest.timezone)) || undefined,
    output: shown.output?.lines.map(hideEnv),
    help: help && hideEnv(help),
    place: placeOf(shown),
  };
}
