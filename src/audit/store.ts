import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type RawBuilder, sql } from 'kysely';
import { Unavailable } from '../diagnostics/failure.ts';
import { commandIn, type Environment } from '../manifest/environment.ts';
import type { Setup } from '../manifest/types.ts';
import type { Clock } from '../schedule/clock.ts';
import { type Env, withEnv } from '../template/index.ts';
import { Changes } from './drivers/changes.ts';
import {
  type Database,
  type Driver,
  StoreReplaced,
  type Transaction,
  type WriteOptions,
} from './drivers/driver.ts';
import { carryOut, type PlannedWrite, type Stamp } from './drivers/planned-write.ts';
import { Receipts } from './drivers/receipts.ts';
import { RetryPolicy } from './drivers/retry-policy.ts';
import { identify, migrate, STORE_VERSION } from './schema/migrations.ts';
import { createScope, findScope } from './schema/scopes.ts';
import type { Tables } from './schema/tables.ts';

/** The records of one project and target. */
export interface Reader {
  db: Database;
  scope: number;
  leaseTime: RawBuilder<number>;
  /** Reading does not migrate, so a query that needs a newer table or column must look at this. */
  storeVersion: number;
  /** Set if these are an environment's records. */
  environment: Environment | undefined;
}

/** A transaction. No other write to the same scope overlaps it. */
export interface Writer extends Reader, Transaction {
  now: number;
  sequence: number;
}

/** The right to record for a live run. */
export interface Ownership {
  run: number;
  token: string;
}

class LeaseLost extends Unavailable {
  constructor(run: number, environment: Environment | undefined) {
    const history = commandIn(environment, `history --run ${run}`);
    const help = `This process was silent for longer than \`lease_seconds\`. See \`${history}\`.`;
    super(`another process has taken over run ${run}, so this one records nothing more`, help);
  }
}

export interface StoreOptions {
  root: string;
  env: Env;
  clock: Clock;
  emit?(event: { type: 'warning'; message: string }): void;
}

/** How long a SQLite file may be locked before the command gives up. */
const SQLITE_WAIT_MS = 30_000;

interface Parts {
  environment: Environment | undefined;
  driver: Driver;
  clock: Clock;
  retryPolicy: RetryPolicy;
  /** Only a server can leave a commit in doubt. */
  receipts: Receipts | undefined;
}

interface Write<T> extends WriteOptions {
  /** Counts the writes of this process. */
  number: number;
  ownership?: Ownership;
  work(writer: Writer): Promise<T>;
  /** Reads its result, if it turns out to have committed. Without this, the result is that of the last try. */
  recall?(writer: Writer): Promise<T>;
}

type Access = 'read' | 'write';

export class Store {
  /** Random, so that commit markers of different stores never mix. */
  readonly id: string;
  readonly changes: Changes;
  readonly #version: number;
  readonly #parts: Parts;
  readonly #scope: number;
  /** The highest that is known to have committed. A store that has less was restored from a copy. */
  #sequence = 0;
  #isReplaced = false;
  #writes = 0;
  #lastWrite: Promise<unknown> = Promise.resolve();

  private constructor(parts: Parts, { id, version }: Tables['store'], scope: number) {
    this.#parts = parts;
    this.id = id;
    this.#version = version;
    this.#scope = scope;
    this.changes = new Changes(parts.driver, parts.clock);
  }

  /**
   * To write, the store is created or migrated as needed. To read, it is left as it is, so that a look from a
   * newer release cannot lock an older scheduler out; there is then no store if nothing is recorded yet.
   */
  static open(access: 'write', setup: Setup, options: StoreOptions): Promise<Store>;
  static open(access: Access, setup: Setup, options: StoreOptions): Promise<Store | undefined>;
  static async open(access: Access, { project, target, environment }: Setup, options: StoreOptions) {
    const driver = await openDriver(access, target, options);
    if (!driver) return undefined;
    const isFile = target.audit.type === 'sqlite';
    const serverWaitMs = access === 'write' ? target.lock_wait_seconds * 1000 : 0;
    const warn = (message: string) => options.emit?.({ type: 'warning', message });
    const parts = {
      environment,
      driver,
      clock: options.clock,
      retryPolicy: new RetryPolicy(driver, isFile ? SQLITE_WAIT_MS : serverWaitMs, warn),
      receipts: isFile ? undefined : new Receipts(),
    };
    let store: Store | undefined;
    try {
      // A server that has never answered may not exist, so it is not waited for.
      store = await new RetryPolicy(driver, isFile ? SQLITE_WAIT_MS : 0).persist(async () => {
        const identity = access === 'write' ? await migrate(driver) : await identify(driver.db, driver);
        if (!identity) return undefined;
        const scope = await (access === 'write' ? createScope : findScope)(driver, project, target.name);
        return scope === undefined ? undefined : new Store(parts, identity, scope);
      });
      return store;
    } finally {
      if (!store) await driver.close();
    }
  }

