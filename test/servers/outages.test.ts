import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startPostgres } from './postgres-server.ts';
import { BARRIER, closeBarrier, onPostgres, statuses, urlWith } from './projects.ts';
import { proxyTo } from './proxy.ts';
import { freePorts } from './support.ts';

const ALL_SUCCEEDED = { first: 'success', second: 'success', third: 'success' };
const ONCE_EACH = [['first'], ['second'], ['third']];

/** Three transforms in a row, each of which appends its name. The second waits at the barrier. */
async function appending(target = {}, server?: string) {
  const project = await onPostgres(
    {
      'transforms/g/first.sql': "insert into log values ('first')",
      'transforms/g/second.sql': `insert into log values ('second'); ${BARRIER}`,
      'transforms/g/second.yml': { depends_on: [{ transform: 'first' }] },
      'transforms/g/third.sql': "insert into log values ('third')",
      'transforms/g/third.yml': { depends_on: [{ transform: 'second' }] },
    },
    target,
    server,
  );
  await project.query('create table log (name text)');
  return Object.assign(project, { log: () => project.query('select name from log order by 1') });
}

/** Routes one of the project's two addresses through a proxy. */
async function behindProxy(project, variable: string) {
  const proxy = await proxyTo(project.url);
  project.env[variable] = proxy.url;
  return proxy;
}

function expectRefusal({ status, stdout, stderr }, message: RegExp, secret: string) {
  expect(stdout + stderr).toMatch(message);
  expect(stdout + stderr).not.toContain(secret);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(status).toBe(3);
}

describe.each([
  ['WAREHOUSE_URL', 'warehouse'],
  ['AUDIT_URL', 'audit store'],
])('with %s', (variable, name) => {
  test.each([
    ['a wrong password', async () => ({}), 'password authentication failed'],
    ['a closed port', async () => ({ port: (await freePorts(1))[0] }), 'ECONNREFUSED'],
  ])('%s is named without the secret, and nothing runs', async (_, parts, reason) => {
    const project = await appending();
    project.env[variable] = urlWith(project.url, { password: 'hunter2', ...(await parts()) });
    for (const command of ['run', 'run --format json', 'debug']) {
      const message = new RegExp(`${name} at 127.0.0.1:\\d+: .*${reason}`);
      expectRefusal(await project.spawn(command).done, message, 'hunter2');
    }
    expect(await project.log()).toEqual([]);
  });

  test.each([
    ['postgres://me:hunter2#@127.0.0.1:1/db', /not a PostgreSQL URL/],
    ['postgres://127.0.0.1:1#hunter2@127.0.0.1/db', /not a PostgreSQL URL/],
    ['postgres://127.0.0.1:1/hunter2@127.0.0.1/db', /not a PostgreSQL URL/],
    ['host=127.0.0.1 password=hunter2', /not a PostgreSQL URL/],
    ['postgres://me:hunter2@127.0.0.1:1/db?sslrootcert=missing.pem', /missing.pem/],
  ])('%s is refused', async (url, message) => {
    const project = await appending();
    project.env[variable] = url;
    expectRefusal(await project.cli('run'), message, 'hunter2');
  });

  test('a connection that drops for good ends the run with status 3, and a retry finishes it', async () => {
    const project = await appending({ lock_wait_seconds: 0.5 });
    const proxy = await behindProxy(project, variable);
    const barrier = await closeBarrier(project.url);
    const running = project.spawn('run');
    await barrier.reached();
    proxy.down();
    await barrier.open();
    const { password } = new URL(project.url);
    expectRefusal(await running.done, new RegExp(`error: .*${name} at 127.0.0.1`), password);
    proxy.up();
    expect(statuses(await project.json('retry'))).toEqual(ALL_SUCCEEDED);
    expect(await project.log()).toEqual(ONCE_EACH);
    const records = await project.query("select schema_to_xml('etlcraft_audit', true, false, '')::text");
    expect(String(records)).toContain('transform:g.second');
    expect(records + filesIn(project.root)).not.toContain(password);
  });

  test('a server that comes back is waited for', async () => {
    const project = await appending({ lock_wait_seconds: 120 });
    const proxy = await behindProxy(project, variable);
    const barrier = await closeBarrier(project.url);
    const running = project.spawn('run --format json');
    await barrier.reached();
    proxy.down();
    await barrier.open();
    await running.printed(new RegExp(`${name} at .*; waiting up to 2m`));
    proxy.up();
    expect(statuses((await running.done).json)).toEqual(ALL_SUCCEEDED);
    expect(await project.log()).toEqual(ONCE_EACH);
  });
});

describe.each(['lose-request', 'lose-answer'] as const)('%s', (fault) => {
  test("at a transform's commit: its rows appear once", async () => {
    const project = await appending();
    const proxy = await behindProxy(project, 'WAREHOUSE_URL');
    const [, report] = await Promise.all([proxy.at(/'committed'.*commit/s, fault), project.json('run')]);
    expect(statuses(report)).toEqual(ALL_SUCCEEDED);
    expect(await project.log()).toEqual(ONCE_EACH);
  });

  test('at the commit that opens a run: there is one run', async () => {
    const project = await appending();
    const proxy = await behindProxy(project, 'AUDIT_URL');
    const sprung = proxy.at(/insert into "unit_runs".*commit/s, fault);
    const [, report] = await Promise.all([sprung, project.json('run')]);
    expect(statuses(report)).toEqual(ALL_SUCCEEDED);
    expect((await project.json('history')).runs).toMatchObject([{ run: report.run, status: 'success' }]);
  });
});

test('a server that crashes in mid-run, with both on it, loses nothing', async () => {
  const server = await startPostgres();
  onTestFinished(() => server.stop());
  const project = await appending({ lock_wait_seconds: 120 }, server.url);
  const barrier = await closeBarrier(project.url);
  const running = project.spawn('run --format json');
  await barrier.reached();
  await server.restart();
  expect(await running.done).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/retry .*second.*lost/),
  });
  expect(await project.log()).toEqual(ONCE_EACH);
  expect((await project.json('history')).runs).toMatchObject([{ run: 1, status: 'success' }]);
  expect(statuses(await project.json('history --run 1'))).toEqual(ALL_SUCCEEDED);
});

function filesIn(folder: string): string {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return files.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8')).join();
}
