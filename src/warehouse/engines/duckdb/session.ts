import { type DuckDBConnection, type DuckDBMaterializedResult, ResultReturnType } from '@duckdb/node-api';
import type { Environment } from '../../../manifest/environment.ts';
import { quoteIdentifier, quoteLiteral, quoteTable } from '../../../sql/index.ts';
import type { Statement } from '../../../sql/types.ts';
import { masked, SqlError } from '../../errors.ts';
import { holdsOnlyNulls } from '../../materialize/columns.ts';
import type { TransactionalSession } from '../../publish/transactional/session.ts';
import { ownSchemaOf } from '../../schemas.ts';
import {
  asColumns,
  cancellable,
  type Excerpt,
  excerpt,
  type RelationKind,
  runEach,
  runSpan,
  scalar,
  typeOfCast,
} from '../../session.ts';
import type { SettingsCatalog } from '../../settings/catalog.ts';
import { COMMON_SPELLING, type Spelling } from '../../spelling.ts';
import type { Column, Job, Rows } from '../../types.ts';
import { withoutIndexes } from './alter.ts';
import { queryError } from './errors.ts';
import { mayTieMacro, refuseMacroTies } from './macro-ties.ts';
import { named } from './named.ts';
import { settingsOf } from './settings.ts';

const TYPES_OF_NULL = ['INTEGER', '"NULL"'];

const OWN_SCHEMAS = 'duckdb_schemas() where database_name = current_database()';

const SPELLING: Spelling = {
  ...COMMON_SPELLING,
  findSchema: (literal) => `select 1 from ${OWN_SCHEMAS} and lower(schema_name) = lower(${literal})`,
  listSchemas: `select lower(schema_name) from ${OWN_SCHEMAS}`,
  epochMicroseconds: (value) => `epoch_us(${value})`,
};

export class DuckDbSession implements TransactionalSession {
  readonly dialect = 'duckdb';
  readonly spelling = SPELLING;
  readonly settings: SettingsCatalog = settingsOf(this);
  readonly tempSchema = 'temp.main';
  readonly connection: DuckDBConnection;
  readonly environment: Environment | undefined;
  readonly ownSchema: string;
  readonly secrets: ReadonlySet<string>;
  /** The schemas to which it returns. */
  searchPath: string[] = [];
  signal: AbortSignal | undefined;
  /** Set once it may hold settings or temporary objects, which the next job must not see. */
  mustClose = false;
  readonly #file: string;
  /** A BEGIN that travels with the next statement, which saves a trip to the thread pool. */
  #pending = '';
  inTransaction = false;
  #goHome = '';

  constructor(
    connection: DuckDBConnection,
    file: string,
    environment?: Environment,
    secrets: ReadonlySet<string> = new Set(),
  ) {
    this.secrets = secrets;
    this.environment = environment;
    this.ownSchema = ownSchemaOf(environment);
    this.connection = connection;
    this.#file = file;
  }

  async run(sql: string): Promise<number | null> {
    const result = await this.#send(sql);
    if (result.returnType === ResultReturnType.CHANGED_ROWS) return result.rowsChanged;
    // A statement with RETURNING reports its rows only by returning them.
    return result.returnType === ResultReturnType.QUERY_RESULT ? result.rowCount : null;
  }

  async rows(sql: string): Promise<Rows> {
    const result = await this.#send(sql);
    const values = await result.getRows();
    const rows = values.map((row) => row.map((value) => (value === null ? null : String(value))));
    return { columns: result.columnNames(), rows };
  }

  /** Do not ask for a missing table inside a transaction: DuckDB's error would end it. */
  async columns(table: string): Promise<Column[] | undefined> {
    try {
      return asColumns(await this.rows(`describe ${quoteTable(table, this.dialect)}`));
    } catch (cause) {
      if (cause instanceof SqlError && /does not exist|not found/.test(cause.message)) return undefined;
      throw cause;
    }
  }

  typeNamed(sql: string): Promise<string> {
    return typeOfCast(this, sql);
  }

  async kindOf(table: string): Promise<RelationKind | undefined> {
    for (const kind of ['table', 'view'] as const) {
      if (await scalar(this, `select 1 from duckdb_${kind}s() where ${named(table, kind)}`)) return kind;
    }
    return undefined;
  }

  async hasAttachments(table: string, exceptComments: boolean): Promise<boolean> {
    const isIt = named(table, 'table');
    const hasComment = exceptComments ? 'false' : 'comment is not null';
    const attachments = `select 1 from duckdb_tables() where ${isIt}
        and (index_count > 0 or ${hasComment})
      union all select 1 from duckdb_constraints() where ${isIt}
      union all select 1 from duckdb_columns() where ${isIt}
        and (column_default is not null or ${hasComment})`;
    return (await scalar(this, attachments)) !== undefined;
  }

