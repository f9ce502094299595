// What the next run will do to a table that keeps its rows, once its query's columns have changed.
import { isRefreshable, keepsRows } from '../../manifest/graph.ts';
import type { Transform } from '../../manifest/types.ts';
import type { Dialect } from '../../sql/index.ts';
import { columnNamed } from '../../warehouse/materialize/columns.ts';
import { widerType } from '../../warehouse/materialize/widening.ts';

interface ColumnChanges {
  added: { name: string }[];
  removed: { name: string }[];
  retyped: { name: string; from: string; to: string }[];
}

export interface StoredOutcome {
  /**
   * It `may-refuse` a new type, depending on the values. `alters` follows `on_schema_change`. `not-a-snapshot` is a
   * refusal of a table that lacks the snapshot's own columns, and `loses-history` would replace a snapshot.
   */
  outcome: 'refuses' | 'may-refuse' | 'alters' | 'not-a-snapshot' | 'loses-history';
  /** False if --full-refresh does not rebuild it. */
  full_refresh?: false;
  /** What `on_schema_change` does, by the names of the columns. It `keeps` those that it no longer fills. */
  alterations?: Record<'adds' | 'drops' | 'keeps' | 'widens', string[]>;
}

/** Undefined if the table is simply made anew. `before` is the transform that used to make it. */
export function storedOutcome(
  { added, removed, retyped }: ColumnChanges,
  before: Transform | undefined,
  after: Transform,
  dialect: Dialect,
): StoredOutcome | undefined {
  if (before?.snapshot && !after.snapshot) return { outcome: 'loses-history' };
  if (!keepsRows(after)) return undefined;
  const own = Object.values(after.snapshot?.valid_columns ?? {});
  if (own.some((name) => columnNamed(added, name, dialect))) return { outcome: 'not-a-snapshot' };
  const kept = isRefreshable(after) ? {} : { full_refresh: false as const };
  const policy = after.on_schema_change ?? 'fail';
  const reshapes = added.length + removed.length > 0;
  const matching = [...(after.unique_key ?? []), after.partition_by, after.intervals?.time_column?.name];
  const addsKey = matching.some((name) => name && columnNamed(added, name, dialect));
  if (before?.materialize === 'view' || addsKey || (policy === 'fail' && reshapes))
    return { outcome: 'refuses', ...kept };

  const names = (columns: { name: string }[]) => columns.map(({ name }) => name);
  const widened = policy === 'sync' ? retyped.filter(({ from, to }) => widerType(from, to)) : [];
  const outcome = widened.length < retyped.length ? 'may-refuse' : 'alters';
  if (!reshapes && widened.length === 0) return { outcome, ...kept };
  const [drops, keeps] = policy === 'sync' ? [names(removed), []] : [[], names(removed)];
  return { outcome, ...kept, alterations: { adds: names(added), drops, keeps, widens: names(widened) } };
}
