import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { resourcePath } from '../../src/ui/data/resources.ts';
import { copyOf } from '../support/project.ts';

// Only the build holds the front end, so `ui` and `docs` are always spawned.

export const CATALOG_ITEMS = 'transforms/run_1st/catalog_items.sql';

/** The template after a good run, and then a tick at which catalog_items fails. */
export async function brokenShop() {
  const shop = copyOf();
  await shop.cli('run');
  shop.write({ [CATALOG_ITEMS]: shop.read(CATALOG_ITEMS).replace('price', 'prise') });
  await shop.cli('run --at 2026-01-05T12:00');
  return shop;
}

/** Starts `etlcraft ui` on a free port, until the test ends. */
export async function serve(project, ...options: string[]) {
  const running = project.spawn(['ui', '--port', '0', ...options]);
  const [url, hostname, port] = await running.printed(/http:\/\/(\S+):(\d+)\//);

  // Unlike `fetch`, this sends the path and the Host header as they are given.
  async function ask(path: string, settings = {}) {
    const [response] = await once(request({ hostname, port, path, ...settings }).end(), 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  const data = async (name, key = '') => JSON.parse((await ask(`/${resourcePath(name, key)}`)).body);
  return { url, port, running, ask, data };
}

/** Starts a run that stops just before this transform commits, until `release` is called. */
export async function runHeldAt(project, id: string) {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const running = await new Promise((resolve) => {
    const started = project.start('run', {
      async onStep(step, transform) {
        if (step !== 'executed' || transform !== id) return;
        resolve(started);
        await released;
      },
    });
  });
  onTestFinished(release);
  return { running, release };
}
