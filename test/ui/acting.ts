import { randomUUID } from 'node:crypto';
import { expect, vi } from 'vitest';
import { PREVIEW_PATH, START_PATH, TOKEN_HEADER } from '../../src/ui/data/actions.ts';
import { serve } from './support.ts';

export const TOKEN = 'a-token-for-these-tests';
const PATIENCE = { timeout: 30_000, interval: 50 };

export const transform = (name) => ({ kind: 'transform', name });
export const runOf = (name, options = {}) => ({ kind: 'run', subject: transform(name), ...options });

/** Starts `ui --actions`, and gives the means to ask it as the page does. */
export async function withActions(made, ...options: string[]) {
  made.env.ETLCRAFT_UI_TOKEN = TOKEN;
  const server = await serve(made, '--actions', ...options);
  made.env.ETLCRAFT_UI_TOKEN = undefined;
  return actingOn(server, TOKEN);
}

export function actingOn(server, token) {
  async function post(path, body, headers = { [TOKEN_HEADER]: token }) {
    const sent = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(server.url + path, { method: 'POST', headers, body: sent });
    return { status: response.status, ...(await response.json()) };
  }
  const preview = (action) => post(PREVIEW_PATH, { action });
  async function confirmation(action, fields = {}) {
    const { fingerprint, refusal } = await preview(action);
    expect(refusal).toBeUndefined();
    return { action, fingerprint, requestId: randomUUID(), who: 'Ada', ...fields };
  }
  const start = async (action, fields = {}) => post(START_PATH, await confirmation(action, fields));
  /** The latest action, once none is live. */
  const settled = () =>
    vi.waitFor(async () => {
      const { started } = await server.data('actions');
      expect(started.filter(({ isLive }) => isLive)).toEqual([]);
      return started[0];
    }, PATIENCE);
  const perform = async (action, fields = {}) => {
    expect(await start(action, fields)).toMatchObject({ status: 200 });
    return settled();
  };
  return { ...server, post, preview, confirmation, start, settled, perform };
}
