import { createHash } from 'node:crypto';
import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from 'kysely';
import pg from 'pg';
import { reasonOf } from '../../diagnostics/address.ts';
import { Unavailable } from '../../diagnostics/failure.ts';
import type { Tables } from '../schema/tables.ts';
import type { Database, Statement, Transaction } from './driver.ts';

/** The server could not be reached, or the connection broke. */
export class ConnectionFailure extends Error {}

/** A statement with more is an insert of many rows, whose text differs with their number. */
const MOST_PREPARED_PARAMETERS = 20;

/** Connections in `pg`'s pipeline mode, which sends a statement without waiting for the answer to the last. */
export class PostgresPool {
  /** Borrows a connection for each query. */
  readonly db: Database;
  readonly #pool: pg.Pool;

  constructor(config: pg.PoolConfig) {
    this.#pool = new pg.Pool({ ...config, pipeline: true });
    // The next query on a broken connection reports it.
    this.#pool.on('error', () => {});
    this.#pool.on('connect', (client) => client.on('error', () => {}));
    this.db = queryBuilder(async () => {
      const client = await this.#connect();
      return { query: (text, values) => send(client, { text, values }), release: () => client.release() };
    });
  }

  transaction<T>(work: (transaction: Transaction) => Promise<T>, last: Statement[] = []): Promise<T> {
    return this.#withConnection(async (query) => {
      const batch = async <Row>(...statements: Statement[]) =>
        ((await this.#sendAll(query, statements)).at(-1) ?? []) as Row[];
      const db = queryBuilder(async () => ({ query, release: () => {} }));
      const [, result] = await Promise.all([query('begin', []), work({ db, batch })]);
      await batch(...last, sql`commit`);
      return result;
    });
  }

  /** After a statement has failed, the server refuses the rest and takes the COMMIT for a ROLLBACK. */
  transactAtOnce(statements: Statement[]): Promise<unknown[][]> {
    return this.#withConnection(async (query) => {
      const results = await this.#sendAll(query, [sql`begin`, ...statements, sql`commit`]);
      return results.slice(1, -1);
    });
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  async #withConnection<T>(work: (query: Connection['query']) => Promise<T>): Promise<T> {
    const client = await this.#connect();
    try {
      const result = await work((text, values) =>
        send(client, { name: preparedName(text, values), text, values }),
      );
      client.release();
      return result;
    } catch (cause) {
      // Closing the connection rolls back, whatever state it is in.
      client.release(true);
      throw cause;
    }
  }

  async #sendAll(query: Connection['query'], statements: Statement[]): Promise<unknown[][]> {
    const compiled = statements.map((statement) => statement.compile(this.db));
    const results = await Promise.all(compiled.map(({ sql, parameters }) => query(sql, parameters)));
    return results.map(({ rows }) => rows);
  }

  #connect(): Promise<pg.PoolClient> {
    return this.#pool.connect().catch(rethrow);
  }
}

interface Connection {
  query(text: string, values: readonly unknown[]): Promise<pg.QueryResult>;
  release(): void;
}

function queryBuilder(connect: () => Promise<Connection>): Database {
  const pool = { connect: connect as unknown as () => Promise<PostgresPoolClient>, end: async () => {} };
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
}

function send(
  client: pg.PoolClient,
  { name, text, values }: { name?: string | undefined; text: string; values: readonly unknown[] },
): Promise<pg.QueryResult> {
  // All that is sent before the next wait leaves in one packet.
  const { stream } = client.connection;
  stream.cork();
  process.nextTick(() => stream.uncork());
  return client.query({ name, text, values: values.map(storable) }).catch(rethrow);
}

/** Every transform repeats the same few writes, which take longer to plan than to run. */
function preparedName(text: string, values: readonly unknown[]): string | undefined {
  if (values.length === 0 || values.length > MOST_PREPARED_PARAMETERS) return undefined;
  return createHash('sha256').update(text).digest('base64url');
}

function rethrow(cause: unknown): never {
  throw cause instanceof pg.DatabaseError || cause instanceof Unavailable
    ? cause
    : new ConnectionFailure(reasonOf(cause));
}

/** PostgreSQL's text cannot hold a NUL, though SQL that DuckDB is given can. */
function storable(value: unknown): unknown {
  return typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value;
}
