import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import type { Environment } from '../../../manifest/environment.ts';
import type { DataTest } from '../../../manifest/types.ts';
import { quoteIdentifier, quoteTable } from '../../../sql/index.ts';
import type { Naming, Statement } from '../../../sql/types.ts';
import type { Opening } from '../../engine.ts';
import { ConnectionLost, masked, SqlError } from '../../errors.ts';
import type { TransactionalSession } from '../../publish/transactional/session.ts';
import { homeSchemas, ownSchemaOf } from '../../schemas.ts';
import { cancellable, type Excerpt, type RelationKind, runSpan, scalar } from '../../session.ts';
import type { SettingsCatalog } from '../../settings/catalog.ts';
import { runSetup } from '../../setup.ts';
import { COMMON_SPELLING, type Spelling } from '../../spelling.ts';
import type { Column, Job, Output, Rows, Surroundings } from '../../types.ts';
import { followsName } from './attachments/attachment.ts';
import { attachmentsOf } from './attachments/read.ts';
import { findRelation, oidOf } from './connection/catalog.ts';
import type { Server } from './connection/server.ts';
import type { ServerSession } from './connection/server-session.ts';
import { DEADLOCK } from './locks/waiting.ts';
import { alterColumns, prepareIncrement, retype } from './rebuild/increment.ts';
import { Rebuilds } from './rebuild/rebuilds.ts';
import { redirectedTests } from './script/redirect.ts';
import { ScriptRun } from './script/run.ts';
import { settingsOf } from './settings.ts';

/** DISCARD ALL, in parts that can share a round trip with the settings that follow it. */
const DISCARD = `close all; set session authorization default; reset all; unlisten *;
  select pg_catalog.pg_advisory_unlock_all(); discard temp; discard sequences`;

const SPELLING: Spelling = {
  ...COMMON_SPELLING,
  findSchema: (literal) => `select 1 from pg_catalog.pg_namespace where nspname = ${literal}`,
  listSchemas: 'select nspname from pg_catalog.pg_namespace',
  longestName: 63,
  typeOf: (value) => `cast(pg_typeof(${value}) as text)`,
};

/** One connection to the server. Its methods are described at the two interfaces. */
export class PostgresSession implements TransactionalSession, ServerSession {
  readonly dialect = 'postgres';
  readonly spelling = SPELLING;
  readonly settings: SettingsCatalog = settingsOf(this);
  readonly tempSchema = 'pg_temp';
  signal: AbortSignal | undefined;
  inTransaction = false;
  roundTrips = 0;
  /** Set once its backend is gone, or a cancellation may still be on its way there. */
  unusable = false;
  /** Whether the server broke a deadlock by refusing the last statement that failed. */
  deadlocked = false;
  /** These two last for one job, until `reset`. */
  surroundings: Surroundings = {};
  rebuilds: Rebuilds = new Rebuilds(this);
  readonly naming: Naming;
  readonly environment: Environment | undefined;
  readonly ownSchema: string;
  readonly secrets: ReadonlySet<string>;
  readonly #setup: string[];
  readonly #server: Server;
  readonly #client: pg.Client;
  /** Statements that travel with the next one, which saves round trips. */
  #pending = '';
  /** Our own prepared statements, by their text. They outlive a reset, unless a script has touched any. */
  #prepared = new Map<string, string>();
  #scriptPrepares = false;
  #backend = '';
  #cancelling = false;

  private constructor(server: Server, client: pg.Client, { naming, environment, setup }: Opening) {
    this.secrets = setup.secrets;
    this.#setup = setup.statements.map(({ sql }) => sql);
    this.#server = server;
    this.#client = client;
    this.naming = naming;
    this.environment = environment;
    this.ownSchema = ownSchemaOf(environment);
    client.on('error', () => {
      this.unusable = true;
    });
  }

  static async open(server: Server, opening: Opening): Promise<PostgresSession> {
    const session = new PostgresSession(server, await server.connectSession(), opening);
    try {
      await runSetup(session, opening.setup.statements);
      session.#backend =
        (await scalar(session, `${session.#searchPath()}; select pg_catalog.pg_backend_pid()`)) ?? '';
      return session;
    } catch (cause) {
      await session.close();
      throw cause;
    }
  }

