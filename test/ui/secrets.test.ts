import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../support/project.ts';
import { serve } from './support.ts';

const SECRET = 'Hunter2_sesame';

/** Stands in for a database server, and hangs up on whoever calls. */
async function rudeServer() {
  const seen = { address: '', connections: 0 };
  const server = createServer((socket) => {
    seen.connections++;
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  seen.address = `127.0.0.1:${server.address().port}`;
  return seen;
}

function shopWith(target, files = {}) {
  const settings = { name: 'shop', targets: { dev: target } };
  return project({ 'etlcraft.yml': settings, 'transforms/a.sql': 'select 1', ...files });
}

/** All that a visitor could read, from the server and from the file. */
async function everythingShown(shop) {
  const { ask } = await serve(shop);
  const resources = ['versions', 'project', 'status', 'timetable', 'runs', 'run?key=1'];
  const units = ['transform?key=default.a', 'group?key=default'];
  const paths = ['/metrics', ...[...resources, ...units].map((path) => `/data/${path}`)];
  const shown = [];
  for (const path of paths) shown.push((await ask(path)).body);
  if ((await shop.spawn('docs').done).status !== 3) shown.push(shop.read('.etlcraft/docs.html'));
  return shown.join('\n');
}

function expectNoSecret(shown) {
  expect(shown.toLowerCase().includes(SECRET.toLowerCase())).toBe(false);
}

test('never opens the warehouse, and does not say where it is', async () => {
  const warehouse = await rudeServer();
  const shop = shopWith({
    warehouse: { type: 'postgres', url: `postgres://me:${SECRET}@${warehouse.address}/db` },
  });
  await shop.cli('mark a --status failed --reason drill');
  await shop.cli('run');
  expect(warehouse.connections).toBeGreaterThan(0);
  warehouse.connections = 0;

  const shown = await everythingShown(shop);
  expect(shown).toContain('drill');
  expect(warehouse.connections).toBe(0);
  expect(shown.includes(warehouse.address)).toBe(false);
  expectNoSecret(shown);
});

test('does not say where an audit store is that cannot be reached', async () => {
  const store = await rudeServer();
  const shop = shopWith({
    warehouse: { type: 'duckdb', path: 'warehouse.duckdb' },
    audit: { type: 'postgres', url: `postgres://me:${SECRET}@${store.address}/db` },
  });
  const shown = await everythingShown(shop);
  expect(shown).toContain('"history":"unavailable"');
  expect(shown).not.toContain(store.address);
  expectNoSecret(shown);
});

test('hides what SQL takes from the environment, in errors and in the names of tables', async () => {
  const shop = project({ 'transforms/a.sql': 'select * from {{ env "TOKEN" }}.orders' });
  shop.env.TOKEN = SECRET;
  await shop.cli('run');
  const shown = await everythingShown(shop);
  expect(shown).toContain('***.orders');
  expect(shown).toContain('"status":"failed"');
  expectNoSecret(shown);
});

test.each([
  `warehouse: { type: postgres, url: "postgres://me:${SECRET}@localhost/db }`,
  `warehouse: { type: trino, url: "http://localhost", catalog: c, password: *${SECRET} }`,
  `warehouse: { type: trino, url: "http://localhost", catalog: c, password: ab,${SECRET} }`,
])('a fault in etlcraft.yml is shown without its secret: %s', async (line) => {
  const shop = project({ 'etlcraft.yml': `name: shop\ntargets:\n  dev:\n    ${line}\n` });
  const shown = JSON.stringify(await (await serve(shop)).data('project'));
  expect(shown).toContain('"file":"etlcraft.yml"');
  expect(shown).not.toContain(SECRET);
});
