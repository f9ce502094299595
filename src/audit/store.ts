import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { RawBuilder } from 'kysely';
import { Unavailable } from '../diagnostics/failure.ts';
import type { Manifest } from '../manifest/types.ts';
import type { Clock } from '../schedule/clock.ts';
import { type Env, withEnv } from '../template/index.ts';
import { Changes } from './changes.ts';
import type { Database, Driver, WriteOptions } from './driver.ts';
import { migrate } from './migrations.ts';

/** The records of one project and target. */
export interface Reader {
  db: Database;
  scope: number;
  leaseTime: RawBuilder<number>;
}

/** A transaction. No other write to the same scope overlaps it. */
export interface Writer extends Reader {
  now: number;
  sequence: number;
}

/** The right to record for a live run. */
export interface Ownership {
  run: number;
  token: string;
}

export class LeaseLost extends Unavailable {
  constructor(run: number) {
    const help = `This process was silent for longer than \`lease_seconds\`. See \`etlcraft history --run ${run}\`.`;
    super(`another process has taken over run ${run}, so this one records nothing more`, help);
  }
}

export interface StoreOptions {
  root: string;
  env: Env;
  clock: Clock;
}

/** How long a store that was in reach may be out of it, as during a restart, before the command gives up. */
const PATIENCE_MS = 30_000;
const RETRY_MS = 200;

export class Store {
  /** Random, so that commit markers of different stores never mix. */
  readonly id: string;
  readonly changes: Changes;
  readonly #driver: Driver;
  readonly #clock: Clock;
  readonly #scope: number;

  private constructor(driver: Driver, clock: Clock, id: string, scope: number) {
    this.#driver = driver;
    this.#clock = clock;
    this.id = id;
    this.#scope = scope;
    this.changes = new Changes(driver, clock);
  }

  /** False only for a SQLite file that nothing has created yet. */
  static exists({ target }: Pick<Manifest, 'target'>, { root, env }: StoreOptions): boolean {
    return target.audit.type !== 'sqlite' || existsSync(resolve(root, withEnv(target.audit.path, env)));
  }

  /** Creates or migrates the store as needed. */
  static async open(
    { project, target }: Pick<Manifest, 'project' | 'target'>,
    { root, env, clock }: StoreOptions,
  ): Promise<Store> {
    const audit = withEnv(target.audit, env);
    const driver =
      audit.type === 'sqlite'
        ? (await import('./sqlite.ts')).sqliteDriver(resolve(root, audit.path), clock)
        : (await import('./postgres.ts')).postgresDriver(audit.url, target.lease_seconds);
    try {
      return await persist(driver, audit.type === 'sqlite' ? PATIENCE_MS : 0, async () => {
        const id = await migrate(driver);
        return new Store(driver, clock, id, await scopeOf(driver, project, target.name));
      });
    } catch (cause) {
      await driver.close();
      throw cause;
    }
  }

  read<T>(work: (reader: Reader) => Promise<T>): Promise<T> {
    const { db } = this.#driver;
    return persist(this.#driver, PATIENCE_MS, () =>
      work({ db, scope: this.#scope, leaseTime: this.#driver.leaseTime() }),
    );
  }

  /** `work` is repeated if the connection breaks, perhaps after it has committed, so it must bear that. */
  async write<T>(work: (writer: Writer) => Promise<T>, options: WriteOptions = {}): Promise<T> {
    const scope = this.#scope;
    const transaction = async (db: Database) => {
      const { sequence } = await db
        .updateTable('scopes')
        .set((column) => ({ sequence: column('sequence', '+', 1) }))
        .where('id', '=', scope)
        .returning('sequence')
        .executeTakeFirstOrThrow();
      return work({ db, scope, sequence, now: this.#clock.now(), leaseTime: this.#driver.leaseTime() });
    };
    const result = await persist(this.#driver, PATIENCE_MS, () =>
      this.#driver.transaction(transaction, options),
    );
    if (options.wakes) this.changes.note();
    return result;
  }

  /** A write that only the owner of a run may make. */
  writeAs<T>(
    { run, token }: Ownership,
    work: (writer: Writer) => Promise<T>,
    options?: WriteOptions,
  ): Promise<T> {
    return this.write(async (writer) => {
      const found = await writer.db
        .selectFrom('runs')
        .select('owner')
        .where('id', '=', run)
        .executeTakeFirst();
      if (found?.owner !== token) throw new LeaseLost(run);
      return work(writer);
    }, options);
  }

  async close(): Promise<void> {
    this.changes.rest();
    await this.#driver.close();
  }
}

async function persist<T>(driver: Driver, patience: number, work: () => Promise<T>): Promise<T> {
  for (const start = performance.now(); ; await pause(RETRY_MS)) {
    try {
      return await work();
    } catch (cause) {
      const fault = driver.explain(cause);
      if (!fault) throw cause;
      if (!fault.mayPass || performance.now() - start >= patience) throw fault.failure;
    }
  }
}

async function scopeOf(driver: Driver, project: string, target: string): Promise<number> {
  const query = driver.db
    .selectFrom('scopes')
    .select('id')
    .where('project', '=', project)
    .where('target', '=', target);
  const found = await query.executeTakeFirst();
  if (found) return found.id;
  const insert = (db: Database) =>
    db
      .insertInto('scopes')
      .values({ project, target, sequence: 0 })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  await driver.transaction(insert, {});
  return (await query.executeTakeFirstOrThrow()).id;
}

/** Databases limit the parameters of one statement. */
export function* inBatches<T>(items: T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
