import type { Server } from './server.ts';
import { PostgresSession } from './session.ts';

/** A scheduler that only waits should hold no connection. */
const IDLE_MS = 5_000;

/** Sessions with default settings. It sets no limit: the caller decides how much runs at once. */
export class Pool {
  readonly #server: Server;
  readonly #schema: string;
  readonly #sessions = new Set<PostgresSession>();
  #idle: PostgresSession[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(server: Server, schema: string) {
    this.#server = server;
    this.#schema = schema;
  }

  /** Throws if the server cannot be reached. */
  async warm(): Promise<void> {
    this.#keep(await this.#take());
  }

  async use<T>(work: (session: PostgresSession) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const session = await this.#take();
    session.signal = signal;
    try {
      return await work(session);
    } finally {
      await this.#giveBack(session);
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#idle = [];
    await Promise.all([...this.#sessions].map((session) => this.#end(session)));
  }

  async #take(): Promise<PostgresSession> {
    for (let session = this.#idle.pop(); session; session = this.#idle.pop()) {
      if (!session.spent) return session;
      await this.#end(session);
    }
    const session = await PostgresSession.open(this.#server, this.#schema);
    this.#sessions.add(session);
    return session;
  }

  async #giveBack(session: PostgresSession): Promise<void> {
    if (session.spent) return this.#end(session);
    try {
      await session.reset();
      this.#keep(session);
    } catch {
      await this.#end(session);
    }
  }

  #keep(session: PostgresSession): void {
    this.#idle.push(session);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      for (const idle of this.#idle.splice(0)) void this.#end(idle);
    }, IDLE_MS).unref();
  }

  async #end(session: PostgresSession): Promise<void> {
    await session.close();
    this.#sessions.delete(session);
  }
}
