import type { Setup } from '../manifest/types.ts';
import { isSameSetup } from '../run/create-runtime.ts';
import type { RuntimeOptions } from '../run/options.ts';
import type { Runtime } from '../run/runtime.ts';

interface Entry {
  setup: Setup;
  runtime: Promise<Runtime>;
  users: number;
}

/**
 * Lets use cases that overlap in one process share a runtime, as a scheduler's runs do. They then keep to the
 * target's `connections` together, and take turns with a DuckDB file. It is closed when the last has left.
 */
export class SharedRuntimes {
  readonly #entries = new Set<Entry>();

  /** Closing the result leaves the shared one. */
  async enter(setup: Setup, options: RuntimeOptions, open: () => Promise<Runtime>): Promise<Runtime> {
    const found = [...this.#entries].find((each) => isSameSetup(each.setup, setup));
    const entry = found ?? { setup, runtime: open(), users: 0 };
    this.#entries.add(entry);
    entry.users += 1;
    const runtime = await entry.runtime.catch((cause: unknown) => {
      this.#entries.delete(entry);
      throw cause;
    });
    const close = async () => {
      entry.users -= 1;
      if (entry.users > 0) return;
      this.#entries.delete(entry);
      await runtime.close();
    };
    return { ...runtime, options, emit: options.emit, close };
  }
}
