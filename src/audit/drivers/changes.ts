import type { Clock } from '../../schedule/clock.ts';
import type { Driver } from './driver.ts';

/** However fast transforms end, those who wait look at the store no more often than this. */
const GATHER_MS = 25;

/** Lets a task sleep until the store has changed, in this process or another. */
export class Changes {
  /** Read it before reading the store, and pass it to `after`, so that no change slips in between. */
  version = 0;
  readonly #driver: Driver;
  readonly #clock: Clock;
  /** The latest version that brought more than the endings of transforms. */
  #versionBeyondEndings = 0;
  /** Each wakes its task, if that has news. */
  readonly #sleepers = new Set<() => void>();
  #unwatch: (() => void) | undefined;
  #gathering: NodeJS.Timeout | undefined;

  constructor(driver: Driver, clock: Clock) {
    this.#driver = driver;
    this.#clock = clock;
  }

  note(isEnding = false): void {
    if (!isEnding) this.#versionBeyondEndings = this.version + 1;
    this.#gathering ??= setTimeout(() => {
      this.#gathering = undefined;
      this.version++;
      for (const tell of [...this.#sleepers]) tell();
    }, GATHER_MS);
  }

  /** Resolves at the first change since `version`, after `ms`, or when the signal aborts. */
  after(version: number, ms: number, signal: AbortSignal, { exceptEndings = false } = {}): Promise<void> {
    const hasNews = () => this.version > version && (!exceptEndings || this.#versionBeyondEndings > version);
    if (hasNews() || signal.aborted) return Promise.resolve();
    this.#unwatch ??= this.#driver.watch((isEnding) => this.note(isEnding));
    return new Promise((resolve) => {
      const wake = () => {
        cancel();
        signal.removeEventListener('abort', wake);
        this.#sleepers.delete(tell);
        resolve();
      };
      const tell = () => {
        if (hasNews()) wake();
      };
      const cancel = this.#clock.after(ms, wake);
      signal.addEventListener('abort', wake);
      this.#sleepers.add(tell);
    });
  }

  /** Stops watching, until someone waits again. */
  stopWatching(): void {
    if (this.#sleepers.size > 0) return;
    clearTimeout(this.#gathering);
    this.#gathering = undefined;
    this.#unwatch?.();
    this.#unwatch = undefined;
  }
}
