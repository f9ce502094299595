import { createHash } from 'node:crypto';
import type { Graph } from '../manifest/graph.ts';
import { memoize } from '../manifest/memoize.ts';
import { fingerprint } from './calendar.ts';
import { DAY, HOUR } from './time.ts';
import { Timetable, type Trigger } from './timetable.ts';

/** A copy of the project that a scheduler runs from. During a rolling deploy, several share one store. */
export interface Checkout {
  /** Its folder or manifest, and its host. */
  name: string;
  version: string;
  /** The `identityOf` each schedule that fires anything, by key. */
  schedules: Record<string, string>;
  /** False if its files have errors, so that it runs its last good manifest. */
  compiles: boolean;
  seenAt: number;
  /** When another checkout first had a round after this one's last. */
  outlivedAt: number | null;
  /** Runs up to this one have been compared with what it would have planned. */
  checkedRun: number;
}

/** All checkouts on record, as one of them sees them. */
export interface Checkouts {
  /** Itself, as it was at its last look. */
  own: Checkout | undefined;
  others: Checkout[];
}

/** Nothing tells us that a checkout was taken down, so we infer it from an hour of silence while another is active. */
export function hasLeft({ outlivedAt }: Checkout, now: number): boolean {
  return outlivedAt !== null && now - outlivedAt >= HOUR;
}

/**
 * Until it is forgotten, a checkout may come back and go on where it stopped, as one that calls `tick` once a day
 * does.
 */
export function isForgotten({ outlivedAt }: Checkout, now: number): boolean {
  return outlivedAt !== null && now - outlivedAt >= 2 * DAY;
}

/** Equal for schedules that have the same ticks. Undefined for one that fires nothing. */
export function identityOf(trigger: Trigger | undefined, timeZone: string): string | undefined {
  return trigger?.fires.length ? `${timeZone} ${fingerprint(trigger.schedule)}` : undefined;
}

export function schedulesOf({ triggers, graph }: Timetable): Checkout['schedules'] {
  const entries = triggers.map((trigger) => [trigger.key, identityOf(trigger, graph.manifest.timezone)]);
  return Object.fromEntries(entries.filter(([, identity]) => identity));
}

/** Equal for projects that plan the same runs, whatever their SQL. */
export const versionOf = memoize((graph: Graph): string => {
  const timetable = new Timetable(graph);
  const hash = createHash('sha256').update(JSON.stringify(schedulesOf(timetable)));
  for (const node of graph.nodes.filter((node) => !timetable.isPaused(node))) {
    const followed = node.upstream
      .filter(({ dependency }) => dependency.followed)
      .map(({ from }) => from.index);
    hash.update(`${node.id} ${timetable.triggerOf(node)?.key} ${followed}\n`);
  }
  return hash.digest('base64url');
});