  /** False for a store of an older release that was opened to read. Nothing may be written to it. */
  get isCurrent(): boolean {
    return this.#version === STORE_VERSION;
  }

  read<T>(work: (reader: Reader) => Promise<T>): Promise<T> {
    const { driver, retryPolicy } = this.#parts;
    return retryPolicy.persist(() => {
      this.#assertInPlace();
      return work(this.#readerOn(driver.db));
    });
  }

  /**
   * A number that every write raises. Throws `StoreReplaced` unless this is the store that was opened, with all
   * that was written to it since.
   */
  async sequence(): Promise<number> {
    const known = this.#sequence;
    const { sequence } = await this.read(async ({ db, scope }) =>
      this.#assertSameStore((await stateOf(scope).execute(db)).rows[0], known),
    );
    this.#sequence = Math.max(this.#sequence, sequence);
    return sequence;
  }

  /** `work` is repeated if the connection breaks, but commits only once. */
  write<T>(work: (writer: Writer) => Promise<T>, options: WriteOptions = {}): Promise<T> {
    return this.#inTurn((number) => this.#transact({ ...options, number, work }));
  }

  /** A write that only the owner of a run may make. */
  writeAs<T>(
    ownership: Ownership,
    work: (writer: Writer) => Promise<T>,
    options: WriteOptions = {},
  ): Promise<T> {
    return this.#inTurn((number) => this.#transact({ ...options, number, ownership, work }));
  }

  /** The same as `writeAs`, in one round trip to a server unless something is amiss. Gives the answer's rows. */
  writePlanned<Row>(
    ownership: Ownership,
    plan: (stamp: Stamp) => PlannedWrite<Row>,
    options: WriteOptions = {},
  ): Promise<Row[]> {
    const work = (writer: Writer) => carryOut(writer, plan(writer));
    const recall = (writer: Writer) => writer.batch<Row>(plan(writer).answer);
    return this.#inTurn(async (number) => {
      const rows = await this.#sendAtOnce(number, ownership, plan, options);
      return rows ?? this.#transact({ ...options, number, ownership, work, recall });
    });
  }

  async close(): Promise<void> {
    this.changes.stopWatching();
    await this.#parts.driver.close();
  }

  /** Writes that queued for the scope's lock instead would take every connection from the readers. */
  #inTurn<T>(write: (number: number) => Promise<T>): Promise<T> {
    const result = this.#lastWrite.then(() => write(++this.#writes));
    this.#lastWrite = result.catch(() => {});
    return result;
  }

  async #transact<T>(write: Write<T>): Promise<T> {
    const { driver, clock, retryPolicy, receipts, environment } = this.#parts;
    const { number, ownership } = write;
    const scope = this.#scope;
    let { recall } = write;
    const transaction = async ({ db, batch }: Transaction) => {
      this.#assertInPlace();
      const known = this.#sequence;
      const [state] = await batch<ScopeState>(raiseSequence(scope), stateOf(scope, ownership?.run));
      const { sequence, owner } = this.#assertSameStore(state, known + 1);
      const writer = { ...this.#readerOn(db), batch, sequence, now: clock.now() };
      if (recall && (await receipts?.has(db, number))) return { result: await recall(writer), sequence };
      if (ownership && owner !== ownership.token) throw new LeaseLost(ownership.run, environment);
      const result = await write.work(writer);
      recall = write.recall ?? (async () => result);
      return { result, sequence };
    };
    const { result, sequence } = await retryPolicy.persist(() => {
      const last = receipts?.leave(scope, number, driver.leaseTime()) ?? [];
      return driver.transaction(transaction, { ...write, last });
    });
    this.#noteCommit(sequence, write);
    return result;
  }

  /**
   * Has the server make the checks of `#transact`. Undefined if there is no server, or if a check or the
   * connection fails: `#transact` then finds out what happened.
   */
  async #sendAtOnce<Row>(
    number: number,
    { run, token }: Ownership,
    plan: (stamp: Stamp) => PlannedWrite<Row>,
    options: WriteOptions,
  ): Promise<Row[] | undefined> {
    const { driver, clock, receipts } = this.#parts;
    if (!driver.transactAtOnce || !receipts) return undefined;
    this.#assertInPlace();
    const scope = this.#scope;
    const sequence = sql<number>`(select sequence from scopes where id = ${scope})`;
    const { unless, statements, answer } = plan({ scope, now: clock.now(), sequence });
    const conditions = [
      sql`exists (select 1 from (${stateOf(scope, run)}) state
        where store = ${this.id} and sequence > ${this.#sequence} and owner = ${token})`,
      receipts.isNext(number),
      ...(unless ? [sql`not exists (${unless})`] : []),
    ];
    const steps = [
      raiseSequence(scope),
      { requires: sql.join(conditions, sql` and `) },
      ...statements,
      answer,
      ...receipts.leave(scope, number, driver.leaseTime()),
    ];
    try {
      const results = await driver.transactAtOnce(steps, options);
      const [raised] = results[0] as [{ sequence: number }];
      this.#noteCommit(raised.sequence, options);
      return results[steps.indexOf(answer)] as Row[];
    } catch (cause) {
      if (!driver.explain(cause)) throw cause;
      return undefined;
    }
  }

  #noteCommit(sequence: number, { wakes, isEnding }: WriteOptions): void {
    this.#sequence = Math.max(this.#sequence, sequence);
    if (wakes) this.changes.note(isEnding);
  }

  #readerOn(db: Database): Reader {
    const { driver, environment } = this.#parts;
    return {
      db,
      scope: this.#scope,
      leaseTime: driver.leaseTime(),
      storeVersion: this.#version,
      environment,
    };
  }

  #assertInPlace(): void {
    const { driver } = this.#parts;
    this.#isReplaced ||= driver.hasMoved?.() === true;
    if (this.#isReplaced) throw new StoreReplaced(driver.name);
  }

  #assertSameStore(state: ScopeState | undefined, leastSequence: number): ScopeState {
    if (state?.store === this.id && state.sequence >= leastSequence) return state;
    this.#isReplaced = true;
    throw new StoreReplaced(this.#parts.driver.name);
  }
}

