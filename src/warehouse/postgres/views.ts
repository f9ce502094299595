import { nameParts, quoteLiteral } from '../../sql/index.ts';
import { SqlError } from '../errors.ts';
import { scalar } from '../session.ts';
import { type Relation, type SavedView, viewsOver } from './catalog.ts';
import type { PostgresSession } from './session.ts';

/** Two transactions that lift the same view from under each other would deadlock, so they take turns. */
const TAKE_TURN = `select pg_advisory_xact_lock(hashtext('etlcraft views'))`;

interface Lifted extends SavedView {
  /** The table for whose sake it was dropped. */
  over: string;
}

/** PostgreSQL ties a view to one table, not to its name. So views are dropped with it, and made again. */
export class LiftedViews {
  readonly #session: PostgresSession;
  /** In the order of their dropping. */
  #lifted: Lifted[] = [];

  constructor(session: PostgresSession) {
    this.#session = session;
  }

  /** Drops the views over a relation. If one is not ours to make again, drops none and gives that one. */
  async lift(table: string, relation: Relation): Promise<SavedView | undefined> {
    if (!relation.hasViews) return undefined;
    await this.#session.run(TAKE_TURN);
    const views = await viewsOver(this.#session, relation);
    const foreign = views.find((view) => !view.ours);
    if (foreign || views.length === 0) return foreign;
    await this.#session.run(views.map((view) => `drop ${view.kind} ${view.quoted}`).join(';'));
    this.#lifted.push(...views.map((view) => ({ ...view, over: table })));
    return undefined;
  }

  has(table: string): boolean {
    return this.#lifted.some((view) => isNamed(view, table));
  }

  /** For a view that the script itself drops. */
  forget(table: string): void {
    this.#lifted = this.#lifted.filter((view) => !isNamed(view, table));
  }

  /** After a rollback, which has brought them back. */
  forgetAll(): void {
    this.#lifted = [];
  }

  async restore(): Promise<void> {
    for (const view of this.#lifted.splice(0).reverse()) {
      const remade = await scalar(
        this.#session,
        `select to_regclass(${quoteLiteral(view.quoted, 'postgres')})`,
      );
      const statements = remade ? view.grants : [view.create, ...view.fittings, ...view.grants];
      try {
        if (statements.length > 0) await this.#session.run(statements.join(';\n'));
      } catch (cause) {
        throw cause instanceof SqlError ? brokenView(view.over, view.quoted, cause) : cause;
      }
    }
  }
}

function isNamed(view: SavedView, table: string): boolean {
  const [schema, name] = nameParts(table, 'postgres').slice(-2);
  return view.schema === schema && view.name === name;
}

export function brokenView(table: string, view: string, cause: SqlError): SqlError {
  return new SqlError(`Replacing ${table} would break the view ${view}: ${cause.message}`, {
    help: `Keep the columns that the view uses, or drop or change ${view} first.`,
  });
}

export function foreignView(table: string, view: SavedView): SqlError {
  return new SqlError(
    `Cannot drop ${table}: the view ${view.quoted} reads it, and belongs to ${view.owner}.`,
    {
      help: `Replace it with CREATE OR REPLACE TABLE ... AS, which keeps that view, or make the warehouse's user a member of ${view.owner}.`,
    },
  );
}
