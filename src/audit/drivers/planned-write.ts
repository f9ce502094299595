import type { RawBuilder } from 'kysely';
import type { Statement, Transaction } from './driver.ts';

/** What a write puts into its rows. */
export interface Stamp {
  scope: number;
  now: number;
  /** An expression, if the write is sent before its number is known. */
  sequence: number | RawBuilder<number>;
}

/** A write whose statements are known before anything is read, so that a server can be sent all of it at once. */
export interface PlannedWrite<Row> {
  /** If this query finds a row, nothing is written, and the answer has no rows. */
  unless?: RawBuilder<unknown> | undefined;
  statements: Statement[];
  /** Reads the result. It is asked again if the connection breaks before it has arrived. */
  answer: RawBuilder<Row>;
}

/** Does it within a transaction that is open already. */
export async function carryOut<Row>({ batch }: Transaction, write: PlannedWrite<Row>): Promise<Row[]> {
  if (write.unless && (await batch(write.unless)).length > 0) return [];
  return batch<Row>(...write.statements, write.answer);
}
