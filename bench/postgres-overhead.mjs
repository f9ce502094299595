// What a whole `run` adds to each transform, with the warehouse and the audit store on a throwaway PostgreSQL
// server, over sending the same scripts directly. TRANSFORMS and ROUNDS make it shorter.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { ETLCRAFT, median, SCRATCH } from './measure.mjs';
import { importSource } from './source.mjs';

const { createDatabase, startPostgres } = await importSource('test/servers/postgres-server.ts');
const { countingProxy } = await importSource('test/servers/round-trips.ts');
const [node, command] = ETLCRAFT;
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const TRANSFORMS = Number(process.env.TRANSFORMS ?? 500);
const LAYER = 100;
const DELAY_MS = 5;

const INDEXES = Array.from({ length: TRANSFORMS }, (_, index) => index);
const queryOf = (index) =>
  `select id from ${index < LAYER ? 'generate_series(1, 100) as id' : `t${index - LAYER}`}`;
const scriptOf = (index) => `drop table if exists t${index};\ncreate table t${index} as ${queryOf(index)};\n`;
const FORMS = { 'Drop and create': scriptOf, 'A bare query': queryOf };
const BUILDS = ['first build', 'rebuild'];

function writeProject(sqlOf) {
  const root = mkdtempSync(join(SCRATCH, 'postgres-'));
  const server = { type: 'postgres', url: '{{ env "URL" }}' };
  // One connection, as on the direct side, so that no cost hides behind another transform.
  const dev = { warehouse: server, audit: server, connections: 1 };
  writeFileSync(join(root, 'etlcraft.yml'), JSON.stringify({ name: 'bench', targets: { dev } }));
  for (const index of INDEXES) {
    const group = join(root, 'transforms', `g${Math.floor(index / LAYER)}`);
    mkdirSync(group, { recursive: true });
    writeFileSync(join(group, `t${index}.sql`), sqlOf(index));
  }
  return root;
}

/** Each script is one round trip and one transaction. */
async function runDirectly(url) {
  const client = new pg.Client(url);
  await client.connect();
  for (const index of INDEXES) await client.query(scriptOf(index));
  await client.end();
}

async function runProject(url, root) {
  const { stdout } = await promisify(execFile)(node, [command, 'run', '--format', 'json'], {
    cwd: root,
    env: { ...process.env, URL: url, NODE_EXTRA_CA_CERTS: undefined },
    maxBuffer: Infinity,
  });
  const built = JSON.parse(stdout).transforms.filter(({ rows }) => rows === 100);
  if (built.length !== TRANSFORMS) throw new Error(`run did not do all its work:\n${stdout}`);
}

/** The cost per transform of each of the `BUILDS`, in a new database. Only a delay brings in the proxy. */
async function costs(serverUrl, delayMs, work) {
  const url = await createDatabase(serverUrl);
  const proxy = delayMs > 0 ? await countingProxy(url, delayMs) : undefined;
  const measured = [];
  for (const _ of BUILDS) {
    const started = performance.now();
    await work(proxy?.url ?? url);
    const ms = performance.now() - started;
    measured.push({ ms: ms / TRANSFORMS, trips: (proxy?.takeTrips().length ?? 0) / TRANSFORMS });
  }
  proxy?.close();
  return measured;
}

/** For each of the `BUILDS`, the medians of what etlcraft adds. The sides alternate, to share a busy moment. */
async function added(serverUrl, root, delayMs, rounds) {
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    const direct = await costs(serverUrl, delayMs, runDirectly);
    const ours = await costs(serverUrl, delayMs, (url) => runProject(url, root));
    samples.push({ direct, ours });
  }
  const medianOf = (build, key) =>
    median(samples.map(({ direct, ours }) => ours[build][key] - direct[build][key]));
  return BUILDS.map((_, build) => ({ ms: medianOf(build, 'ms'), trips: medianOf(build, 'trips') }));
}

const { url, stop } = await startPostgres();
try {
  console.log(
    `\nAdded to each of ${TRANSFORMS} transforms on PostgreSQL, with a share of the run's start and end\n`,
  );
  console.log(`| | Round trips | On loopback | With ${DELAY_MS} ms added to each trip |\n|---|---|---|---|`);
  for (const [form, sqlOf] of Object.entries(FORMS)) {
    const root = writeProject(sqlOf);
    const near = await added(url, root, 0, ROUNDS);
    // Nearly all of this time is the delay, so one round is enough.
    const far = await added(url, root, DELAY_MS, 1);
    for (const [index, build] of BUILDS.entries()) {
      const times = [near, far].map((each) => `${each[index].ms.toFixed(1)} ms`);
      console.log(`| ${form}, ${build} | ${far[index].trips.toFixed(1)} | ${times.join(' | ')} |`);
    }
  }
} finally {
  await stop();
}
