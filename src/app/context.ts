// Every use case is `(project, request, context) => result`. The result is the command's JSON, and `details`
// where the text that is printed needs more than that.
import type { RunReport } from '../audit/queries/history/history.ts';
import type { Diagnostic } from '../diagnostics/diagnostic.ts';
import type { Setup } from '../manifest/types.ts';
import type { RunEvent } from '../run/events.ts';
import type { Tested } from '../run/execute/data-tests.ts';
import type { Proposal } from './proposal.ts';

/** What any use case may say on its way. */
export type Message =
  | { type: 'diagnostics'; diagnostics: Diagnostic[] }
  /** `cause` is the failure that it quotes. */
  | { type: 'warning'; message: string; help?: string | undefined; cause?: Error }
  | { type: 'note'; message: string };

/** Only from a use case that opens a runtime. An unattended one is a scheduler, whose runs overlap. */
export type Progress =
  | { type: 'runtime'; event: RunEvent; setup: Setup; unattended: boolean }
  | { type: 'backfilled'; report: RunReport; setup: Setup }
  | { type: 'tested'; tested: Tested };

export interface Context<Event = Message> {
  /** Rolls back what is executing. */
  readonly signal?: AbortSignal | undefined;
  /** Stops a scheduler once its executing transforms have ended. Elsewhere it acts like `signal`. */
  readonly drain?: AbortSignal | undefined;
  emit(event: Event): void;
  /** Throws to keep a run, retry, backfill, cancel, pause or resume from going ahead. */
  approve?(proposal: Proposal): void;
}

export type RunContext = Context<Message | Progress>;

export function warn({ emit }: Context, message: string, help?: string): void {
  emit({ type: 'warning', message, help });
}

/** A signal stopped the use case before it had a result. */
export class Interrupted extends Error {}

export function withoutDetails<Result extends object>(result: Result & { details?: unknown }) {
  const { details: _, ...json } = result;
  return json;
}
