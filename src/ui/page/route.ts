import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Unit } from '../../manifest/graph.ts';

// Views live in the URL's fragment, so that their URLs also work for a file on a disk.

/** Such as `#/transforms/run_1st.orders?focus=upstream`. */
export interface Route {
  view: string;
  key: string;
  query: URLSearchParams;
}

export function hrefOf(view: string, key = '', query: Record<string, string | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  const search = given.length > 0 ? `?${new URLSearchParams(given)}` : '';
  return `#/${view}${key && `/${encodeURIComponent(key)}`}${search}`;
}

export function unitHref({ kind, name }: Unit): string {
  return hrefOf(`${kind}s`, name);
}

/** Shows another view in the very next render. With `replace`, Back skips the present one. */
export function goTo(href: string, how: 'assign' | 'replace' = 'assign'): void {
  location[how](href);
  dispatchEvent(new HashChangeEvent('hashchange'));
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return useMemo(() => routeOf(hash), [hash]);
}

export function currentRoute(): Route {
  return routeOf(location.hash);
}

function routeOf(hash: string): Route {
  const [, view, key = '', search] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(hash) ?? [];
  return { view: view || 'graph', key: decoded(key), query: new URLSearchParams(search) };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
