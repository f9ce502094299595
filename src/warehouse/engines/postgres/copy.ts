// Copies a table of the target's into an environment. LIKE does most of it, but it would rename the indexes,
// lose the partitions, and leave serial columns drawing on the target's sequences.
import { printPart, quoteTable, rulesOf } from '../../../sql/index.ts';
import { mayCastTextToTable } from '../../../sql/lex/guesses.ts';
import type { CopyPlan } from '../../environment/catalog.ts';
import { SqlError } from '../../errors.ts';
import { scalar } from '../../session.ts';
import { identifier, literal, oidOf, readDefinitions } from './connection/catalog.ts';
import type { ServerSession } from './connection/server-session.ts';
import { advisoryKey } from './locks/waiting.ts';

type Name = [schema: string, name: string];
type Move = (name: string) => string;

interface Table {
  name: Name;
  /** Both are set for a partition. */
  parent: Name | null;
  bound: string | null;
  partitionKey: string | null;
  /** Those that are not generated, quoted. */
  columns: string | null;
  /** The next two are only those that a partition does not get from its parent. */
  constraints: { name: string; definition: string }[];
  indexes: { name: string; unique: boolean; definition: string }[];
  /** Foreign keys to the table itself, in two halves around its name. None if some rows may be hidden. */
  selfReferences: { name: string; head: string; tail: string }[];
  /** The defaults that name a sequence. */
  defaults: { column: string; expression: string }[];
}

interface Sequence {
  name: Name;
  /** As a default refers to it. */
  reference: string;
  options: string;
  ascends: boolean;
  start: string;
  /** Null if it is unused, or this role may not look. */
  last: string | null;
  readable: boolean;
  /** The column of the copied table that draws on it. */
  column: string | null;
  holdsNumbers: boolean;
  role: 'identity' | 'serial' | null;
}

const nameOf = (oid: string) => `(select json_build_array(n.nspname, x.relname)
  from pg_class x join pg_namespace n on n.oid = x.relnamespace where x.oid = ${oid})`;
const listOf = (query: string) => `(select coalesce(json_agg(each), '[]') from (${query}) as each)`;
/** What follows the first place where `text` has `part`. */
const after = (text: string, part: string) => `substr(${text}, strpos(${text}, ${part}) + length(${part}))`;

/** Each column of the table `c` with its default, which may be that of its domain. */
const DEFAULTS = `(select attname, attnum, atttypid, attidentity,
    pg_get_expr(coalesce(adbin, typdefaultbin), attrelid) as expression, coalesce(d.oid, atttypid) as source
  from pg_attribute join pg_type t on t.oid = atttypid left join pg_attrdef d on (adrelid, adnum) = (attrelid, attnum)
  where attrelid = c.oid and attnum > 0 and not attisdropped and attgenerated = '') as defaults`;

/** The table and its partitions, parents first. */
const tablesQuery = (root: string) => `select json_build_object('name', ${nameOf('c.oid')},
    'parent', ${nameOf('tree.parent')}, 'bound', pg_get_expr(relpartbound, c.oid), 'partitionKey', pg_get_partkeydef(c.oid),
    'columns', (select string_agg(quote_ident(attname), ', ' order by attnum) from ${DEFAULTS}),
    'constraints', ${listOf(`select conname as name, pg_get_constraintdef(oid) as definition from pg_constraint
      where conrelid = c.oid and contype in ('p', 'u', 'x', 'c') and (level = 0 or coninhcount = 0)`)},
    'indexes', ${listOf(`select x.relname as name, indisunique as unique,
        ${after('pg_get_indexdef(indexrelid)', `format(' %s USING ', c.oid::regclass)`)} as definition
      from pg_index join pg_class x on x.oid = indexrelid
      where indrelid = c.oid and (indisvalid or x.relkind = 'I') and (level = 0 or not x.relispartition)
        and not exists (select from pg_constraint where conindid = indexrelid and contype <> 'f')`)},
    'selfReferences', ${listOf(`select conname as name, split_part(definition, target, 1) as head,
        ${after('definition', 'target')} as tail
      from pg_constraint, pg_get_constraintdef(oid) as definition, format('REFERENCES %s', c.oid::regclass) as target
      where conrelid = c.oid and confrelid = c.oid and conparentid = 0 and not row_security_active(c.oid)`)},
    'defaults', ${listOf(`select attname as column, expression from ${DEFAULTS} where expression ~ '(next|set|curr)val\\('`)})
  from (select ${root} as oid, null::regclass as parent, 0 as level
    union all select relid, parentrelid, level from pg_partition_tree(${root}) where level > 0) as tree
  join pg_class c on c.oid = tree.oid where relkind in ('r', 'p', 'f') order by level, c.oid`;

