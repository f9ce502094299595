import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, open, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { isolatedNetwork } from './isolated-network.ts';
import { freePorts, hasEnded, untilReady } from './support.ts';
import { catalogsIn, linkPlugins } from './trino-catalogs.ts';

const START_TIMEOUT_MS = 300_000;
const PROBE_TIMEOUT_MS = 5_000;
const USER = 'etlcraft';
const JAVA_OPTIONS = [
  '-Xmx2G',
  // A heap or a metaspace that has to grow is collected in full at each step.
  '-Xms2G',
  '-XX:MetaspaceSize=512M',
  '-XX:+UseTransparentHugePages',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:ReservedCodeCacheSize=256M',
  '-Djdk.attach.allowAttachSelf=true',
  '-Duser.timezone=UTC',
];

/** The keys of a warehouse's configuration that reach the listener with TLS. */
export interface TrinoTls {
  url: string;
  user: string;
  password: string;
  ca_file: string;
}

export interface TrinoServer {
  /** Plain HTTP, for any user name and no password. trino-catalogs.ts lists the catalogs. */
  url: string;
  tls: TrinoTls;
  stop(): Promise<void>;
}

/**
 * A throwaway coordinator and one worker, from the conda-forge prefix in TRINO_HOME. The lakes' plugins may probe
 * outside addresses, so both run in a network of their own.
 */
export async function startTrino(): Promise<TrinoServer> {
  const home = process.env.TRINO_HOME ?? '';
  if (!existsSync(join(home, 'opt/trino-server/lib'))) {
    throw new Error("Set TRINO_HOME to a prefix in which conda-forge's trino-server is installed.");
  }
  const folder = await mkdtemp(join(tmpdir(), 'etlcraft-trino-'));
  const [port, tlsPort, workerPort] = await freePorts(3);
  const url = `http://127.0.0.1:${port}`;
  const password = randomBytes(12).toString('hex');
  const tls = { url: `https://127.0.0.1:${tlsPort}`, user: USER, password, ca_file: join(folder, 'ca.pem') };
  const keystore = await makeCertificate(home, folder, tls.ca_file);
  const { relay, enter } = await isolatedNetwork([port, tlsPort]);
  const shared = [
    `discovery.uri=${url}`,
    `internal-communication.shared-secret=${randomBytes(32).toString('hex')}`,
    // Finished tasks are otherwise kept for a quarter of an hour, and a node goes over them all five times a second.
    'task.info.max-age=30s',
    'http-server.log.enabled=false',
  ];

  const coordinator = await startNode(home, enter, folder, 'coordinator', {
    'etc/config.properties': [
      ...shared,
      'coordinator=true',
      // Finished queries are otherwise kept for a quarter of an hour, and fill the heap.
      'query.min-expire-age=30s',
      'node-scheduler.include-coordinator=false',
      `http-server.http.port=${port}`,
      'http-server.https.enabled=true',
      `http-server.https.port=${tlsPort}`,
      `http-server.https.keystore.path=${keystore.path}`,
      `http-server.https.keystore.key=${keystore.key}`,
      'http-server.authentication.type=PASSWORD',
      'http-server.authentication.allow-insecure-over-http=true',
    ],
    'etc/password-authenticator.properties': [
      'password-authenticator.name=file',
      'file.password-file=etc/passwords',
    ],
    'etc/passwords': [`${USER}:${hashPassword(password)}`],
  });
  const worker = await startNode(home, enter, folder, 'worker', {
    'etc/config.properties': [...shared, 'coordinator=false', `http-server.http.port=${workerPort}`],
  });
  const nodes = [coordinator, worker, relay];
  const stop = async () => {
    await Promise.all(
      nodes.filter((node) => !hasEnded(node)).map((node) => node.kill('SIGKILL') && once(node, 'exit')),
    );
    await rm(folder, { recursive: true, force: true });
  };

  try {
    await untilReady(() => queryOnWorker(url), nodes, Date.now() + START_TIMEOUT_MS);
  } catch (cause) {
    const logs = await Promise.all(
      ['coordinator', 'worker'].map((id) => readFile(join(folder, id, 'log'), 'utf8')),
    );
    await stop();
    throw new Error(`Trino did not start:\n${logs.map((log) => log.slice(-3000)).join('\n')}`, { cause });
  }
  return { url, tls, stop };
}

