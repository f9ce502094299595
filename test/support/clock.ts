import type { Clock } from '../../src/schedule/clock.ts';

/** A clock that moves only when a test moves it. It starts on a Monday. */
export class FakeClock implements Clock {
  #now = Date.parse('2026-01-05T00:00Z');
  #timers = new Set<{ at: number; delay: number; callback: () => void }>();
  #watchers: (() => void)[] = [];

  now() {
    return this.#now;
  }

  after(delay, callback) {
    const timer = { at: this.#now + delay, delay, callback };
    this.#timers.add(timer);
    for (const wake of this.#watchers.splice(0)) wake();
    if (delay <= 0) setImmediate(() => this.advance(0));
    return () => void this.#timers.delete(timer);
  }

  advance(ms) {
    this.#now += ms;
    for (const timer of [...this.#timers]) {
      if (timer.at <= this.#now && this.#timers.delete(timer)) timer.callback();
    }
  }

  /** Takes `2026-01-06 04:00`, or a time of the current day. */
  set(time) {
    const date = time.length > 8 ? '' : `${new Date(this.#now).toISOString().slice(0, 10)} `;
    this.advance(Date.parse(`${date}${time}Z`) - this.#now);
  }

  /** Resolves once someone is waiting for exactly this long. */
  async awaited(delay) {
    while (![...this.#timers].some((timer) => timer.delay === delay))
      await new Promise<void>((wake) => this.#watchers.push(wake));
  }
}
