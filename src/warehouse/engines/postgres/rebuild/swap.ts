import { randomBytes } from 'node:crypto';
import { tableName } from '../../../../sql/index.ts';
import { SqlError } from '../../../errors.ts';
import type { Rows } from '../../../types.ts';
import { type Attachment, checksRows } from '../attachments/attachment.ts';
import { inherit } from '../attachments/inherit.ts';
import { attachmentsOf } from '../attachments/read.ts';
import {
  findRelation,
  identifier,
  KIND,
  literal,
  oidOf,
  QUOTED,
  type Relation,
  splitName,
} from '../connection/catalog.ts';
import type { ServerSession } from '../connection/server-session.ts';
import { dropRelations } from '../dependents/cascade.ts';
import { advisoryKey, isLockRefusal } from '../locks/waiting.ts';
import type { PendingRestores } from './pending-restores.ts';
import { type Replacement, type Staged, survives } from './replacement.ts';
import { cannotHandBack, dropViews, isPlaceholder, viewsOver } from './views.ts';

/** What CREATE OR REPLACE VIEW says to columns that it cannot change. */
const INVALID_DEFINITION = '42P16';

/** True only of a table `c` that is known to be as CREATE TABLE AS would leave it. */
const IS_PLAIN = `c.relkind = 'r' and c.relpersistence = 'p' and c.relreplident = 'd' and c.reltablespace = 0
  and c.relacl is null and c.reloptions is null and not c.relrowsecurity and not c.relforcerowsecurity
  and pg_get_userbyid(c.relowner) = current_user
  and not exists (
    select from pg_depend where refclassid in ('pg_class'::regclass, 'pg_type'::regclass)
      and refobjid in (c.oid, c.reltype) and deptype <> 'i'
    union all select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and objsubid = 0
      and refclassid <> 'pg_namespace'::regclass
    union all select from pg_attribute where attrelid = c.oid and attnum > 0 and (attnotnull or attacl is not null
      or attoptions is not null or attstattarget >= 0 or attstorage <> (select typstorage from pg_type where oid = atttypid))
    union all select from pg_description where objoid = c.oid
    union all select from pg_seclabel where objoid = c.oid
    union all select from pg_subscription_rel where srrelid = c.oid
    union all select from pg_default_acl where defaclrole = c.relowner
    union all select from pg_publication)`;

/** A transaction whose snapshot is older than a swap would find the new table empty. */
const HAS_OTHER_SNAPSHOTS = `exists (select from pg_stat_get_activity(null)
  where backend_xmin is not null and usesysid is not null and application_name <> current_setting('application_name')
    and datid = (select oid from pg_database where datname = current_database()))`;

export type Replaceable = Required<Pick<Replacement, 'old' | 'looksPlain' | 'staged'>>;

/**
 * The relation that has this name, and a name under which to stage its successor: the same one in our own schema,
 * or else a random one beside it. It is one query, because every build runs it.
 */
export async function findReplaceable(session: ServerSession, table: string) {
  const query = replaceableQuery(session, table, (key) => `pg_try_advisory_xact_lock(${key})`);
  return toReplaceable(session, table, (await session.rows(query)).rows);
}

/** `tryLock` gives the expression that reserves the name in our own schema. */
export function replaceableQuery(
  session: ServerSession,
  table: string,
  tryLock: (key: string) => string,
): string {
  const { name } = splitName(table);
  const { ownSchema, environment } = session;
  const asideLock = advisoryKey(environment ? `aside ${ownSchema}.${name}` : `aside ${name}`);
  const may = (privilege: string) =>
    `has_schema_privilege(to_regnamespace('${ownSchema}')::oid, '${privilege}')`;
  return `select c.oid, ${KIND}, ${QUOTED},
      c.relkind = 'r' and c.relacl is null and not c.relhasindex,
      case when ${may('create')} and ${may('usage')}
        then to_regtype(${literal(`${ownSchema}.${identifier(name)}`)}) is null and ${tryLock(asideLock)} end
    from pg_class c where c.oid = ${oidOf(table)}`;
}

export function toReplaceable(
  session: ServerSession,
  table: string,
  rows: Rows['rows'],
): Replaceable | undefined {
  const { schema, name } = splitName(table);
  const [oid, kind, quoted, looksPlain, isFree] = rows[0] ?? [];
  if (!oid || !kind || !quoted) return undefined;
  const hasOwnName = isFree === 'true';
  const beside = `${identifier(schema)}._etlcraft_new_${randomBytes(6).toString('hex')}`;
  const inOwnSchema = `${session.ownSchema}.${identifier(name)}`;
  const staged: Staged = { quoted: hasOwnName ? inOwnSchema : beside, hasOwnName };
  return { old: { table, oid, kind, quoted }, looksPlain: looksPlain === 'true', staged };
}

