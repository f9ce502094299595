import { quoteLiteral } from '../../sql/index.ts';
import { scalar } from '../session.ts';
import type { PostgresSession } from './session.ts';

export interface Relation {
  oid: string;
  /** As DROP spells it. */
  kind: string;
  /** Whether any view reads it. */
  hasViews: boolean;
  /** The statements that would give a successor the same grants. */
  grants: string[];
}

/** All that it takes to drop a view and make it again. */
export interface SavedView {
  schema: string;
  name: string;
  quoted: string;
  kind: string;
  owner: string;
  /** Whether this user may drop it, and make it again for its owner. */
  ours: boolean;
  create: string;
  /** Owner, grants, comments, defaults, indexes, triggers and rules. */
  fittings: string[];
  grants: string[];
}

const KIND = `case c.relkind when 'v' then 'view' when 'm' then 'materialized view'
  when 'f' then 'foreign table' else 'table' end`;
const QUOTED = `format('%s.%I', c.relnamespace::regnamespace, c.relname)`;
const GRANTEE = `case a.grantee when 0 then 'public' else a.grantee::regrole::text end`;
const GRANT_OPTION = `case when a.is_grantable then ' with grant option' end`;
const TABLE_GRANTS = `select format('grant %s on %s to %s%s', a.privilege_type, ${QUOTED}, ${GRANTEE}, ${GRANT_OPTION})
  from aclexplode(c.relacl) a where a.grantee <> c.relowner`;
const COLUMN_GRANTS = `select format('grant %s (%I) on %s to %s%s', a.privilege_type, attname, ${QUOTED}, ${GRANTEE}, ${GRANT_OPTION})
  from pg_attribute, aclexplode(attacl) a where attrelid = c.oid`;

/** The rules by which views read the relation `refobjid`. */
const VIEW_RULES = `pg_depend d join pg_rewrite r on r.oid = d.objid and d.classid = 'pg_rewrite'::regclass
  and d.refclassid = 'pg_class'::regclass and r.rulename = '_RETURN' and r.ev_class <> d.refobjid`;

const FITTINGS = [
  `select format('alter %s %s owner to %s', ${KIND}, ${QUOTED}, c.relowner::regrole)`,
  // Default privileges would hand the new view to users who could not read the old one.
  `select distinct format('revoke all on %s from %s', ${QUOTED}, ${GRANTEE})
    from pg_default_acl, aclexplode(defaclacl) a where defaclobjtype = 'r' and a.grantee <> c.relowner`,
  `select case objsubid when 0 then format('comment on %s %s is %L', ${KIND}, ${QUOTED}, description)
    else format('comment on column %s.%I is %L', ${QUOTED}, attname, description) end
    from pg_description left join pg_attribute on attrelid = objoid and attnum = objsubid
    where objoid = c.oid and classoid = 'pg_class'::regclass`,
  `select format('alter view %s alter %I set default %s', ${QUOTED}, attname, pg_get_expr(adbin, adrelid))
    from pg_attrdef join pg_attribute on attrelid = adrelid and attnum = adnum where adrelid = c.oid`,
  `select format('refresh materialized view %s', ${QUOTED}) where c.relkind = 'm' and c.relispopulated`,
  'select pg_get_indexdef(indexrelid) from pg_index where indrelid = c.oid',
  'select pg_get_triggerdef(oid) from pg_trigger where tgrelid = c.oid',
  `select pg_get_ruledef(oid) from pg_rewrite where ev_class = c.oid and rulename <> '_RETURN'`,
];

export async function findRelation(session: PostgresSession, table: string): Promise<Relation | undefined> {
  // The cheap question first: planning the full one costs more than replacing a small table.
  const { rows } = await session.rows(`select c.oid, ${KIND}, c.relacl is not null,
    exists (select from pg_depend where refclassid = 'pg_class'::regclass and refobjid = c.oid
      and classid = 'pg_rewrite'::regclass and deptype = 'n')
    from pg_class c where c.oid = ${session.oidOf(table)}`);
  const [oid, kind, hasGrants, hasViews] = rows[0] ?? [];
  if (!oid || !kind) return undefined;
  const listGrants = `select to_json(array(${TABLE_GRANTS})) from pg_class c where c.oid = ${oid}`;
  const grants = hasGrants === 'true' ? JSON.parse((await scalar(session, listGrants)) ?? '[]') : [];
  return { oid, kind, hasViews: hasViews === 'true', grants };
}

/** The views over a relation and over each other, the outermost first. Needs a transaction. */
export async function viewsOver(session: PostgresSession, relation: Relation): Promise<SavedView[]> {
  const searchPath = quoteLiteral((await scalar(session, 'show search_path')) ?? '', 'postgres');
  // With no search path, definitions come out fully qualified.
  await session.run(`set local search_path = ''`);
  const { rows } = await session.rows(`
    with recursive above (oid, path) as (
      select ${relation.oid}::oid, array[${relation.oid}::oid]
      union select r.ev_class, above.path || r.ev_class from above, ${VIEW_RULES}
      where d.refobjid = above.oid and r.ev_class <> all (above.path)
    ), depths as (select oid, max(cardinality(path)) as depth from above group by oid)
    select json_build_object(
      'schema', n.nspname, 'name', c.relname, 'quoted', ${QUOTED}, 'kind', ${KIND},
      'owner', pg_get_userbyid(c.relowner),
      'ours', pg_has_role(c.relowner, 'usage') and (current_setting('is_superuser') = 'on'
        or has_schema_privilege(c.relowner, c.relnamespace, 'create')),
      'create', format('create %s %s %s as %s %s', ${KIND}, ${QUOTED},
        'with (' || array_to_string(c.reloptions, ', ') || ')', rtrim(pg_get_viewdef(c.oid), ';'),
        case c.relkind when 'm' then 'with no data' end),
      'fittings', ${FITTINGS.map((query) => `array(${query})`).join(' || ')},
      'grants', array(${TABLE_GRANTS}) || array(${COLUMN_GRANTS}))
    from depths join pg_class c using (oid) join pg_namespace n on n.oid = c.relnamespace
    where depth > 1 order by depth desc, c.oid`);
  await session.run(`select set_config('search_path', ${searchPath}, true)`);
  return rows.map(([json]) => JSON.parse(json ?? ''));
}