/** Trino is slow to start. ETLCRAFT_TEST_TRINO names a JSON file with the `url` and `tls` of one that `startTrino` gave. */
export async function runningOrNewTrino(): Promise<TrinoServer> {
  const file = process.env.ETLCRAFT_TEST_TRINO;
  if (!file) return startTrino();
  return { ...JSON.parse(await readFile(file, 'utf8')), stop: async () => {} };
}

async function startNode(
  home: string,
  enter: string[],
  parent: string,
  id: string,
  files: Record<string, string[]>,
): Promise<ChildProcess> {
  const cwd = join(parent, id);
  const catalogs = Object.entries(catalogsIn(parent)).map(([name, lines]) => [
    `etc/catalog/${name}.properties`,
    lines,
  ]);
  for (const [name, lines] of [...Object.entries(files), ...catalogs]) {
    await mkdir(dirname(join(cwd, name)), { recursive: true });
    await writeFile(join(cwd, name), `${lines.join('\n')}\n`);
  }
  await linkPlugins(join(home, 'opt/trino-server/plugin'), join(cwd, 'plugin'));
  const addresses = ['bind-ip', 'internal-address', 'external-address'].map(
    (key) => `-Dnode.${key}=127.0.0.1`,
  );
  const identity = ['-Dconfig=etc/config.properties', '-Dnode.environment=test', `-Dnode.id=${id}`];
  const main = ['-cp', join(home, 'opt/trino-server/lib/*'), 'io.trino.server.TrinoServer'];
  const log = await open(join(cwd, 'log'), 'w');
  const [command, ...args] = [
    ...enter,
    join(home, 'bin/java'),
    ...JAVA_OPTIONS,
    ...addresses,
    ...identity,
    ...main,
  ];
  const node = spawn(command, args, {
    cwd,
    stdio: ['ignore', log.fd, log.fd],
  });
  await log.close();
  process.once('exit', () => node.kill('SIGKILL'));
  return node;
}

async function makeCertificate(home: string, folder: string, pemFile: string) {
  const keystore = { path: join(folder, 'keystore.p12'), key: randomBytes(12).toString('hex') };
  const entry = ['-alias', 'trino', '-keystore', keystore.path, '-storepass', keystore.key];
  const keytool = (...args: string[]) => promisify(execFile)(join(home, 'bin/keytool'), [...args, ...entry]);
  await keytool('-genkeypair', '-keyalg', 'RSA', '-dname', 'CN=127.0.0.1', '-ext', 'san=ip:127.0.0.1');
  await keytool('-exportcert', '-rfc', '-file', pemFile);
  return keystore;
}

function hashPassword(password: string): string {
  const iterations = 1000;
  const salt = randomBytes(16);
  const hash = pbkdf2Sync(password, salt, iterations, 64, 'sha1');
  return `${iterations}:${salt.toString('hex')}:${hash.toString('hex')}`;
}

/** The status page says ready before the worker has joined. */
async function queryOnWorker(server: string): Promise<void> {
  // On Node 20 a process's first `fetch` never ends if the peer hangs up at once, as the relay does until Trino listens.
  await (await fetch(`${server}/v1/info`, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) })).text();
  const rows = await queryCluster(server, 'select max(name) from tpch.tiny.nation');
  if (rows.length === 0) throw new Error('The cluster cannot run a query yet.');
}

/** Shares no code with the product's client, so that tests see the cluster independently. */
export async function queryCluster(server: string, query: string, identity = {}) {
  const headers = { 'X-Trino-User': 'test', ...identity };
  const rows = [];
  let response = await fetch(`${server}/v1/statement`, { method: 'POST', headers, body: query });
  for (;;) {
    const page = await response.json();
    if (page.error) throw new Error(page.error.message);
    rows.push(...(page.data ?? []));
    if (!page.nextUri) return rows;
    response = await fetch(page.nextUri, { headers });
  }
}
