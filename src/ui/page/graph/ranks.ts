import { append } from '../units.ts';

export interface Pair {
  from: string;
  to: string;
}

/**
 * The column of each key: one past its furthest upstream, or for a root, just before its nearest downstream.
 * Groups can depend on each other in a circle; the pairs that close one end up pointing backwards.
 */
export function ranksOf(keys: string[], pairs: Pair[]): Map<string, number> {
  const downstream = new Map<string, string[]>();
  const waitingFor = new Map<string, number>();
  for (const { from, to } of pairs) {
    append(downstream, from, to);
    waitingFor.set(to, (waitingFor.get(to) ?? 0) + 1);
  }
  const roots = keys.filter((key) => !waitingFor.has(key));
  const ranks = new Map(keys.map((key) => [key, 0]));
  const rankOf = (key: string) => ranks.get(key) ?? 0;
  const done = new Set<string>();
  // Whatever is left after the roots lies on a circle or below one, and is started from in turn.
  for (const start of [...roots, ...keys]) {
    const ready = done.has(start) ? [] : [start];
    for (const key of ready) {
      done.add(key);
      for (const next of downstream.get(key) ?? []) {
        if (done.has(next)) continue;
        ranks.set(next, Math.max(rankOf(next), rankOf(key) + 1));
        waitingFor.set(next, (waitingFor.get(next) ?? 0) - 1);
        if (waitingFor.get(next) === 0) ready.push(next);
      }
    }
  }
  for (const root of roots) {
    const below = downstream.get(root)?.map(rankOf);
    if (below) ranks.set(root, below.reduce((least, rank) => Math.min(least, rank)) - 1);
  }
  return ranks;
}
