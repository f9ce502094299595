// PostgreSQL has no CREATE OR REPLACE TABLE, and DROP TABLE blocks readers and loses the table's grants, policies,
// indexes and views. So a table that exists is replaced like this, in one transaction:
//
// 1. `build` creates the new table under a temporary name. A script's DROP of the old one is postponed.
// 2. Later statements and the tests are pointed at that staged table (../script/redirect.ts), while other sessions
//    go on reading the old one.
// 3. `publish` either copies the new rows into the old table (refill.ts), or drops the old table and its views and
//    renames the new one (swap.ts). publish.ts chooses. This comes after the tests, unless a statement needs the
//    table under its real name sooner.
// 4. `finish` puts back the views and attachments that step 3 took away (pending-restores.ts). The caller commits.

import { quoteTable } from '../../../../sql/index.ts';
import { followsName } from '../attachments/attachment.ts';
import { inherit } from '../attachments/inherit.ts';
import { attachmentsOf } from '../attachments/read.ts';
import { findRelation, literal, type Relation } from '../connection/catalog.ts';
import type { ServerSession } from '../connection/server-session.ts';
import { dropRelations } from '../dependents/cascade.ts';
import { PendingRestores } from './pending-restores.ts';
import { preparePublishing, type Step } from './publish.ts';
import { type Creation, type Drop, END_OF_SCRIPT, type Replacement, type Staged } from './replacement.ts';
import { findReplaceable, hasReadersToKeep, type Replaceable, swapIfPlain } from './swap.ts';
import { dropViews, lockViewChanges, viewsOver } from './views.ts';

/** For `publish` and `finish`: every postponed DROP goes on waiting for its CREATE. */
export const KEEP_DROPS = () => true;

/** The tables and views that one job is replacing. */
export class Rebuilds {
  readonly restores: PendingRestores;
  readonly #session: ServerSession;
  /** Dropped as far as the script knows, but still there. */
  #drops = new Map<string, Drop>();
  readonly #replacements = new Map<string, Replacement>();
  /** The script's own statements that are to follow the publishing. */
  #deferred: Step[] = [];
  /** Tables dropped outside a transaction, for which we opened one that lasts until they are created again. */
  #awaitingCreate: string[] = [];
  /** What was published last. Putting back its views and attachments may have to wait for the same locks. */
  #published: Relation[] = [];
  #foreseen: { table: string; found: Replaceable | undefined; roundTrips: number } | undefined;

  constructor(session: ServerSession) {
    this.#session = session;
    this.restores = new PendingRestores(session);
  }

  get isPending(): boolean {
    return this.#drops.size > 0 || this.#replacements.size > 0;
  }