  async reset(): Promise<void> {
    this.signal = undefined;
    this.surroundings = {};
    this.rebuilds = new Rebuilds(this);
    this.#pending = '';
    if (this.#scriptPrepares) {
      this.sendWithNext('deallocate all');
      this.#prepared.clear();
      this.#scriptPrepares = false;
    }
    await this.run(`${DISCARD}; ${this.#defaults()}`).catch(() => {
      this.unusable = true;
    });
  }

  async close(): Promise<void> {
    await this.#client.end().catch(() => {});
  }

  async run(sql: string): Promise<number | null> {
    return (await this.#send(sql)).rowCount;
  }

  async runAll(statements: (string | undefined)[]): Promise<void> {
    const given = statements.filter(Boolean);
    if (given.length > 0) await this.run(given.join(';\n'));
  }

  sendWithNext(sql: string): void {
    this.#pending += `${sql};\n`;
  }

  async prepare(query: string): Promise<string> {
    const known = this.#prepared.get(query);
    if (known) return known;
    const name = `etlcraft_${randomBytes(6).toString('hex')}`;
    await this.run(`prepare ${name} as ${query}`);
    this.#prepared.set(query, name);
    return name;
  }

  forgetPrepared(): void {
    this.#prepared.clear();
    this.#scriptPrepares = true;
  }

  async refusalOf(work: () => Promise<unknown>): Promise<SqlError | undefined> {
    const enclosed = this.inTransaction;
    if (enclosed) await this.run('savepoint etlcraft_attempt');
    try {
      await work();
      if (enclosed) this.sendWithNext('release etlcraft_attempt');
      return undefined;
    } catch (cause) {
      if (!(cause instanceof SqlError)) throw cause;
      if (enclosed) await this.run('rollback to etlcraft_attempt; release etlcraft_attempt');
      return cause;
    }
  }

  async results(sql: string): Promise<Rows['rows'][]> {
    return (await this.#sendAll(sql)).map(({ rows }) => rows);
  }

  async rows(sql: string): Promise<Rows> {
    const { fields, rows } = await this.#send(sql);
    return { columns: fields.map((field) => field.name), rows };
  }

  async columns(table: string): Promise<Column[] | undefined> {
    const { rows } = await this.rows(`select attname, format_type(atttypid, atttypmod) from pg_attribute
      where attrelid = ${oidOf(table)} and attnum > 0 and not attisdropped order by attnum`);
    if (rows.length === 0) return undefined;
    return rows.map(([name, type]) => ({ name: name ?? '', type: type ?? '' }));
  }

  async kindOf(table: string): Promise<RelationKind | undefined> {
    const relation = await findRelation(this, table);
    return relation && (relation.kind.endsWith('view') ? 'view' : 'table');
  }

  async exactKindOf(table: string): Promise<string | undefined> {
    return (await findRelation(this, table))?.kind;
  }

  /** It takes a column, because `pg_typeof` leaves out a length or a precision. */
  async typeNamed(sql: string): Promise<string> {
    const probe = 'pg_temp._etlcraft_type';
    const results =
      await this.results(`create table ${probe} as select cast(null as ${sql}) as value with no data;
      select format_type(atttypid, atttypmod) from pg_attribute where attrelid = '${probe}'::regclass and attnum = 1;
      drop table ${probe}`);
    return results.at(-2)?.[0]?.[0] ?? '';
  }

  async hasAttachments(table: string, exceptComments: boolean): Promise<boolean> {
    const attachments = await attachmentsOf(this, await findRelation(this, table));
    const counted = attachments.filter(({ kind }) => !exceptComments || kind !== 'comment');
    return counted.some((each) => !followsName(each) && each.role !== 'membership');
  }

  async mayHideRows(table: string): Promise<boolean> {
    return (await scalar(this, `select row_security_active(${oidOf(table)})`)) === 'true';
  }

  async returnHome(): Promise<void> {
    await this.run(`set session authorization default; reset role; ${this.#defaults()}`);
  }

  async begin(sql = 'begin'): Promise<void> {
    this.sendWithNext(sql);
    this.inTransaction = true;
  }

  async commit(last?: string): Promise<void> {
    await this.run(last === undefined ? 'commit' : `${last}; commit`);
    this.inTransaction = false;
  }

  async rollback(): Promise<void> {
    this.inTransaction = false;
    this.rebuilds = new Rebuilds(this);
    this.#pending = '';
    await this.#client.query('rollback').catch(() => {
      this.unusable = true;
    });
  }

