import { createHash, randomUUID } from 'node:crypto';
import { queueDeliveries } from '../../audit/queries/scheduling/deliveries.ts';
import type { Writer } from '../../audit/store.ts';
import type { Place } from '../../diagnostics/diagnostic.ts';
import { withoutSecrets } from '../../manifest/secrets.ts';
import type { Listening, Setup, Target } from '../../manifest/types.ts';
import { localDate } from '../../schedule/time.ts';

/** The events that report a standing problem. */
export type ProblemEvent = 'failed' | 'gate_skipped' | 'late' | 'warned' | 'stale' | 'broken' | 'unreachable';

export interface Cause extends Partial<Place> {
  transform: string;
  run: number;
  status: string;
  reason: string;
  /** The last lines of a command. */
  output?: string;
}

export interface Notice {
  event: ProblemEvent | 'ticks_missed' | 'ticks_merged' | 'recovered' | 'test';
  text: string;
  run?: number;
  transforms?: string[];
  sources?: string[];
  cause?: Cause | undefined;
  tests?: ({ transform: string; test: string; count: number } & Place)[];
  errors?: ({ code: string; message: string } & Place)[];
  /** The problem has been told before, first at `since`. */
  reminder?: true;
  since?: string;
  /** What a `recovered` ends, unless it is about transforms that were not built. */
  resolves?: 'warned' | 'stale' | 'broken' | 'unreachable';
}

/** A notice as notifiers get it. `id` stays the same when it is sent again. */
export interface Alert extends Notice {
  id: string;
  project: string;
  target: string;
  /** Where the web page shows it, if the target has a `page_url`. */
  url?: string;
}

/** A target's setup, and the time by which its notices are dated. With `tick --now` that is not the clock's. */
export interface Occasion {
  setup: Setup;
  now: number;
}

export interface Recipient {
  /** Its place in `notify`, from 1. */
  number: number;
  /** Names it in the store. It outlasts a change of its secret or its format. */
  key: string;
  notifier: Listening;
}

/** The notifiers that are told of notices, which heartbeats are not. */
export function recipientsOf(target: Target): Recipient[] {
  const hidden = withoutSecrets(target).notify;
  return target.notify.flatMap((notifier, index) => {
    if ('heartbeat' in notifier) return [];
    const address = JSON.stringify({ ...hidden[index], format: undefined });
    return { number: index + 1, key: createHash('sha256').update(address).digest('hex'), notifier };
  });
}

export function hasRecipients({ notify }: Target): boolean {
  return notify.some((notifier) => !('heartbeat' in notifier));
}

/** The view of the web page that says most about a notice, as a fragment to put after `page_url`. */
export function viewOf({ event, resolves, run, transforms = [], sources, errors }: Notice): string {
  if (run !== undefined) return `#/runs/${run}`;
  if (sources) return '#/sources';
  if (event === 'broken' || errors) return '#/diagnostics';
  if ((resolves ?? event) === 'unreachable') return '#/timetable';
  const [only, ...others] = transforms;
  return only !== undefined && others.length === 0 ? `#/transforms/${encodeURIComponent(only)}` : '#/graph';
}

export function viewOfTick(at: number, timeZone: string): string {
  const query = new URLSearchParams({ from: localDate(at, timeZone), tick: new Date(at).toISOString() });
  return `#/timetable?${query}`;
}

export function alertOf({ project, target }: Setup, notice: Notice, view = viewOf(notice)): Alert {
  const text = `${project} (${target.name}): ${notice.text}`;
  const link = target.page_url !== undefined && { url: target.page_url + view };
  return { ...notice, text, project, target: target.name, id: randomUUID(), ...link };
}

/** Queues a notice in the transaction that found it, so that no crash can come between the two. */
export async function announce(
  writer: Writer,
  { setup, now }: Occasion,
  notice: Notice,
  view?: string,
): Promise<void> {
  const keys = new Set(recipientsOf(setup.target).map(({ key }) => key));
  await queueDeliveries(writer, [...keys], JSON.stringify(alertOf(setup, notice, view)), now);
}