/** The sequences on which the columns of `c` draw, or else `c` itself if it is one. */
const sequencesQuery = (root: string) => `select json_build_object('name', ${nameOf('seqrelid')},
    'reference', quote_literal(seqrelid::regclass) || '::regclass',
    'options', format('as %s increment %s minvalue %s maxvalue %s start %s %s', seqtypid::regtype,
      seqincrement, seqmin, seqmax, seqstart, case when seqcycle then 'cycle' end),
    'ascends', seqincrement > 0, 'start', seqstart::text,
    'last', case when has_sequence_privilege(seqrelid, 'select, usage') then pg_sequence_last_value(seqrelid)::text end,
    'readable', has_sequence_privilege(seqrelid, 'select, usage'), 'column', attname, 'holdsNumbers', (select typcategory = 'N' from pg_type where oid = atttypid),
    'role', case owned.deptype when 'i' then 'identity' when 'a' then 'serial' end)
  from pg_class c left join lateral ${DEFAULTS} on c.relkind <> 'S'
    join pg_sequence on seqrelid = c.oid
      or seqrelid in (select refobjid from pg_depend where objid = source and refclassid = 'pg_class'::regclass
        and classid in ('pg_attrdef'::regclass, 'pg_type'::regclass))
      or attidentity <> '' and seqrelid = pg_get_serial_sequence(c.oid::regclass::text, attname)::regclass
    left join pg_depend owned on (owned.classid, owned.objid, owned.refobjid, owned.refobjsubid)
      = ('pg_class'::regclass, seqrelid, c.oid, attnum)
  where c.oid = ${root}`;

const printed = (name: Name) => name.map((part) => printPart(part, rulesOf('postgres'))).join('.');
const quoted = (name: string) => quoteTable(name, 'postgres');

export async function planCopy(session: ServerSession, name: string, moved: Move) {
  const root = await rootOf(session, name, moved);
  const tables = await readDefinitions<Table>(session, tablesQuery(oidOf(root)));
  const sequences = await readDefinitions<Sequence>(session, sequencesQuery(oidOf(root)));
  if (tables.length === 0 && sequences.length === 0) return undefined;
  const copyOf = (each: Name) => quoted(moved(printed(each)));
  const plan: CopyPlan = { names: tables.map((table) => printed(table.name)), before: [], after: [] };

  for (const table of tables) {
    const partitioning = table.partitionKey ? `partition by ${table.partitionKey}` : '';
    const shape = table.parent
      ? `partition of ${copyOf(table.parent)} ${table.bound}`
      : `(like ${quoted(root)} including all excluding indexes excluding constraints)`;
    plan.before.push(`create table ${copyOf(table.name)} ${shape} ${partitioning}`);
    plan.after.push(...keysAndIndexes(table, copyOf(table.name)));
  }

  const [table] = tables;
  const copy = quoted(moved(root));
  // Two tables that are copied at once may draw on one sequence.
  const oneAtATime = `select pg_advisory_xact_lock(${advisoryKey(`sequences ${session.ownSchema}`)})`;
  if (sequences.length > 0) plan.after.push(oneAtATime);
  for (const sequence of sequences) {
    const isNew = !(await session.kindOf(moved(printed(sequence.name))));
    if (isNew && !table && !sequence.readable) {
      throw new SqlError('this role may not see how far the sequence has come.', {
        help: `Have its owner run GRANT SELECT ON SEQUENCE ${name} TO the warehouse's user.`,
      });
    }
    if (isNew && !plan.names.includes(printed(sequence.name))) plan.names.push(printed(sequence.name));
    plan.after.push(...ownSequence(sequence, copyOf(sequence.name), copy, isNew));
  }
  if (!table) return plan;

  for (const { column, expression } of table.defaults) {
    const own = withOwnSequences(expression, sequences, copyOf);
    plan.after.push(`alter table ${copy} alter ${identifier(column)} set default ${own}`);
  }
  const columns = table.columns ?? '';
  plan.fill = `insert into ${copy} ${columns && `(${columns})`} overriding system value
    select ${columns} from ${quoted(root)}`;
  plan.after.push(`analyze ${copy}`);
  return plan;
}

