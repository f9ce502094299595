import { createContext } from 'preact';
import { useContext, useLayoutEffect, useState } from 'preact/hooks';
import {
  EMBEDDED_ID,
  type ResourceName,
  type Resources,
  resourcePath,
  VERSIONS_PATH,
  type Versions,
} from '../data/resources.ts';

const POLL_MS = 1000;
const RETRY_MS = 2000;

/** The resources that do not change with the history. */
const VERSION_OF: Partial<Record<ResourceName, keyof Versions>> = {
  project: 'project',
  analysis: 'analysis',
  columns: 'analysis',
};

const embeddedJson = document.getElementById(EMBEDDED_ID)?.textContent;
const embedded: Record<string, unknown> | undefined = embeddedJson ? JSON.parse(embeddedJson) : undefined;

/** The page is one file that `etlcraft docs` wrote, and has no server. */
export const IS_FILE = embedded !== undefined;

export const VersionsContext = createContext<Versions | undefined>(undefined);

/** The next poll waits for these, so that a slow server is never asked faster than it answers. */
const loading = new Set<Promise<void>>();

export interface Loaded<T> {
  data?: T;
  problem?: 'missing' | 'failed';
}

/** Asks the server what has changed, for as long as the page is in view. */
export function useVersions(): { versions: Versions | undefined; isOffline: boolean } {
  const [versions, setVersions] = useState<Versions>();
  const [isOffline, setOffline] = useState(false);
  // All else waits for the first answer, so the question does not wait for a paint.
  useLayoutEffect(() => {
    if (IS_FILE) return;
    let last: Versions | undefined;
    const poll = async () => {
      if (!document.hidden || !last) {
        const { data } = await load<Versions>(VERSIONS_PATH);
        if (!data || data.history !== last?.history || data.analysis !== last.analysis) setVersions(data);
        setOffline(!data);
        last = data;
      }
      setTimeout(() => Promise.all(loading).then(poll), POLL_MS);
    };
    void poll();
  }, []);
  return { versions, isOffline };
}

/** A resource, kept up to date. Empty while it first loads, which it does not before `isDue`. */
export function useResource<Name extends ResourceName>(
  name: Name,
  key = '',
  isDue = true,
): Loaded<Resources[Name]> {
  const path = resourcePath(name, key);
  const version = useContext(VersionsContext)?.[VERSION_OF[name] ?? 'history'];
  const [latest, setLatest] = useState<Loaded<Resources[Name]> & { path: string }>();
  const [failures, setFailures] = useState(0);
  // A plain effect would wait for a paint before it asks.
  useLayoutEffect(() => {
    if (version === undefined || !isDue) return;
    let isWanted = true;
    let nextTry: number | undefined;
    const request = load<Resources[Name]>(path).then((loaded) => {
      loading.delete(request);
      if (!isWanted) return;
      // Nothing else would ask again until the next change, which may be a long way off.
      if (loaded.problem === 'failed') nextTry = setTimeout(() => setFailures(failures + 1), RETRY_MS);
      setLatest((shown) =>
        loaded.problem === 'failed' && shown?.path === path ? shown : { ...loaded, path },
      );
    });
    loading.add(request);
    return () => {
      isWanted = false;
      clearTimeout(nextTry);
    };
  }, [path, version, failures, isDue]);
  if (embedded)
    return path in embedded ? { data: embedded[path] as Resources[Name] } : { problem: 'missing' };
  return latest?.path === path ? latest : {};
}

async function load<T>(path: string): Promise<Loaded<T>> {
  try {
    const response = await fetch(path);
    if (response.ok) return { data: await response.json() };
    return { problem: response.status === 404 ? 'missing' : 'failed' };
  } catch {
    return { problem: 'failed' };
  }
}
