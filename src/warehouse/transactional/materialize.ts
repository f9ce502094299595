import { quoteTable } from '../../sql/index.ts';
import { addsToTable, checkIncrement, checkKey, columnList, keyColumns } from '../increment.ts';
import { type Excerpt, runSpan } from '../session.ts';
import type { Output } from '../types.ts';
import type { TransactionalSession } from './session.ts';

/** Makes a bare query's table or view, and gives the number of rows that the query returned. */
export async function materialize(
  session: TransactionalSession,
  output: Output,
  query: Excerpt,
): Promise<number | null> {
  if (output.materialize === 'view') return session.replace(output.table, 'view', query);
  if (await addsToTable(session, output)) return addIncrement(session, output, query);
  const rows = await session.replace(output.table, 'table', query);
  await checkKey(session, output, quoteTable(output.table, session.dialect));
  return rows;
}

async function addIncrement(session: TransactionalSession, output: Output, query: Excerpt) {
  const { dialect } = session;
  const table = quoteTable(output.table, dialect);
  const batch = `${session.tempSchema}._etlcraft_batch`;
  const existing = (await session.columns(output.table)) ?? [];
  await runSpan(session, 'create temporary table _etlcraft_batch as ', query);
  await checkIncrement(session, output.table, existing, batch);
  const key = keyColumns(output, dialect);
  if (key.length > 0) await deleteReplaced(session, table, batch, key);
  const columns = columnList(existing, dialect);
  const rows = await session.run(`insert into ${table} (${columns}) select ${columns} from ${batch}`);
  await session.run(`drop table ${batch}`);
  return rows;
}

/** Keys that hold a null are matched apart, because PostgreSQL cannot hash IS NOT DISTINCT FROM. */
async function deleteReplaced(session: TransactionalSession, table: string, batch: string, key: string[]) {
  const matches = (operator: string) =>
    key.map((part) => `kept.${part} ${operator} fresh.${part}`).join(' and ');
  const hasNull = (alias: string) => key.map((part) => `${alias}.${part} is null`).join(' or ');
  const keys = `select distinct ${key.join(', ')} from ${batch} as batch`;
  await session.run(`delete from ${table} as kept using (${keys}) as fresh where ${matches('=')}`);
  await session.run(`delete from ${table} as kept using (${keys} where ${hasNull('batch')}) as fresh
    where (${hasNull('kept')}) and ${matches('is not distinct from')}`);
}
