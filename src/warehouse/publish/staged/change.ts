// Publishing by a statement on the table itself, which so keeps its identity, properties and history.
import { type Properties, withClause } from '../../../sql/index.ts';
import { SqlError } from '../../errors.ts';
import { type RelationKind, scalar } from '../../session.ts';
import type { Column } from '../../types.ts';
import type { StagedSession } from './session.ts';
import { finish, type Swap, tidy } from './swap.ts';

/** It is stored with the commit, so that any process can carry it out. Later releases must read it. */
export interface Change {
  table: string;
  /** Set if it makes the table or view anew, so that a repeat doubles nothing. */
  makes?: RelationKind;
  /** These may be repeated, like `after`. */
  before: string[];
  /** The one statement that changes the rows is `head`, a query of the `rows`, and the rest of a `merge`. */
  head: string;
  rows?: string;
  merge?: MergeClauses;
  /** In place of `rows`: the view whose definition follows `head`. Users' SQL may hold secrets, so no marker has it. */
  like?: string;
  after: string[];
}

interface MergeClauses {
  on: string;
  actions: string;
  /** The table, as SQL, in which each row that matches finds its values of the `compared` columns. */
  matched: string;
  compared: Column[];
}

/** What has been built beside one table. */
export interface Staging {
  swap: Swap;
  /** Without it, `swap.fresh` is renamed into place. With it, that only shows what the table is going to hold. */
  change?: Change | undefined;
  /** For an increment by a swap: how many rows the table had when they were copied. */
  rowsCopied?: string | undefined;
}

/** Undefined if the catalog needs a swap. `comment` is a literal. */
export async function tableChange(
  session: StagedSession,
  { table, fresh }: Swap,
  properties: Properties,
  comment?: string,
): Promise<Change | undefined> {
  const { replaces, merges } = await session.catalogs.abilities(table);
  // Some metastores cannot rename a lake's tables, so we do it only where nothing else would serve.
  if (!replaces && (!merges || (await session.kindOf(table)) === 'table')) return undefined;
  const creation = `create ${replaces ? 'or replace ' : ''}table ${session.qualified(table)}`;
  const head = `${creation} ${comment ? `comment ${comment} ` : ''}${withClause(properties)} as`;
  return {
    table,
    makes: 'table',
    before: [],
    head,
    rows: `select * from ${session.qualified(fresh)}`,
    after: [],
  };
}

/** Undefined outside a lake, some of which cannot rename views. */
export async function viewChange(
  session: StagedSession,
  { table, fresh }: Swap,
): Promise<Change | undefined> {
  if (!(await session.catalogs.abilities(table)).merges) return undefined;
  const head = `create or replace view ${session.qualified(table)}`;
  return {
    table,
    makes: 'view',
    before: [await session.catalogs.useOfSchema()],
    head,
    like: fresh,
    after: [],
  };
}

/** `guard` is a condition that all of its rows must pass. */
export async function statementOf(
  session: StagedSession,
  { head, rows, merge, like }: Change,
  guard = 'true',
) {
  if (like !== undefined) return head + (await session.catalogs.viewDefinition(like));
  const statement = `${head} (select * from (${rows}) as staged where ${guard})`;
  if (!merge) return statement;
  // Without constants to go by, a MERGE reads every file. They are users' data, so no marker has them.
  const bounds = await session.catalogs.withinRangeOf(merge.matched, merge.compared, 'kept');
  return `${statement} as fresh on ${[merge.on, ...bounds].join(' and ')} ${merge.actions}`;
}

export async function runBefore(session: StagedSession, { table, makes, before }: Change): Promise<void> {
  const present = makes && (await session.kindOf(table));
  if (present && present !== makes) await session.run(`drop ${present} ${session.qualified(table)}`);
  for (const statement of before) await session.run(statement);
}

/** Builds and publishes in one go, for work that takes effect without waiting for a commit marker. */
export async function publishNow<T>(
  session: StagedSession,
  swap: Swap,
  build: (staging: Staging) => Promise<T>,
) {
  const { signal } = session;
  const staging: Staging = { swap };
  try {
    const built = await build(staging);
    session.signal = undefined;
    if (staging.change) {
      await runBefore(session, staging.change);
      await session.run(await statementOf(session, staging.change));
    } else {
      await checkUnchanged(session, staging);
      await finish(session, [swap]);
    }
    return built;
  } finally {
    session.signal = undefined;
    await tidy(session, [swap]);
    session.signal = signal;
  }
}

export async function countRows(session: StagedSession, table: string): Promise<string | undefined> {
  return scalar(session, `select count(*) from ${session.qualified(table)}`);
}

/** A swap would lose what another program has written since the copy. This narrows that window to the swap itself. */
export async function checkUnchanged(session: StagedSession, { swap, rowsCopied }: Staging): Promise<void> {
  if (rowsCopied === undefined || rowsCopied === (await countRows(session, swap.table))) return;
  throw new SqlError(
    `Another program changed ${swap.table} during this increment, so the table is left as it is.`,
    {
      help: 'Run it again. In this catalog an increment copies the table; on Iceberg or Delta Lake, others can write meanwhile.',
    },
  );
}
