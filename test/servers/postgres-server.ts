import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { appendFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import type { Certificate } from './certificates.ts';
import { freePorts } from './support.ts';

const DEBIAN_VERSIONS = '/usr/lib/postgresql';

/**
 * For tests, not benchmarks. Without fsync, what was committed still outlives a crash of the server.
 * Autovacuum would go round the hundreds of databases that tests leave, several times a second.
 */
export const QUICK_SETTINGS = ['fsync = off', 'autovacuum = off'];

export interface PostgresServer {
  /** Of a superuser, with its password. */
  url: string;
  /** Stops it as a crash would, and starts it again on the same port. */
  restart(): Promise<void>;
  /** Also removes its data. */
  stop(): Promise<void>;
}

/** A throwaway server on loopback. It offers TLS if it is given a certificate. */
export async function startPostgres({
  binaries = findBinaries(),
  tls = undefined as Certificate | undefined,
  settings = [] as string[],
} = {}): Promise<PostgresServer> {
  const folder = await mkdtemp(join(tmpdir(), 'etlcraft-postgres-'));
  const data = join(folder, 'data');
  const log = join(folder, 'log');
  const [port] = await freePorts(1);
  const password = randomBytes(12).toString('hex');

  const isRoot = process.getuid?.() === 0;
  const run = (program: string, ...args: string[]) => {
    const command = [join(binaries, program), ...args];
    const [file = '', ...rest] = isRoot ? ['runuser', '-u', 'nobody', '--', ...command] : command;
    return promisify(execFile)(file, rest, { cwd: folder });
  };
  const start = () =>
    run('pg_ctl', 'start', '--wait', '-D', data, '-l', log).catch(async (cause: unknown) => {
      throw new Error(`PostgreSQL did not start:\n${await readFile(log, 'utf8')}`, { cause });
    });
  const halt = () => run('pg_ctl', 'stop', '--wait', '-D', data, '-m', 'immediate');

  await writeFile(join(folder, 'password'), password);
  if (tls) await writeFile(join(folder, 'tls.pem'), tls.cert + tls.key, { mode: 0o600 });
  if (isRoot) await promisify(execFile)('chown', ['-R', 'nobody', folder]);
  const authentication = ['-U', 'etlcraft', '--pwfile=password', '--auth=scram-sha-256'];
  await run('initdb', '-D', data, ...authentication, '--encoding=UTF8', '--locale=C', '--no-sync');
  const lines = [
    `port = ${port}`,
    "listen_addresses = '127.0.0.1'",
    "unix_socket_directories = ''",
    "timezone = 'UTC'",
    ...(tls ? ['ssl = on', "ssl_cert_file = '../tls.pem'", "ssl_key_file = '../tls.pem'"] : []),
    ...settings,
  ];
  await appendFile(join(data, 'postgresql.conf'), `${lines.join('\n')}\n`);
  await start();

  return {
    url: `postgres://etlcraft:${password}@127.0.0.1:${port}/postgres`,
    async restart() {
      await halt();
      await start();
    },
    async stop() {
      await halt();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** Makes an empty database on a server, and gives its URL. */
export async function createDatabase(serverUrl: string): Promise<string> {
  if (!serverUrl) throw new Error('This test needs PostgreSQL, which ETLCRAFT_TEST_SERVERS leaves out.');
  const name = `test_${randomBytes(6).toString('hex')}`;
  const client = new pg.Client(serverUrl);
  await client.connect();
  await client.query(`create database ${name}`).finally(() => client.end());
  return new URL(`/${name}`, serverUrl).href;
}

export function findBinaries(): string {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const newestFirst = versions.toSorted((a, b) => Number(b) - Number(a));
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    ...newestFirst.map((version) => join(DEBIAN_VERSIONS, version, 'bin')),
  ];
  const found = folders.find((folder) => existsSync(join(folder, 'initdb')));
  if (found === undefined)
    throw new Error("No initdb on PATH. Install Debian's or conda-forge's postgresql.");
  return found;
}
