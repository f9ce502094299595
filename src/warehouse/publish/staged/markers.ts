import { createHash } from 'node:crypto';
import { fencedError, SqlError } from '../../errors.ts';
import type { LastEndsChange, Marker } from '../../types.ts';
import type { Change } from './change.ts';
import { dropRecord, readRecord, type Verb, writeRecord } from './records.ts';
import type { StagedSession } from './session.ts';
import { type Swap, swapFor } from './swap.ts';

/** Written before an attempt changes anything. */
interface Intent {
  /** `staged` work touches only the tables beside these until it commits. */
  state: 'staged' | 'started';
  /** The tables that it builds something beside. */
  tables: string[];
}

/** Written once, by the executor or by `settle`: whichever comes first. */
export interface Decision {
  state: 'committed' | 'fenced';
  row_count: number | null;
  /** To be recorded once its tables are in place. */
  last_ends?: LastEndsChange[];
  /** For those of its tables that are not swapped. */
  changes?: Change[];
}

/** A step in carrying out one change. exactly-once.ts says what they are for. */
export type LogEntry =
  { state: 'sent'; query: string } | { state: 'fence' } | { state: 'refused'; message: string };

export const FENCED: Decision = { state: 'fenced', row_count: null };

/** An attempt's markers. docs/warehouse-records.md describes their names and format. The `verdict` holds the decision. */
export class Markers {
  readonly #session: StagedSession;
  readonly #marker: Marker;

  constructor(session: StagedSession, marker: Marker) {
    this.#session = session;
    this.#marker = marker;
  }

  /** The names follow from the marker, so that whoever recovers the attempt finds its tables. */
  swapOf(table: string): Swap {
    return swapFor(table, attemptKey(this.#marker), this.#session.dialect);
  }

  async declare(intent: Intent): Promise<void> {
    await this.#write('create', this.#name('intent'), intent);
  }

  intent(): Promise<Intent | undefined> {
    return readRecord(this.#session, this.#name('intent'));
  }

  /** Says that nothing of the attempt is left to finish or undo. */
  async withdrawIntent(): Promise<void> {
    await dropRecord(this.#session, this.#name('intent'));
  }

  /** Throws if `settle` has fenced the attempt off. */
  async commit(rows: number | null, lastEnds: LastEndsChange[], changes: Change[] = []): Promise<void> {
    const recorded = {
      ...(lastEnds.length > 0 && { last_ends: lastEnds }),
      ...(changes.length > 0 && { changes }),
    };
    const decision = await this.decide({ state: 'committed', row_count: rows, ...recorded });
    if (decision.state !== 'committed') throw fencedError();
  }

  /** Gives the decision that stands, which is an earlier one if there is any. */
  async decide(decision: Decision): Promise<Decision> {
    try {
      await this.#write('create', this.#name('verdict'), decision);
      return decision;
    } catch (cause) {
      const earlier = cause instanceof SqlError ? await this.decision() : undefined;
      if (!earlier) throw cause;
      return earlier;
    }
  }

  /** For a commit that the engine refuses to carry out. */
  async revoke(): Promise<void> {
    await this.#write('create or replace', this.#name('verdict'), FENCED);
  }

  /** Leaves the markers of a script that began as written and did not finish, which only a person may repeat. */
  async putInDoubt(tables: string[]): Promise<void> {
    await this.#write('create or replace', this.#name('intent'), { state: 'started', tables });
    await this.revoke();
  }

  decision(): Promise<Decision | undefined> {
    return readRecord(this.#session, this.#name('verdict'));
  }

  async log(table: string): Promise<LogEntry[]> {
    const entries: LogEntry[] = [];
    for (;;) {
      const entry = await readRecord<LogEntry>(this.#session, this.logName(table, entries.length));
      if (!entry) return entries;
      entries.push(entry);
    }
  }

  /** False if another process has taken that position. */
  async addToLog(table: string, position: number, entry: LogEntry): Promise<boolean> {
    const name = this.logName(table, position);
    try {
      await this.#write('create', name, entry);
      return true;
    } catch (cause) {
      if (cause instanceof SqlError && (await this.#session.kindOf(name))) return false;
      throw cause;
    }
  }

  logName(table: string, position: number): string {
    return `${this.#name('log')}_${digest(table)}_${position}`;
  }

  #write(verb: Verb, name: string, content: Intent | Decision | LogEntry): Promise<void> {
    const { store, attempt, at } = this.#marker;
    return writeRecord(this.#session, verb, name, 'marker', { store, attempt, written_at: at, ...content });
  }

  #name(role: 'intent' | 'verdict' | 'log'): string {
    return `${this.#session.ownSchema}.${role}_${attemptKey(this.#marker)}`;
  }
}

/** Names an attempt in lower-case letters and digits, which are all that every catalog keeps. */
export function attemptKey({ store, attempt }: Marker): string {
  return `${digest(store)}_${digest(attempt)}`;
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}