  /** Enters these schemas of the current catalog, and takes them as those to return to. */
  async makeHome(searchPath: string[]): Promise<void> {
    const quoted = (name: string) => quoteIdentifier(name, this.dialect);
    const catalog = quoted((await scalar(this, 'select current_database()')) ?? '');
    const [first = `${catalog}.main`, ...others] = searchPath.map((schema) => `${catalog}.${quoted(schema)}`);
    const path = quoteLiteral([first, ...others].join(','), this.dialect);
    this.#goHome = others.length === 0 ? `use ${first}` : `set search_path = ${path}`;
    this.searchPath = searchPath;
    if (searchPath[0] !== 'main') await this.returnHome();
  }

  async returnHome(): Promise<void> {
    await this.run(this.#goHome);
  }

  async begin(sql = 'begin'): Promise<void> {
    this.#pending = `${sql};`;
    this.inTransaction = true;
  }

  async commit(last?: string): Promise<void> {
    await this.#send(last === undefined ? 'commit' : `${last}; commit`);
    this.inTransaction = false;
  }

  async rollback(): Promise<void> {
    this.#pending = '';
    this.inTransaction = false;
    await this.connection.run('rollback').catch(() => {});
  }

  runStatements(job: Job, statements: Statement[]): Promise<number | null> {
    return runEach(statements, async (statement) => {
      const rows = await this.#runStatement(job, statement);
      const { kind, countsRows, queryStart, target, boundary } = statement;
      if (boundary) this.inTransaction = boundary === 'begin';
      const uncounted = rows === null && countsRows && kind === 'create-table' && queryStart !== undefined;
      return uncounted && target ? this.#count(job.sql.slice(target.start, target.end)) : rows;
    });
  }

  async replace(table: string, kind: RelationKind, query: Excerpt): Promise<number | null> {
    const name = quoteTable(table, this.dialect);
    const create = () => runSpan(this, query, `create or replace ${kind} ${name} as `);
    const otherKind = kind === 'table' ? 'view' : 'table';
    // DuckDB refuses to replace a table by a view or the reverse, and an error ends the transaction. So unless
    // this is the transaction's first statement, which we can simply start over, we must look first.
    const followsOthers = this.inTransaction && this.#pending === '';
    if (followsOthers && (await this.kindOf(table)) === otherKind)
      await this.run(`drop ${otherKind} ${name}`);
    // Otherwise we just try, which saves most jobs a query of the catalog.
    const rows = await create().catch(async (cause: unknown) => {
      const isOfOtherKind =
        cause instanceof SqlError && cause.message.includes('trying to replace with type');
      if (!isOfOtherKind || followsOthers) throw cause;
      const enclosed = this.inTransaction;
      await this.rollback();
      await this.begin();
      await this.run(`drop ${otherKind} ${name}`);
      const created = await create();
      if (!enclosed) await this.commit();
      return created;
    });
    if (kind === 'view') return null;
    return rows ?? this.#count(name);
  }

  alterColumns(table: string, columns: Column[], alter: () => Promise<void>): Promise<void> {
    return withoutIndexes(this, table, named(table, 'table'), columns, alter);
  }

  async retype(table: string, column: Column, stored: string): Promise<boolean> {
    if (!TYPES_OF_NULL.includes(stored) || !(await holdsOnlyNulls(this, table, column))) return false;
    // DuckDB cannot alter a table that has an index.
    if (await scalar(this, `select 1 from duckdb_indexes() where ${named(table, 'table')}`)) return false;
    const name = quoteIdentifier(column.name, this.dialect);
    await this.run(
      `alter table ${quoteTable(table, this.dialect)} alter ${name} type ${column.type} using null`,
    );
    return true;
  }

  async #runStatement(job: Job, statement: Statement): Promise<number | null> {
    const run = () => runSpan(this, excerpt(job.sql, statement));
    if (!this.environment || !mayTieMacro(statement)) return run();
    // A refusal must undo the statement, even in a script that runs without a transaction.
    const enclosed = this.inTransaction;
    if (!enclosed) await this.begin();
    const rows = await run();
    await refuseMacroTies(this, this.environment);
    if (!enclosed) await this.commit();
    return rows;
  }

  /** For a table made of a dynamic PIVOT, whose rows DuckDB does not report. */
  async #count(name: string): Promise<number> {
    return Number(await scalar(this, `select count(*) from ${name}`));
  }

  #send(sql: string): Promise<DuckDBMaterializedResult> {
    const prefix = this.#pending;
    const interrupt = () => this.connection.interrupt();
    return cancellable(this.signal, interrupt, async () => {
      this.#pending = '';
      try {
        return await this.connection.run(prefix + sql);
      } catch (cause) {
        const error = queryError(cause, prefix + sql, this.#file);
        if (error instanceof SqlError && error.offset !== undefined) error.offset -= prefix.length;
        throw masked(error, this.secrets);
      }
    });
  }
}
