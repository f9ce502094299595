import type { Naming } from '../../../../sql/types.ts';
import type { SqlError } from '../../../errors.ts';
import type { TransactionalSession } from '../../../publish/transactional/session.ts';
import type { Session } from '../../../session.ts';
import type { Rows, Surroundings } from '../../../types.ts';

/** What rebuilds and locks need of `PostgresSession`, which they cannot import because it imports them. */
export interface ServerSession extends Session, Pick<TransactionalSession, 'begin' | 'commit'> {
  readonly naming: Naming;
  readonly surroundings: Surroundings;
  inTransaction: boolean;
  /** How often it has sent something. */
  readonly roundTrips: number;
  /** Runs the statements in one round trip, and makes none if there is no statement. */
  runAll(statements: (string | undefined)[]): Promise<void>;
  /** Saves a round trip for a statement whose result nobody needs. */
  sendWithNext(sql: string): void;
  /** The rows of each of several statements. Those from `sendWithNext` come first. */
  results(sql: string): Promise<Rows['rows'][]>;
  /** Gives the error if the server refuses the work, having undone the work so that a transaction can go on. */
  refusalOf(work: () => Promise<unknown>): Promise<SqlError | undefined>;
  /** The name by which to EXECUTE a catalog query that takes longer to plan than to run. */
  prepare(query: string): Promise<string>;
  /** Call it before a script's statement that may prepare or deallocate statements. */
  forgetPrepared(): void;
}
