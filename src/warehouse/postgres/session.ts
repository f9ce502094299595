import type pg from 'pg';
import { quoteIdentifier, quoteLiteral, quoteTable } from '../../sql/index.ts';
import type { Statement } from '../../sql/types.ts';
import { ConnectionLost } from '../errors.ts';
import { cancellable, type Excerpt, type RelationKind, scalar } from '../session.ts';
import type { TransactionalSession } from '../transactional/session.ts';
import type { Column, Job, Rows } from '../types.ts';
import { replaceWithQuery } from './replace.ts';
import { ScriptRun } from './script.ts';
import type { Server } from './server.ts';

const ROWS_PER_INSERT = 10_000;

/** DISCARD ALL, in parts that can share a round trip with the settings that follow it. */
const DISCARD = `close all; set session authorization default; reset all; deallocate all; unlisten *;
  select pg_catalog.pg_advisory_unlock_all(); discard temp; discard sequences`;

export class PostgresSession implements TransactionalSession {
  readonly dialect = 'postgres';
  readonly tempSchema = 'pg_temp';
  signal: AbortSignal | undefined;
  inTransaction = false;
  /** Set once its backend is gone, or a cancellation may still be on its way there. */
  spent = false;
  readonly #server: Server;
  readonly #client: pg.Client;
  readonly #schema: string;
  #backend = '';
  #cancelling = false;

  private constructor(server: Server, client: pg.Client, schema: string) {
    this.#server = server;
    this.#client = client;
    this.#schema = schema;
    client.on('error', () => {
      this.spent = true;
    });
  }

  static async open(server: Server, schema: string): Promise<PostgresSession> {
    const session = new PostgresSession(server, await server.connect(), schema);
    session.#backend =
      (await scalar(session, `${session.#defaults()}; select pg_catalog.pg_backend_pid()`)) ?? '';
    return session;
  }

  async reset(): Promise<void> {
    this.signal = undefined;
    await this.run(`${DISCARD}; ${this.#defaults()}`).catch(() => {
      this.spent = true;
    });
  }

  async close(): Promise<void> {
    await this.#client.end().catch(() => {});
  }

  async run(sql: string): Promise<number | null> {
    return (await this.#send(sql)).rowCount;
  }

  async rows(sql: string): Promise<Rows> {
    const { fields, rows } = await this.#send(sql);
    return { columns: fields.map((field) => field.name), rows };
  }

  async columns(table: string): Promise<Column[] | undefined> {
    const { rows } = await this.rows(`select attname, format_type(atttypid, atttypmod) from pg_attribute
      where attrelid = ${this.oidOf(table)} and attnum > 0 and not attisdropped order by attnum`);
    return rows.length === 0
      ? undefined
      : rows.map(([name, type]) => ({ name: name ?? '', type: type ?? '' }));
  }

  async kindOf(table: string): Promise<RelationKind | undefined> {
    const code = await scalar(this, `select relkind from pg_class where oid = ${this.oidOf(table)}`);
    if (code === undefined) return undefined;
    return code === 'v' || code === 'm' ? 'view' : 'table';
  }

  async returnHome(): Promise<void> {
    await this.run(`set session authorization default; reset role; ${this.#defaults()}`);
  }

  /** An expression for the table's oid, which is null if there is no such table. */
  oidOf(table: string): string {
    return `to_regclass(${quoteLiteral(quoteTable(table, this.dialect), this.dialect)})`;
  }

  async begin(sql = 'begin'): Promise<void> {
    await this.run(sql);
    this.inTransaction = true;
  }

  async commit(last?: string): Promise<void> {
    await this.run(last === undefined ? 'commit' : `${last}; commit`);
    this.inTransaction = false;
  }

  async rollback(): Promise<void> {
    this.inTransaction = false;
    await this.#client.query('rollback').catch(() => {
      this.spent = true;
    });
  }

  async appendText(table: string, columns: (string | null)[][]): Promise<void> {
    const arrays = columns.map((_, index) => `$${index + 1}::text[]`);
    for (let start = 0; start < (columns[0]?.length ?? 0); start += ROWS_PER_INSERT) {
      const values = columns.map((cells) => cells.slice(start, start + ROWS_PER_INSERT));
      await this.#send(`insert into pg_temp.${table} select * from unnest(${arrays.join(', ')})`, values);
    }
  }

  runStatements(job: Job, statements: Statement[]): Promise<number | null> {
    return new ScriptRun(this, job).run(statements);
  }

  replace(table: string, kind: RelationKind, query: Excerpt): Promise<number | null> {
    return replaceWithQuery(this, table, kind, query);
  }

  /** Only the target's schema, so that an unqualified DROP cannot reach into another. */
  #defaults(): string {
    return `set search_path = ${quoteIdentifier(this.#schema, this.dialect)}`;
  }

  #send(text: string, values?: unknown[]): Promise<pg.QueryArrayResult> {
    const cancel = () => void this.#cancel();
    return cancellable(this.signal, cancel, async () => {
      try {
        const results = await this.#client.query({ text, values, rowMode: 'array' });
        return Array.isArray(results) ? results.at(-1) : results;
      } catch (cause) {
        const error = this.#server.queryError(cause, text);
        if (error instanceof ConnectionLost) this.spent = true;
        throw error;
      }
    });
  }

  /** If the server cannot be asked, hanging up at least frees the caller; `settle` ends the backend later. */
  async #cancel(): Promise<void> {
    if (this.#cancelling) return;
    this.#cancelling = true;
    this.spent = true;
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
