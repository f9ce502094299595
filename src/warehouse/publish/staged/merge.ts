// An increment as one INSERT or MERGE on the table itself.
import {
  assignments,
  columnsAfter,
  comparableProperty,
  type Properties,
  quoteIdentifier,
  withoutLocations,
  wordsIn,
} from '../../../sql/index.ts';
import { columnList } from '../../materialize/columns.ts';
import type { RowMatch } from '../../materialize/writer.ts';
import { scalar } from '../../session.ts';
import type { Column } from '../../types.ts';
import type { Change } from './change.ts';
import type { StagedSession } from './session.ts';
import type { Swap } from './swap.ts';

const REMOVES = '_etlcraft_removes';

export interface Increment {
  /** Those that the table has now. */
  present: Column[];
  /** Those that it is to have. `stored` and `added` have them. */
  columns: Column[];
  /** Its rows, as SQL that can follow FROM. */
  stored: string;
  replaced: RowMatch[];
  /** A query. */
  added: string;
}

export async function mergeChange(
  session: StagedSession,
  swap: Swap,
  increment: Increment,
  properties: Properties,
): Promise<Change> {
  const { columns, added } = increment;
  const table = session.qualified(swap.table);
  const names = columnList(columns, session.dialect);
  const before = [
    ...(await propertyChanges(session, swap.table, properties)),
    ...alterations(session, table, increment),
  ];
  const change = { table: swap.table, before, after: [] };
  const matched = await holdMatches(session, swap, increment);
  // Unlike a MERGE, it never conflicts with another writer.
  if (!matched) return { ...change, head: `insert into ${table} (${names})`, rows: added };

  const quoted = columns.map(({ name }) => quoteIdentifier(name, session.dialect));
  const removals = columns.map((column, index) =>
    matched.columns.includes(column) ? quoted[index] : 'null',
  );
  return {
    ...change,
    head: `merge into ${table} as kept using`,
    rows: `select *, false as ${REMOVES} from (${added}) as added
      union all select ${removals.join(', ')}, true from ${session.qualified(swap.matched)}`,
    merge: {
      on: `fresh.${REMOVES} and ${matched.condition}`,
      matched: session.qualified(swap.matched),
      compared: matched.withoutNulls,
      actions: `when matched then delete
      when not matched and not fresh.${REMOVES}
      then insert (${names}) values (${quoted.map((name) => `fresh.${name}`).join(', ')})`,
    },
  };
}

/**
 * A MERGE takes one join, in which a row may match only once. Whether a row is replaced depends only on the columns
 * that the conditions read, so we hold the distinct values that the replaced rows have there, and join on those.
 * Undefined if no row is replaced.
 */
async function holdMatches(session: StagedSession, swap: Swap, { columns, stored, replaced }: Increment) {
  const read = replaced.flatMap(({ condition }) => columnsAfter('kept', condition, session.dialect));
  const deciding = columns.filter(({ name }) => read.includes(name.toLowerCase()));
  if (deciding.length === 0) return undefined;
  const names = deciding.map(({ name }) => quoteIdentifier(name, session.dialect));
  const selection = `select distinct ${names.map((name) => `kept.${name}`).join(', ')} from ${stored} as kept`;
  const matches: string[] = [];
  for (const match of replaced) {
    const clause = await matchClause(session, match);
    if (clause) matches.push(`${selection} ${clause}`);
  }
  if (matches.length === 0) return undefined;
  await session.catalogs.pruneByJoins(swap.table);
  const held = session.qualified(swap.matched);
  const total = await session.run(`create table ${held} as ${matches.join(' union ')}`);
  if (total === 0) return undefined;

  const { rows } = await session.rows(
    `select ${names.map((name) => `count(${name})`).join(', ')} from ${held}`,
  );
  const withoutNulls = deciding.filter((_, index) => Number(rows[0]?.[index]) === total);
  const comparisons = deciding.map(({ type }, index) => {
    const [name, values] = [names[index], Number(rows[0]?.[index])];
    if (values === total) return `kept.${name} = fresh.${name}`;
    return values === 0
      ? `kept.${name} is null`
      : session.catalogs.sameOrNull(`kept.${name}`, `fresh.${name}`, type);
  });
  return { columns: deciding, withoutNulls, condition: comparisons.join(' and ') };
}

/** What follows FROM to pick the rows that match. Undefined if none can. */
async function matchClause(
  session: StagedSession,
  { query, condition }: RowMatch,
): Promise<string | undefined> {
  if (query === undefined) return `where ${condition}`;
  const words = wordsIn(condition, { start: 0, end: condition.length }, session.dialect);
  if (!words.has('distinct')) return `join (${query}) as fresh on ${condition}`;
  // Trino 434 makes a dynamic filter of IS NOT DISTINCT FROM that loses nulls. COALESCE hides it, at the price of
  // reading the whole table, which we pay only if there is something to look for.
  if ((await scalar(session, `select 1 from (${query}) as fresh limit 1`)) === undefined) return undefined;
  return `join (${query}) as fresh on coalesce(${condition}, false)`;
}

/** What could be refused comes before what loses data. */
function alterations({ dialect }: StagedSession, table: string, { present, columns }: Increment): string[] {
  const quoted = ({ name }: Column) => quoteIdentifier(name, dialect);
  const isAmong = (others: Column[], column: Column) => others.some(({ name }) => name === column.name);
  const clauses = [
    ...retyped(present, columns).map(
      ([, column]) => `alter column ${quoted(column)} set data type ${column.type}`,
    ),
    ...columns
      .filter((column) => !isAmong(present, column))
      .map((column) => `add column if not exists ${quoted(column)} ${column.type}`),
    ...present
      .filter((column) => !isAmong(columns, column))
      .map((column) => `drop column if exists ${quoted(column)}`),
  ];
  return clauses.map((clause) => `alter table ${table} ${clause}`);
}

/** Each column whose type changes, as it is and as it will be. */
export function retyped(present: Column[], columns: Column[]): [Column, Column][] {
  return columns.flatMap((column) => {
    const old = present.find(({ name }) => name === column.name);
    return old && old.type !== column.type ? [[old, column] as [Column, Column]] : [];
  });
}

/** They apply to the files that are written from now on. */
async function propertyChanges(
  session: StagedSession,
  table: string,
  declared: Properties,
): Promise<string[]> {
  const wanted = Object.entries(withoutLocations(declared));
  if (wanted.length === 0) return [];
  const stored = await session.catalogs.properties(table);
  const changed = wanted.filter(
    ([name, value]) => comparableProperty(value) !== comparableProperty(stored[name]),
  );
  if (changed.length === 0) return [];
  return [
    `alter table ${session.qualified(table)} set properties ${assignments(Object.fromEntries(changed))}`,
  ];
}