  /** Runs a COPY FROM STDIN on the bytes of a local file. */
  async copyFile(sql: string, path: string): Promise<void> {
    await this.#sendAll(sql, async (text) => {
      await pipeline(createReadStream(path), this.#client.query(copyFrom(text)));
      return [];
    });
  }

  runStatements(job: Job, statements: Statement[]): Promise<number | null> {
    return new ScriptRun(this, this.rebuilds, job).run(statements);
  }

  async replace(table: string, kind: RelationKind, query: Excerpt): Promise<number | null> {
    const verb = kind === 'view' ? 'create or replace view' : 'create table';
    const create = (name: string) => runSpan(this, query, `${verb} ${name} as `);
    const rows = await this.rebuilds.build(table, { form: kind === 'view' ? 'view' : 'filled', create });
    if (kind === 'table') await this.rebuilds.analyze([table]);
    return rows;
  }

  nameForNow(table: string): string {
    return this.rebuilds.staged(table)?.quoted ?? quoteTable(table, this.dialect);
  }

  async testsForNow(tests: DataTest[]): Promise<DataTest[]> {
    if (tests.length === 0) return tests;
    const moved = await redirectedTests(this, this.rebuilds, tests);
    if (moved) return moved;
    await this.rebuilds.publish();
    await this.rebuilds.restoreViews();
    return tests;
  }

  moveIntoPlace(): Promise<void> {
    return this.rebuilds.finish();
  }

  prepareIncrement(output: Output): Promise<void> {
    return prepareIncrement(this, this.rebuilds.restores, output);
  }

  alterColumns(table: string, columns: Column[], alter: () => Promise<void>): Promise<void> {
    return alterColumns(this, this.rebuilds.restores, table, columns, alter);
  }

  async analyze(table: string): Promise<void> {
    await this.run(`analyze ${table}`);
  }

  async retype(table: string, column: Column, stored: string): Promise<boolean> {
    return stored === 'text' && retype(this, this.rebuilds.restores, table, column);
  }

  #defaults(): string {
    return [...this.#setup, this.#searchPath()].join(';\n');
  }

  /** Only the target's schema, after an environment's, so that an unqualified DROP cannot reach into another. */
  #searchPath(): string {
    const path = homeSchemas(this.naming, this.environment);
    return `set search_path = ${path.map((schema) => quoteIdentifier(schema, this.dialect)).join(', ')}`;
  }

  async #send(sql: string): Promise<pg.QueryArrayResult> {
    return (await this.#sendAll(sql)).at(-1) as pg.QueryArrayResult;
  }

  #sendAll(
    sql: string,
    send = (text: string): Promise<pg.QueryArrayResult | pg.QueryArrayResult[]> =>
      this.#client.query({ text, rowMode: 'array' }),
  ): Promise<pg.QueryArrayResult[]> {
    const cancel = () => void this.#cancel();
    return cancellable(this.signal, cancel, async () => {
      const prefix = this.#pending;
      const text = prefix + sql;
      this.#pending = '';
      this.roundTrips += 1;
      try {
        const results = await send(text);
        return Array.isArray(results) ? results : [results];
      } catch (cause) {
        const error = this.#server.queryError(cause, text);
        if (error instanceof ConnectionLost) this.unusable = true;
        if (error instanceof SqlError) {
          this.deadlocked = error.code === DEADLOCK;
          if (error.offset !== undefined) error.offset -= prefix.length;
        }
        throw masked(error, this.secrets);
      }
    });
  }

  /** If the server cannot be asked, hanging up at least frees the caller; `settle` ends the backend later. */
  async #cancel(): Promise<void> {
    if (this.#cancelling) return;
    this.#cancelling = true;
    this.unusable = true;
    try {
      const other = await this.#server.connect();
      await other
        .query('select pg_catalog.pg_cancel_backend($1)', [this.#backend])
        .finally(() => other.end());
      this.#cancelling = false;
    } catch {
      await this.close();
    }
  }
}
