import type { Coverage } from '../../check/index.ts';
import { formatCount, listed, plural } from '../../diagnostics/words.ts';
import { append } from '../../manifest/graph.ts';

export const MOST_REASONS_PRINTED = 20;

/** How many transforms were bound, and then an indented line for each reason for which some were not. */
export function describeBinding({
  transforms,
  bound,
  failed,
  unchecked,
}: Pick<Coverage, 'transforms' | 'bound' | 'failed' | 'unchecked'>): string[] {
  const byReason = new Map<string, string[]>();
  for (const { transform, reason } of unchecked) append(byReason, reason, transform);
  const reasons = [...byReason].map(([reason, ids]) => `  ${listed(ids, 3)}: ${reason}`);
  const hidden = reasons.splice(MOST_REASONS_PRINTED).length;
  if (hidden > 0) reasons.push(`  ... and ${plural(hidden, 'more reason')}; --format json lists them all`);
  if (unchecked.some(({ needs_sources }) => needs_sources))
    reasons.push('  `etlcraft sources` prints the columns of source tables, to paste into etlcraft.yml.');
  const faults = failed > 0 ? `; ${failed} failed` : '';
  const rest = unchecked.length > 0 ? `; ${unchecked.length} unchecked:` : '.';
  return [`Bound ${formatCount(bound)} of ${plural(transforms, 'transform')}${faults}${rest}`, ...reasons];
}
