import { DuckDBInstance } from '@duckdb/node-api';
import { beforeEach, vi } from 'vitest';

const kept = new Map<string, DuckDBInstance>();
/** One entry for each process that may want a file. */
const releases = new Set<symbol>();
let isAsked = false;

const isKeeping = () => isAsked && releases.size === 0;

/**
 * In the calling file, a DuckDB warehouse stays open from one command to the next, as under a program that uses the
 * library. Opening it is most of a small command's time. Not for tests of the file itself: its lock, or what a reopening finds.
 */
export function keepWarehousesOpen() {
  beforeEach(() => {
    const fromCache = DuckDBInstance.fromCache.bind(DuckDBInstance);
    const spy = vi
      .spyOn(DuckDBInstance, 'fromCache')
      .mockImplementation(async (path = ':memory:', options) => {
        const instance = await fromCache(path, options);
        if (!isKeeping() || kept.has(path) || path.startsWith(':memory:')) return instance;
        // DuckDB closes a file when the last handle on it is closed.
        const handle = await fromCache(path, options);
        if (isKeeping() && !kept.has(path)) kept.set(path, handle);
        else handle.closeSync();
        return instance;
      });
    isAsked = true;
    releases.clear();
    return () => {
      isAsked = false;
      spy.mockRestore();
      releaseWarehouses();
    };
  });
}

/** Lets another process have the files. None is kept open again until the returned function is called. */
export function releaseWarehouses() {
  const release = Symbol();
  releases.add(release);
  for (const handle of kept.values()) handle.closeSync();
  kept.clear();
  return () => void releases.delete(release);
}

/** An instance for a test's own SQL. A second one beside one that is kept open would see stale data. */
export function openInstance(path: string) {
  return isKeeping() ? DuckDBInstance.fromCache(path) : DuckDBInstance.create(path);
}
