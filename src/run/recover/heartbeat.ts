import { StoreReplaced } from '../../audit/drivers/driver.ts';
import { liveRuns, renewLeases } from '../../audit/queries/runs/owners.ts';
import type { Ownership, Store } from '../../audit/store.ts';
import { Unavailable } from '../../diagnostics/failure.ts';
import type { Clock } from '../../schedule/clock.ts';
import { interruptedBy, type StopSignal } from '../stop-signal.ts';

/** How soon the death of a process on this host is noticed by those that wait for it. */
const BEAT_MS = 1000;

interface HeartbeatOptions {
  store: Store;
  clock: Clock;
  leaseMs: number;
  /** Closes the runs of dead processes. */
  recover(): Promise<unknown>;
}

/** While this process has runs: renews their leases, heeds `cancel`, and closes the runs of dead processes. */
export class Heartbeat {
  readonly #options: HeartbeatOptions;
  readonly #runs = new Map<Ownership, StopSignal>();
  #idle = new AbortController();
  #beating: Promise<void> = Promise.resolve();
  #recovery: Promise<unknown> | undefined;
  #renewedAt = 0;
  #recoveredAt = -Infinity;

  constructor(options: HeartbeatOptions) {
    this.#options = options;
  }

  owns(run: number): boolean {
    return [...this.#runs.keys()].some((owned) => owned.run === run);
  }

  /** Beats for this run too, until the returned function is called. */
  add(run: Ownership, stop: StopSignal): () => void {
    this.#runs.set(run, stop);
    if (this.#runs.size === 1) {
      this.#idle = new AbortController();
      this.#renewedAt = this.#options.clock.now();
      const { signal } = this.#idle;
      this.#beating = this.#beating.then(() => this.#beatUntil(signal));
    }
    return () => {
      this.#runs.delete(run);
      if (this.#runs.size === 0) this.#idle.abort();
    };
  }

  async settled(): Promise<void> {
    await this.#beating;
    await this.#recovery;
  }

  async #beatUntil(idle: AbortSignal): Promise<void> {
    const { store, leaseMs } = this.#options;
    while (!idle.aborted) {
      const { version } = store.changes;
      await this.#beat().catch((cause) => {
        // An outage is left for the runs to meet at their next write. A store that was replaced can never record
        // their commits, so they must stop now.
        if (!(cause instanceof StoreReplaced)) return unlessUnavailable(cause);
        for (const stop of this.#runs.values()) stop.abort(interruptedBy('crash'));
      });
      await store.changes.after(version, Math.min(BEAT_MS, leaseMs / 4), idle, { exceptEndings: true });
    }
    store.changes.stopWatching();
  }

  async #beat(): Promise<void> {
    const { store, leaseMs, clock, recover } = this.#options;
    const now = clock.now();
    const runs = [...this.#runs];
    if (Math.abs(now - this.#renewedAt) >= leaseMs / 4) {
      await store.write((writer) => renewLeases(writer, [...this.#runs.keys()], leaseMs));
      this.#renewedAt = now;
    }
    const live = await store.read(liveRuns);
    for (const [{ run, token }, stop] of runs) {
      const record = live.find(({ id }) => id === run);
      if (record?.owner !== token) stop.abort(interruptedBy('crash'));
      else if (record.cancel_requested) stop.abort(interruptedBy('cancel'));
    }
    const isDue = Math.abs(now - this.#recoveredAt) >= BEAT_MS;
    if (this.#recovery || !isDue || !live.some(({ id, abandoned }) => abandoned && !this.owns(id))) return;
    this.#recoveredAt = now;
    // Not awaited, since a slow warehouse must not hold up the next renewal.
    this.#recovery = recover()
      .catch(unlessUnavailable)
      .finally(() => {
        this.#recovery = undefined;
      });
  }
}

export function unlessUnavailable(cause: unknown): undefined {
  if (cause instanceof Unavailable) return undefined;
  throw cause;
}
