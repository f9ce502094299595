const MOST_LOOKS = 30;
const DEFAULT_RUN_LENGTH = 300_000;
const SHORTEST_WAIT = 1000;

/**
 * How much longer a check of gates may wait for its upstreams, and how often it has polled them. Times are epoch
 * milliseconds.
 */
export interface Budget {
  /** When the wait began. Release 1 did not store it. */
  since?: number | undefined;
  deadline: number;
  looks: number;
  /** The upstream run being waited for, how often it has been looked at, and when the next look is. */
  waiting?: { upstream: string; looks: number; lookAt: number };
}

interface LiveUpstream {
  /** Tells one upstream run from another. */
  key: string;
  queuedAt: number;
  averageLength: number | undefined;
}

export function newBudget(now: number, waitMinutes: number): Budget {
  return { since: now, deadline: now + Math.round(waitMinutes * 60_000), looks: 0 };
}

/**
 * The budget after seeing the upstream at `now`. With `waiting` set, the check waits until its `lookAt`;
 * without, it is time to judge. Seeing the upstream before the look is due costs nothing.
 */
export function look(budget: Budget, upstream: LiveUpstream | undefined, now: number): Budget {
  const { since, deadline, waiting } = budget;
  const isDue = waiting !== undefined && now >= waiting.lookAt;
  const looks = budget.looks + (isDue ? 1 : 0);
  if (!upstream || looks >= MOST_LOOKS || now >= deadline) return { since, deadline, looks };
  const isSame = waiting?.upstream === upstream.key;
  if (isSame && !isDue) return budget;
  const earlier = isSame ? waiting.looks + 1 : 0;
  const length = upstream.averageLength ?? DEFAULT_RUN_LENGTH;
  const expected = upstream.queuedAt + Math.round((length * (7 + earlier)) / 10);
  const lookAt = Math.min(Math.max(expected, now + SHORTEST_WAIT), deadline);
  return { since, deadline, looks, waiting: { upstream: upstream.key, looks: earlier, lookAt } };
}

/**
 * When to look at a source next, or undefined if its wait is over. Nothing says when it will land, so the looks are
 * spread evenly. Every source's wait counts from the start of the check, so those of one length share their looks.
 */
export function nextLookAtSource(since: number, waitMs: number, now: number): number | undefined {
  if (now >= since + waitMs) return undefined;
  const step = Math.max(SHORTEST_WAIT, Math.ceil(waitMs / MOST_LOOKS));
  return since + Math.min(waitMs, (Math.floor((now - since) / step) + 1) * step);
}
