import type { Sighting } from '../../../gates/source.ts';
import { inBatches, type Reader, type Writer } from '../../store.ts';

/** A scheduler's latest look at a source. */
interface SourceCheck {
  table: string;
  /** The `loaded_at` that it read. */
  column: string;
  sighting: Sighting;
  checkedAt: number;
}

export async function sourceChecks({ db, scope, storeVersion }: Reader): Promise<Map<string, SourceCheck>> {
  if (storeVersion < 2) return new Map();
  const rows = await db.selectFrom('source_checks').selectAll().where('scope', '=', scope).execute();
  return new Map(
    rows.map(({ table_name: table, column_name: column, sighting, checked_at: checkedAt }) => [
      table,
      { table, column, sighting: JSON.parse(sighting), checkedAt },
    ]),
  );
}

export async function saveSourceChecks({ db, scope }: Writer, checks: SourceCheck[]): Promise<void> {
  for (const batch of inBatches(checks)) {
    const tables = batch.map(({ table }) => table);
    const rows = batch.map(({ table, column, sighting, checkedAt }) => ({
      scope,
      table_name: table,
      column_name: column,
      sighting: JSON.stringify(sighting),
      checked_at: checkedAt,
    }));
    await db
      .deleteFrom('source_checks')
      .where('scope', '=', scope)
      .where('table_name', 'in', tables)
      .execute();
    await db.insertInto('source_checks').values(rows).execute();
  }
}
