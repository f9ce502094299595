import { randomBytes } from 'node:crypto';
import { nameParts, quoteIdentifier, quoteTable } from '../../sql/index.ts';
import { SqlError } from '../errors.ts';
import { columnList } from '../increment.ts';
import { type Excerpt, type RelationKind, runSpan } from '../session.ts';
import { findRelation, type Relation } from './catalog.ts';
import type { PostgresSession } from './session.ts';
import { brokenView, foreignView, LiftedViews } from './views.ts';

/** What CREATE OR REPLACE VIEW says to columns that it cannot change. */
const INVALID_DEFINITION = '42P16';

export interface Replacement {
  table: string;
  /** `filled` is a table made of a query; `defined`, one made of column definitions. */
  form: 'filled' | 'defined' | 'view';
  /** Creates it under this quoted name. A view is created with OR REPLACE. */
  create(name: string): Promise<number | null>;
}

export function replaceWithQuery(
  session: PostgresSession,
  table: string,
  kind: RelationKind,
  query: Excerpt,
) {
  const verb = kind === 'view' ? 'create or replace view' : 'create table';
  const create = (name: string) => runSpan(session, `${verb} ${name} as `, query);
  return replaceNow(session, { table, form: kind === 'view' ? 'view' : 'filled', create });
}

/** Replaces and restores the views in one step, in a transaction of its own if none is open. */
export async function replaceNow(session: PostgresSession, replacement: Replacement): Promise<number | null> {
  const enclosed = session.inTransaction;
  if (!enclosed) await session.begin();
  const views = new LiftedViews(session);
  const rows = await replace(session, replacement, views);
  await views.restore();
  if (!enclosed) await session.commit();
  return rows;
}

/** Leaves it to the caller to restore the views. */
export async function replace(session: PostgresSession, replacement: Replacement, views: LiftedViews) {
  const { table, form, create } = replacement;
  const name = quoteTable(table, 'postgres');
  const old = await findRelation(session, table);
  if (!old) return create(name);
  if (form === 'filled') return buildAndSwap(session, replacement, old, views);
  if (form === 'view' && old.kind === 'view' && (await redefines(session, () => create(name)))) return null;
  const foreign = await views.lift(table, old);
  if (foreign) throw foreignView(table, foreign);
  await session.run(`drop ${old.kind} ${name}`);
  const rows = await create(name);
  if (old.grants.length > 0) await session.run(old.grants.join(';'));
  return rows;
}

async function redefines(session: PostgresSession, create: () => Promise<unknown>): Promise<boolean> {
  await session.run('savepoint etlcraft_view');
  try {
    await create();
    return true;
  } catch (cause) {
    if (!(cause instanceof SqlError) || cause.code !== INVALID_DEFINITION) throw cause;
    await session.run('rollback to savepoint etlcraft_view');
    return false;
  }
}

/** Builds aside, so that readers are not locked out meanwhile and the query may read the old table. */
async function buildAndSwap(
  session: PostgresSession,
  { table, create }: Replacement,
  old: Relation,
  views: LiftedViews,
) {
  const [schema = '', ownName = ''] = nameParts(table, 'postgres').slice(-2);
  const name = quoteTable(table, 'postgres');
  const fresh = `${quoteIdentifier(schema, 'postgres')}._etlcraft_new_${randomBytes(6).toString('hex')}`;
  const rows = await create(fresh);
  const foreign = await views.lift(table, old);
  if (foreign && old.kind !== 'table') throw foreignView(table, foreign);
  if (foreign) {
    await refill(session, table, old, fresh);
  } else {
    const rename = `alter table ${fresh} rename to ${quoteIdentifier(ownName, 'postgres')}`;
    await session.run([`drop ${old.kind} ${name}`, rename, ...old.grants].join(';'));
  }
  return rows;
}

/** Under a view that only its owner could make again, the old table stays and takes on the new shape. */
async function refill(session: PostgresSession, table: string, old: Relation, fresh: string): Promise<void> {
  const name = quoteTable(table, 'postgres');
  const wanted = (await session.columns(fresh)) ?? [];
  const present = new Map((await session.columns(table))?.map((column) => [column.name, column.type]));
  const changes: string[] = [];
  for (const { name: column, type } of wanted) {
    const quoted = quoteIdentifier(column, 'postgres');
    if (!present.has(column)) changes.push(`add ${quoted} ${type}`);
    else if (present.get(column) !== type) changes.push(`alter ${quoted} type ${type} using null`);
    if (present.has(column)) changes.push(`alter ${quoted} drop not null`);
    present.delete(column);
  }
  for (const column of present.keys()) changes.push(`drop ${quoteIdentifier(column, 'postgres')}`);
  try {
    await session.run(`truncate ${name}`);
    await dropIndexes(session, old);
    await session.run(`alter table ${name} ${changes.join(', ')}`);
  } catch (cause) {
    const view = cause instanceof SqlError ? /view (.+?) depends on/.exec(cause.message)?.[1] : undefined;
    throw cause instanceof SqlError && view ? brokenView(table, view, cause) : cause;
  }
  const columns = columnList(wanted, 'postgres');
  await session.run(`insert into ${name} (${columns}) select ${columns} from ${fresh}; drop table ${fresh}`);
}

/** A new table would have no index or constraint, and the script may go on to create them. */
async function dropIndexes(session: PostgresSession, { oid }: Relation): Promise<void> {
  const { rows } = await session.rows(`
    select 1, format('alter table %s drop constraint %I', conrelid::regclass, conname)
    from pg_constraint where conrelid = ${oid} and contype <> 'n'
    union all select 2, format('drop index if exists %s', indexrelid::regclass)
    from pg_index where indrelid = ${oid} order by 1`);
  if (rows.length > 0) await session.run(rows.map(([, statement]) => statement).join(';'));
}
