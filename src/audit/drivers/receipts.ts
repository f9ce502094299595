import { randomUUID } from 'node:crypto';
import { type RawBuilder, sql } from 'kysely';
import { DAY } from '../../schedule/time.ts';
import type { Database, Statement } from './driver.ts';

const LIFETIME = 7 * DAY;

/**
 * Tells whether a write committed, when the connection broke before the server could say. Each write leaves
 * its number in this process's row, so a write must be settled before the next begins.
 */
export class Receipts {
  readonly #writer = randomUUID();

  /** The statements that leave the receipt of a write. The first write also removes those of old processes. */
  leave(scope: number, write: number, time: RawBuilder<number>): Statement[] {
    const removeOld = sql`delete from receipts where scope = ${scope} and written_at < ${time} - ${LIFETIME}`;
    const insert = sql`insert into receipts values (${this.#writer}, ${scope}, ${write}, ${time})
      on conflict (writer) do update set write = excluded.write, written_at = excluded.written_at`;
    return write === 1 ? [removeOld, insert] : [insert];
  }

  /** A condition that shuts out a write which the network has held up until after it was repeated or given up. */
  isNext(write: number): RawBuilder<unknown> {
    return sql`not exists (select 1 from receipts where writer = ${this.#writer} and write >= ${write})`;
  }

  /** Ask while holding the scope's lock, so that the write in question cannot commit meanwhile. */
  async has(db: Database, write: number): Promise<boolean> {
    const found = sql`select 1 from receipts where writer = ${this.#writer} and write = ${write}`;
    return (await found.execute(db)).rows.length > 0;
  }
}
