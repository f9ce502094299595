import type { CompiledQuery, Kysely, RawBuilder } from 'kysely';
import { Unavailable } from '../../diagnostics/failure.ts';
import type { Tables } from '../schema/tables.ts';

export type Database = Kysely<Tables>;

/** A query of the builder, or a `sql` template. */
export interface Statement {
  compile(db: Database): CompiledQuery;
}

/** Stands among statements, and fails their transaction unless the condition is true by then. */
export interface Guard {
  requires: RawBuilder<unknown>;
}

export interface Transaction {
  db: Database;
  /** Runs statements in order, in one round trip if the store is a server. Gives the rows of the last. */
  batch<Row>(...statements: Statement[]): Promise<Row[]>;
}

/** The store is no longer the one that this process opened, so what the process knows no longer holds. */
export class StoreReplaced extends Unavailable {
  constructor(name: string) {
    super(
      `${name} was deleted or replaced while in use, so this process stops`,
      'Put it back if that was a mistake, and start etlcraft again. A new store has no history and no pauses.',
    );
  }
}

export interface WriteOptions {
  /** It must survive a loss of power, because the warehouse is about to act on it. */
  durable?: boolean;
  /** Something that others may be waiting for has happened. */
  wakes?: boolean;
  /** All that has happened is that a transform has ended. */
  isEnding?: boolean;
}

interface TransactionOptions extends WriteOptions {
  /** Statements to run last. A server is sent them together with the commit. */
  last?: Statement[];
}

/** The little in which SQLite and PostgreSQL differ. */
export interface Driver {
  readonly db: Database;
  /** "the audit store ...", for messages. Holds no secret. */
  readonly name: string;
  readonly serialType: string;
  /** The time by which leases are kept, which all who share the store agree on. */
  leaseTime(): RawBuilder<number>;
  /** Whether the file that it has open is no longer the one at its path. */
  hasMoved?(): boolean;
  hasTable(db: Database, name: string): Promise<boolean>;
  /** A transaction for changing the schema, which excludes any other. */
  exclusively<T>(work: (db: Database) => Promise<T>): Promise<T>;
  transaction<T>(work: (transaction: Transaction) => Promise<T>, options: TransactionOptions): Promise<T>;
  /** For a server: a whole transaction in one round trip. Gives the rows of each statement. */
  transactAtOnce?(statements: (Statement | Guard)[], options: WriteOptions): Promise<unknown[][]>;
  /** Calls back whenever another process may have written, until the returned function is called. */
  watch(onChange: (isEnding?: boolean) => void): () => void;
  /** Words a database's error for the user. Undefined if it is none, and so a bug. */
  explain(cause: unknown): { failure: Unavailable; mayPass: boolean } | undefined;
  close(): Promise<void>;
}