interface ScopeState {
  store: string;
  sequence: number;
  /** Of the run that was asked about. */
  owner: string | null;
}

/** Also locks the scope's row, which keeps other writers out until the commit. */
function raiseSequence(scope: number) {
  return sql`update scopes set sequence = sequence + 1 where id = ${scope} returning sequence`;
}

function stateOf(scope: number, run = 0) {
  return sql<ScopeState>`
    select sequence, (select id from store) as store, (select owner from runs where id = ${run}) as owner
    from scopes where id = ${scope}`;
}

async function openDriver(
  access: Access,
  target: Setup['target'],
  { root, env, clock }: StoreOptions,
): Promise<Driver | undefined> {
  const audit = withEnv(target.audit, env);
  if (audit.type !== 'sqlite')
    return (await import('./drivers/postgres.ts')).postgresDriver(audit.url, target.lease_seconds);
  const path = resolve(root, audit.path);
  if (access === 'read' && !existsSync(path)) return undefined;
  return (await import('./drivers/sqlite.ts')).sqliteDriver(path, clock);
}

/** Opens the store for one piece of reading, which gets no reader if nothing is recorded for this target yet. */
export async function readStore<T>(
  setup: Setup,
  options: StoreOptions,
  work: (reader: Reader | undefined) => Promise<T>,
): Promise<T> {
  const store = await Store.open('read', setup, options);
  return store ? store.read(work).finally(() => store.close()) : work(undefined);
}

/** Throws unless a run could record here. A store that is missing is created, but an older one is only read. */
export async function tryStore(setup: Setup, options: StoreOptions): Promise<void> {
  const driver = await openDriver('read', setup.target, options);
  const found =
    driver &&
    (await new RetryPolicy(driver, 0)
      .persist(() => identify(driver.db, driver))
      .finally(() => driver.close()));
  if (found && found.version < STORE_VERSION) return;
  const store = await Store.open('write', setup, options);
  await store.write(async () => {}).finally(() => store.close());
}

/** A text that differs after every write to the reader's records. */
export async function changeStamp({ db, scope }: Reader): Promise<string> {
  const [state] = (await stateOf(scope).execute(db)).rows;
  return `${state?.store}.${state?.sequence}`;
}

/** Databases limit the parameters of one statement. */
export function* inBatches<T>(items: T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