/** A partition comes with its whole table, or else a read of that table would miss the changes made to it. */
async function rootOf(session: ServerSession, name: string, moved: Move): Promise<string> {
  const found = await scalar(session, `select ${nameOf(`pg_partition_root(${oidOf(name)})`)}`);
  const root = found === undefined ? name : printed(JSON.parse(found));
  return root === name || (await session.kindOf(moved(root))) ? name : root;
}

/** They come after the rows, which is faster, and lets a NOT VALID check stand over rows that break it. */
function keysAndIndexes({ constraints, indexes, selfReferences }: Table, copy: string): string[] {
  const add = (name: string, definition: string) =>
    `alter table ${copy} add constraint ${identifier(name)} ${definition}`;
  return [
    ...constraints.map(({ name, definition }) => add(name, definition)),
    ...indexes.map(
      ({ name, unique, definition }) =>
        `create ${unique ? 'unique' : ''} index ${identifier(name)} on ${copy} using ${definition}`,
    ),
    ...selfReferences.map(({ name, head, tail }) => add(name, `${head} references ${copy} ${tail}`)),
  ];
}

/** It goes on from the target's value or from the copied rows, since a role that only reads may see just those. */
function ownSequence(sequence: Sequence, name: string, table: string, isNew: boolean): string[] {
  const { options, ascends, start, last, column, holdsNumbers, role } = sequence;
  const statements: string[] = [];
  let own = `${literal(name)}::regclass`;
  if (role === 'identity') {
    own = `pg_get_serial_sequence(${literal(table)}, ${literal(column ?? '')})::regclass`;
  } else if (isNew) {
    const owner = role === 'serial' ? `owned by ${table}.${identifier(column ?? '')}` : '';
    statements.push(`create sequence if not exists ${name} ${options} ${owner}`);
  }
  const [furthest, beyond] = ascends ? ['max', '>='] : ['min', '<='];
  const reached = [`select ${last}::numeric`, `select pg_sequence_last_value(${own})`];
  if (column && holdsNumbers)
    reached.push(`select ${furthest}(${identifier(column)})::numeric from ${table}`);
  statements.push(`select setval(seqrelid, ${furthest}(value)::bigint)
    from pg_sequence, (${reached.join(' union all ')}) as reached (value)
    where seqrelid = ${own} and value between seqmin and seqmax and value ${beyond} ${start} group by seqrelid`);
  return statements;
}

function withOwnSequences(expression: string, sequences: Sequence[], copyOf: (name: Name) => string): string {
  // A name that is cast from text is looked up at each call, so the catalog does not say what it means.
  if (mayCastTextToTable(expression)) {
    throw new SqlError(`its default ${expression} might draw on a sequence of the target's.`, {
      help: "In the target, write it as nextval('name'), without the cast to text.",
    });
  }
  return sequences.reduce(
    (text, { reference, name }) => text.replaceAll(reference, () => `${literal(copyOf(name))}::regclass`),
    expression,
  );
}