/** A shortcut for a table that has nothing to lose and that nobody is using. Otherwise changes nothing. */
export async function swapIfPlain(session: ServerSession, replacement: Replacement): Promise<boolean> {
  const { old, staged, looksPlain, creation } = replacement;
  if (!looksPlain || !staged || creation?.form === 'view') return false;
  const check = await session.prepare(
    `select from pg_class c where c.oid = $1 and ${IS_PLAIN} and not ${HAS_OTHER_SNAPSHOTS}`,
  );
  try {
    const { rows } = await session.rows(`analyze ${staged.quoted}; savepoint etlcraft_plain;
      lock table only ${old.quoted} nowait;
      execute ${check}(${literal(old.quoted)}::regclass)`);
    if (rows.length > 0) {
      session.sendWithNext(`drop table ${old.quoted}; ${moveIntoPlace(old.table, staged)}`);
      return true;
    }
  } catch (cause) {
    if (!isLockRefusal(cause)) throw cause;
  }
  await session.run('rollback to etlcraft_plain; release etlcraft_plain');
  return false;
}

export function moveIntoPlace(table: string, { quoted, hasOwnName }: Staged): string {
  const { schema, name } = splitName(table);
  const move = hasOwnName ? `set schema ${identifier(schema)}` : `rename to ${identifier(name)}`;
  return `alter table ${quoted} ${move}`;
}

/** Drops the old relation and the views over it, and notes what is to return. */
export async function dropOld(session: ServerSession, replacement: Replacement, restores: PendingRestores) {
  const { drop } = replacement;
  const { table } = replacement.old;
  const old = await findRelation(session, table);
  if (!old) return;
  if (old.kind === 'table') await session.run(`lock table only ${old.quoted}`);
  // Read under the lock, since anyone may have changed them while the new rows were made.
  const attachments = await attachmentsOf(session, old);
  const views = await viewsOver(session, old);
  const foreign = views.find(({ ours }) => !ours);
  if (foreign) {
    const { quoted, owner } = foreign;
    if (session.environment) {
      const help = `Ask ${owner} to drop that view, or replace the table with CREATE OR REPLACE TABLE ... AS, which keeps it.`;
      throw new SqlError(`Cannot drop ${table}: the view ${quoted} reads it from outside the environment.`, {
        help,
      });
    }
    throw new SqlError(`Cannot drop ${table}: the view ${quoted} reads it, and belongs to ${owner}.`, {
      help: `Replace it with CREATE OR REPLACE TABLE ... AS, which keeps that view, or make the warehouse's user a member of ${owner}.`,
    });
  }
  const refusal = cannotHandBack(table, views);
  if (refusal) throw refusal;
  const wasPlaceholder = old.kind !== 'table' && (await isPlaceholder(session, old));
  // The old table's own policies may read those views.
  const policies = attachments.filter(({ kind }) => kind === 'policy');
  const isDroppedToo = (other: string) => drop?.alongside.includes(tableName(other, session.naming) ?? other);
  const keys = attachments.filter(({ kind, on = '' }) => kind === 'reference' && (!drop || isDroppedToo(on)));
  const columns = attachments.flatMap(({ holder }) => (holder && isDroppedToo(holder.table) ? [holder] : []));
  await session.runAll([...policies, ...keys, ...columns].map((dependent) => dependent.drop));
  restores.views.push(...(await dropViews(session, views, drop?.cascade)));
  await dropRelations(session, [old], drop?.cascade);
  const surviving = attachments.filter((attachment) => survives(attachment, replacement));
  const waits = (attachment: Attachment) =>
    replacement.isUnfinished && (checksRows(attachment) || attachment.role === 'addition');
  restores.awaitSuccessor({ ...old, attachments: surviving.filter((each) => !waits(each)) });
  restores.holdUntilScriptEnds(old, surviving.filter(waits));
  if (wasPlaceholder) restores.changed.push({ table, wasPlaceholder });
}

/** Whether dropping it would take away a view, or anything that says who may read it. */
export async function hasReadersToKeep(session: ServerSession, old: Relation): Promise<boolean> {
  const attachments = await attachmentsOf(session, old);
  const hasRules = attachments.some(({ kind, role }) => role === 'access' && kind !== 'owner');
  return hasRules || (await viewsOver(session, old)).length > 0;
}

/** Replaces a view without dropping it, if its columns allow. Otherwise changes nothing. */
export async function redefineView(
  session: ServerSession,
  old: Relation,
  create: () => Promise<unknown>,
  restores: PendingRestores,
): Promise<boolean> {
  const options = (await attachmentsOf(session, old)).filter(({ kind }) => kind === 'security option');
  const wasPlaceholder = await isPlaceholder(session, old);
  const cause = await session.refusalOf(create);
  if (cause?.code === INVALID_DEFINITION) return false;
  if (cause) throw cause;
  // OR REPLACE resets every option that it does not state.
  await inherit(session, { ...old, attachments: options });
  if (wasPlaceholder) restores.changed.push({ table: old.table, wasPlaceholder });
  return true;
}