  /** Publishing will run some of the script's SQL, which depends on the script's settings. */
  get holdsScriptSql(): boolean {
    const replacements = [...this.#replacements.values()];
    return this.#deferred.length > 0 || replacements.some(({ creation }) => creation?.form === 'view');
  }

  /** The quoted temporary name of each table that is staged. */
  get stagedNames(): Map<string, string> {
    return new Map([...this.#replacements].map(([table, { staged }]) => [table, staged?.quoted ?? table]));
  }

  get awaitsCreate(): boolean {
    return this.#awaitingCreate.length > 0;
  }

  isDropped(table: string): boolean {
    return this.#drops.has(table);
  }

  staged(table: string): Staged | undefined {
    return this.#replacements.get(table)?.staged;
  }

  postponeDrop(table: string, drop: Drop): void {
    this.#drops.set(table, { ...drop, alongside: [...drop.alongside, ...this.#drops.keys()] });
  }

  defer(step: Step): void {
    this.#deferred.push(step);
  }

  /** Gives a function that forgets all that happens from now on, for use after the script's own ROLLBACK. */
  checkpoint(): () => void {
    const drops = new Map(this.#drops);
    const undoPendingRestores = this.restores.checkpoint();
    return () => {
      this.#drops = new Map(drops);
      this.#replacements.clear();
      this.#deferred = [];
      undoPendingRestores();
    };
  }

  /** Spares `build` its look at the table, if the session sends nothing before then. */
  foresee(table: string, found: Replaceable | undefined): void {
    this.#foreseen = { table, found, roundTrips: this.#session.roundTrips };
  }

  /** Creates or replaces. Without `stage`, the old relation makes way at once. */
  async build(table: string, creation: Creation, { stage = true } = {}): Promise<number | null> {
    if (!this.#session.inTransaction)
      return this.inOwnTransaction(() => this.build(table, creation, { stage }));
    const foreseen = this.#foreseen;
    const isKnown = foreseen?.table === table && foreseen.roundTrips === this.#session.roundTrips;
    const found = isKnown ? foreseen.found : await findReplaceable(this.#session, table);
    const drop = this.#drops.get(table);
    this.#drops.delete(table);
    let rows: number | null = null;
    const create = async (name: string) => {
      rows = await creation.create(name);
      return rows;
    };
    if (!found) {
      await create(quoteTable(table, 'postgres'));
      await this.restores.handOver();
    } else if (stage) {
      await create(found.staged.quoted);
      this.#replacements.set(table, { ...found, drop, creation });
    } else {
      this.#replacements.set(table, { old: found.old, drop, creation: { ...creation, create } });
      await this.publish(KEEP_DROPS);
    }
    return rows;
  }

  /** Puts the staged tables in place, and carries out the postponed drops that cannot wait. */
  async publish(dropCanWait: (table: string) => boolean = () => false): Promise<void> {
    const replacements: Replacement[] = [];
    for (const [table, drop] of [...this.#drops].filter(([table]) => !dropCanWait(table))) {
      this.#drops.delete(table);
      const old = await findRelation(this.#session, table);
      if (old && !(await this.#dropIfUnused(old, drop))) replacements.push({ old, drop });
    }
    for (const [table, replacement] of this.#replacements) {
      replacements.push({ ...replacement, isUnfinished: this.restores.restOfScript.changes(table) });
    }
    this.#replacements.clear();
    // In the order of the script's drops, so that what depends on a table goes before it.
    const position = ({ drop }: Replacement) => drop?.alongside.length ?? 0;
    replacements.sort((one, other) => position(one) - position(other));
    const steps: Step[] = [];
    for (const replacement of replacements) {
      const step = await preparePublishing(this.#session, replacement, this.restores);
      if (step) steps.push(step);
    }
    steps.push(...this.#deferred.splice(0));
    if (replacements.length > 0) this.#published = replacements.map(({ old }) => old);
    if (steps.length === 0) return;
    await this.#retryOnLocks(async () => {
      for (const step of steps) await step();
    });
  }

  /** Publishes, and puts back all that was taken away meanwhile. Comes last in a transaction. */
  async finish(dropCanWait?: (table: string) => boolean): Promise<void> {
    const [only, ...others] = this.#replacements.values();
    if (only && others.length === 0 && (await swapIfPlain(this.#session, only))) this.#replacements.clear();
    await this.publish(dropCanWait);
    const { awaitingSuccessor, beforeCommit, hasViews } = this.restores;
    if (awaitingSuccessor.length === 0 && beforeCommit.length === 0 && !hasViews) return;
    if (this.#session.inTransaction) await this.#retryOnLocks(() => this.restores.finish());
    else await this.inOwnTransaction(async () => {});
  }

  /** For a script that runs outside a transaction: does the work in one, and finishes what it replaces. */
  async inOwnTransaction<T>(work: () => Promise<T>): Promise<T> {
    await this.#session.begin();
    const result = await work();
    await this.finish(KEEP_DROPS);
    await this.#session.commit();
    return result;
  }

  /** Commits the transaction that a DROP opened, if the dropped tables are all back. */
  async commitOnceCreated(): Promise<void> {
    const isMissing = this.restores.awaitingSuccessor.some(({ table }) =>
      this.#awaitingCreate.includes(table),
    );
    if (!this.awaitsCreate || isMissing) return;
    this.#awaitingCreate = [];
    await this.finish(KEEP_DROPS);
    await this.#session.commit();
  }

  /** The script's own BEGIN, COMMIT or ROLLBACK takes over the transaction that a DROP opened. */
  leaveTransactionToScript(): void {
    this.#awaitingCreate = [];
  }

  /** Notes who may read a table, in case the script replaces it in a way that we cannot follow. */
  async watch(table: string): Promise<void> {
    if (this.restores.awaitingSuccessor.some((old) => old.table === table)) return;
    const old = await findRelation(this.#session, table);
    const attachments = (await attachmentsOf(this.#session, old)).filter(followsName);
    if (old) this.restores.awaitSuccessor({ ...old, attachments });
  }

  /** Views follow a renamed table. We drop them first, so that they return over the table that takes its name. */
  async prepareRename(table: string): Promise<void> {
    const session = this.#session;
    const old = await findRelation(session, table);
    if (old?.kind !== 'table') return;
    await this.#beginUntilCreated(table);
    await lockViewChanges(session);
    this.#published = [old];
    await this.#retryOnLocks(async () => {
      await session.run(`lock table only ${old.quoted}`);
      this.restores.views.push(...(await dropViews(session, await viewsOver(session, old))));
    });
  }

  /** Gathers the statistics of tables that were built under their real names. Publishing does it for the others. */
  async analyze(tables: string[]): Promise<void> {
    for (const table of tables.filter((table) => !this.staged(table))) {
      // The script may have rolled its creation back.
      const block = `begin analyze ${quoteTable(table, 'postgres')}; exception when others then null; end`;
      if (this.#session.inTransaction) this.#session.sendWithNext(`do ${literal(block)}`);
      else await this.#session.run(`do ${literal(block)}`);
    }
  }

  /** Gives the tables that were published unfinished the attachments that had to wait. */
  async endScript(): Promise<void> {
    this.restores.restOfScript = END_OF_SCRIPT;
    if (this.restores.afterScript.length === 0) return;
    if (!this.#session.inTransaction) return this.inOwnTransaction(() => this.endScript());
    await this.#retryOnLocks(async () => {
      for (const old of this.restores.afterScript.splice(0)) await inherit(this.#session, old);
    });
  }

  async restoreViews(): Promise<void> {
    if (this.restores.hasViews) await this.#retryOnLocks(() => this.restores.restoreViews());
  }

  /**
   * Drops a table outside a transaction only if it has no views or access rules, because a script that stopped
   * before its CREATE would lose them. Otherwise opens a transaction for the drop, and gives false.
   */
  async #dropIfUnused(old: Relation, drop: Drop): Promise<boolean> {
    if (this.#session.inTransaction || (await hasReadersToKeep(this.#session, old))) {
      await this.#beginUntilCreated(old.table);
      return false;
    }
    await this.watch(old.table);
    await dropRelations(this.#session, [old], drop.cascade);
    return true;
  }

  async #beginUntilCreated(table: string): Promise<void> {
    const { inTransaction } = this.#session;
    if (!inTransaction || this.awaitsCreate) this.#awaitingCreate.push(table);
    if (!inTransaction) await this.#session.begin();
  }

  #retryOnLocks(work: Step): Promise<unknown> {
    return this.#published.length > 0 ? this.restores.retryOnLocks(this.#published, work) : work();
  }
}
