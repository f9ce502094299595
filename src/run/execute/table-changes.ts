import type { TableChange } from '../../audit/queries/runs/built-tables.ts';
import { materializes, tablesRead } from '../../manifest/graph.ts';
import type { Manifest, Transform } from '../../manifest/types.ts';
import { canIncrement } from '../../prepare/index.ts';
import { tablesMadeBy } from '../../sql/index.ts';
import { redact } from '../../template/index.ts';
import type { PlannedJob } from './job.ts';

/**
 * What a job does to tables, for `clean` and to know a snapshot later. A name that is built from the date is not among the transform's `writes`,
 * so its table is never taken for a leftover.
 */
export function tableChanges(
  transform: Transform,
  planned: PlannedJob,
  seeds: Manifest['seeds'],
): TableChange[] {
  const { script, secrets } = planned.own;
  const mayBeStored = (table: string) => redact(table, secrets) === table;
  const changes: TableChange[] = [];
  const made = tablesMadeBy(script);
  const valid = transform.snapshot?.valid_columns;
  for (const table of transform.writes) {
    const change = changeTo(table, transform, planned, made);
    if (change === 'view') changes.push({ table, change, reads: transform.reads.filter(mayBeStored) });
    else if (change && valid && materializes(transform, table))
      changes.push({ table, change, validColumns: [valid.from, valid.to] });
    else if (change) changes.push({ table, change });
  }
  if (transform.renamed_from) changes.push({ table: transform.renamed_from.table, change: 'dropped' });
  for (const { table } of script.drops) changes.push({ table, change: 'dropped' });
  for (const table of tablesRead(transform)) {
    const seed = seeds[table];
    if (seed) changes.push({ table, change: 'seed', digest: seed.digest });
  }
  return changes.filter(({ table }) => mayBeStored(table));
}

function changeTo(
  table: string,
  transform: Transform,
  { job: { output }, own: prepared, missing }: PlannedJob,
  made: Set<string>,
): TableChange['change'] | undefined {
  // The record of its former name cannot say that the project made it.
  if (output?.increment && transform.renamed_from && transform.writes[0] === table) return 'incremental';
  if (output && transform.writes[0] === table) {
    if (output.increment) return 'added-to';
    return output.materialize === 'snapshot' ? 'incremental' : output.materialize;
  }
  const write = prepared.script.writes.find((each) => each.table === table);
  if (!write) return undefined;
  // CREATE IF NOT EXISTS makes a table only if there was none.
  const isMade = made.has(table) || (write.ifNotExists && missing.includes(table));
  if (!isMade) return write.inserts && write.effect !== 'replace' ? 'added-to' : undefined;
  if (write.creates === 'view') return 'view';
  return write.effect === 'replace' && !canIncrement(transform, prepared) ? 'table' : 'incremental';
}
