import { nameParts, quoteIdentifier } from '../../sql/index.ts';
import type { Statement, TableUse } from '../../sql/types.ts';
import { type Boundary, boundaryOf } from '../own-transactions.ts';
import { creationUnder, excerpt, runEach, runSpan } from '../session.ts';
import type { Job } from '../types.ts';
import { findRelation } from './catalog.ts';
import { type Replacement, replace, replaceNow } from './replace.ts';
import type { PostgresSession } from './session.ts';
import { foreignView, LiftedViews } from './views.ts';

/** Runs a script, supplying CREATE OR REPLACE TABLE and keeping the views over what it replaces. */
export class ScriptRun {
  readonly #session: PostgresSession;
  readonly #job: Job;
  readonly #views: LiftedViews;
  /** Creations whose DROP was left out, and which therefore replace. */
  readonly #replacing = new Set<Statement>();
  /** Of dropped tables, to be given to their successors. */
  readonly #grants = new Map<string, string[]>();

  constructor(session: PostgresSession, job: Job) {
    this.#session = session;
    this.#job = job;
    this.#views = new LiftedViews(session);
  }

  async run(statements: Statement[]): Promise<number | null> {
    const rows = await runEach(statements, (statement, index) =>
      this.#runOne(statement, statements[index + 1]),
    );
    await this.#restore();
    return rows;
  }

  async #runOne(statement: Statement, next: Statement | undefined): Promise<number | null> {
    const { kind, target, mentions, orReplace } = statement;
    const boundary = boundaryOf(this.#job.sql, statement);
    if (boundary) return this.#crossBoundary(statement, boundary);
    if (kind === 'drop') return this.#drop(statement, next);
    const creates = kind === 'create-table' || kind === 'create-view';
    const used = mentions.filter((mention) => !creates || mention.start !== target?.start);
    if (used.some((mention) => this.#views.has(mention.table))) await this.#views.restore();
    const replaces = orReplace !== undefined || this.#replacing.has(statement);
    return creates && target && replaces ? this.#replace(statement, target) : this.#asWritten(statement);
  }

  async #crossBoundary(statement: Statement, boundary: Boundary): Promise<null> {
    if (boundary === 'rollback') {
      this.#grants.clear();
      this.#views.forgetAll();
    }
    await this.#restore();
    await this.#asWritten(statement);
    this.#session.inTransaction = boundary === 'begin';
    return null;
  }

  async #drop(statement: Statement, next: Statement | undefined): Promise<number | null> {
    const dropped = statement.mentions.map((mention) => mention.table);
    const [only] = dropped.length === 1 ? dropped : [];
    const wasLifted = only !== undefined && this.#views.has(only);
    for (const table of dropped) this.#views.forget(table);
    if (wasLifted) return null;
    const remade = dropped.filter((table) =>
      this.#job.script.writes.some((w) => w.table === table && w.creates),
    );
    if (next && only !== undefined && remade.includes(only) && fillsAnew(next, only)) {
      this.#replacing.add(next);
      return null;
    }
    for (const table of this.#session.inTransaction ? remade : []) {
      const old = await findRelation(this.#session, table);
      const foreign = old && (await this.#views.lift(table, old));
      if (foreign) throw foreignView(table, foreign);
      if (old?.grants.length) this.#grants.set(table, old.grants);
    }
    return this.#asWritten(statement);
  }

  async #replace(statement: Statement, target: TableUse): Promise<number | null> {
    const { sql } = this.#job;
    const isView = statement.kind === 'create-view';
    const create = (name: string) =>
      runSpan(this.#session, ...creationUnder(sql, statement, target, name, isView));
    if (statement.temporary) {
      const name = `pg_temp.${quoteIdentifier(nameParts(target.table, 'postgres').at(-1) ?? '', 'postgres')}`;
      if (!isView) await this.#session.run(`drop table if exists ${name}`);
      return create(name);
    }
    const tableForm = statement.queryStart === undefined ? 'defined' : 'filled';
    const replacement: Replacement = { table: target.table, form: isView ? 'view' : tableForm, create };
    if (!this.#session.inTransaction) return replaceNow(this.#session, replacement);
    return replace(this.#session, replacement, this.#views);
  }

  #asWritten(statement: Statement): Promise<number | null> {
    return runSpan(this.#session, excerpt(this.#job.sql, statement));
  }

  /** Grants first, since another owner's view reads with that owner's rights. */
  async #restore(): Promise<void> {
    for (const [table, grants] of this.#grants) {
      if (!(await findRelation(this.#session, table))) continue;
      await this.#session.run(grants.join(';'));
      this.#grants.delete(table);
    }
    await this.#views.restore();
  }
}

/** DROP TABLE x; CREATE TABLE x AS ... is a replacement, spelled the only way that PostgreSQL allows. */
function fillsAnew(statement: Statement, table: string): boolean {
  const { kind, target, queryStart, temporary } = statement;
  return kind === 'create-table' && target?.table === table && queryStart !== undefined && !temporary;
}
