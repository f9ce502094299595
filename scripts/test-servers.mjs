// Usage: node scripts/test-servers.mjs [arguments of vitest]
// Runs the projects of vitest.servers.config.ts side by side. One Vitest cannot do that and also keep each project
// to one file at a time. With arguments, it runs just one Vitest.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { importSource } from '../bench/source.mjs';

const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'vitest.servers.config.ts'];

/** The output is piped, so that several do not redraw one terminal. */
async function vitest(args, env = {}) {
  const child = spawn(process.execPath, [...VITEST, ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
    env: { ...process.env, ...env },
  });
  child.stdout.pipe(process.stdout);
  const [status] = await once(child, 'close');
  if (status !== 0) fail(`vitest ${args.join(' ')} failed.`);
}

/** Says so at the very end, after the output of those that go on. */
function fail(reason) {
  process.exitCode = 1;
  process.once('exit', () => console.error(reason));
}

/** The two projects share one cluster, which is slow to start and to warm up. */
async function testOnTrino() {
  const { runningOrNewTrino } = await importSource('test/servers/trino-server.ts');
  const { url, tls, stop } = await runningOrNewTrino();
  const folder = await mkdtemp(join(tmpdir(), 'etlcraft-cluster-'));
  try {
    const env = { ETLCRAFT_TEST_TRINO: join(folder, 'trino.json') };
    await writeFile(env.ETLCRAFT_TEST_TRINO, JSON.stringify({ url, tls }));
    await Promise.all([vitest(['--project=trino'], env), vitest(['--project=lakes'], env)]);
  } finally {
    await stop();
    await rm(folder, { recursive: true });
  }
}

const chosen = process.argv.slice(2);
if (chosen.length > 0) await vitest(chosen);
else await Promise.all([vitest(['--project=store', '--project=postgres']), testOnTrino().catch(fail)]);
