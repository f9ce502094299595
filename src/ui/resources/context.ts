import type { View } from '../../app/records/view.ts';
import type { UnitRun } from '../../audit/schema/records.ts';
import { plural } from '../../diagnostics/words.ts';
import type { KnownCauses } from '../../explain/causes.ts';
import { describeReason, separateWarnings } from '../../explain/reasons.ts';
import { type CommandOutput, placeOf, type Reason } from '../../gates/reason.ts';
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
  const { rest, warnings } = separateWarnings(reason);
  // The stored message names the warehouse's file or server.
  const shown: Reason =
    rest.kind === 'unavailable'
      ? {
          ...rest,
          message: 'the warehouse could not be reached',
          help: `\`${commandIn(graph.manifest.environment, 'history')}\` has the details.`,
        }
      : rest;
  const help = 'help' in shown ? shown.help : undefined;
  return {
    because: hideEnv(describeReason(shown, graph.manifest.timezone)) || undefined,
    warnings: warnings.length > 0 ? warnings.map(hideEnv) : undefined,
    output: shown.output && linesOf(shown.output).map(hideEnv),
    help: help && hideEnv(help),
    place: placeOf(shown) ?? placeOf(reason),
  };
}

function linesOf({ lines, omitted }: CommandOutput): string[] {
  return omitted > 0 ? [`... after ${plural(omitted, 'line')}:`, ...lines] : lines;
}
