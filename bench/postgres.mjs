// Usage: POSTGRES_URL=postgres://... node bench/postgres.mjs [path of etlcraft.cjs]
// Times a whole `run`, with the warehouse and the audit store on PostgreSQL, against the same statements
// sent directly. The user must be able to create databases: one is made, and dropped at the end.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import pg from 'pg';

const command = resolve(process.argv[2] ?? 'bin/etlcraft.cjs');
const ROUNDS = 5;
const TRANSFORMS = 1000;
const LAYER = 100;

function scriptOf(index) {
  const source = index < LAYER ? 'generate_series(1, 100) as id' : `t${index - LAYER}`;
  return `drop table if exists t${index};\ncreate table t${index} as select id from ${source};\n`;
}

function writeProject(root, scripts) {
  const server = { type: 'postgres', url: '{{ env "URL" }}' };
  // One connection, as on the direct side, so that no cost hides behind another transform.
  const dev = { warehouse: server, audit: server, connections: 1 };
  writeFileSync(join(root, 'etlcraft.yml'), JSON.stringify({ name: 'bench', targets: { dev } }));
  for (const [index, script] of scripts.entries()) {
    const group = join(root, 'transforms', `g${Math.floor(index / LAYER)}`);
    mkdirSync(group, { recursive: true });
    writeFileSync(join(group, `t${index}.sql`), script);
  }
}

async function withClient(url, work) {
  const client = new pg.Client(url);
  await client.connect();
  await work(client).finally(() => client.end());
}

/** Each script is one round trip and one transaction. */
function runDirectly(url, scripts) {
  return withClient(url, async (client) => {
    for (const script of scripts) await client.query(script);
  });
}

function runProject(url, root) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [command, 'run', '--format', 'json'], {
    cwd: root,
    env: { ...process.env, URL: url },
    maxBuffer: Infinity,
  });
  const built = status === 0 ? JSON.parse(stdout).transforms.filter(({ rows }) => rows === 100) : [];
  if (built.length !== TRANSFORMS) throw new Error(`run did not do all its work:\n${stdout}${stderr}`);
}

async function msPerTransform(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / TRANSFORMS;
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const serverUrl = process.env.POSTGRES_URL;
if (!serverUrl) throw new Error('Set POSTGRES_URL to a server on which this may create a database.');
const database = `etlcraft_bench_${process.pid}`;
const url = Object.assign(new URL(serverUrl), { pathname: database }).href;
const scripts = Array.from({ length: TRANSFORMS }, (_, index) => scriptOf(index));

await withClient(serverUrl, (client) => client.query(`create database ${database}`));
const root = mkdtempSync(join(tmpdir(), 'etlcraft-bench-'));
try {
  writeProject(root, scripts);
  // So that both sides replace tables, which costs etlcraft more than creating them.
  await runDirectly(url, scripts);
  const added = [];
  // The two alternate, so that a busy machine slows them alike.
  for (let round = 0; round < ROUNDS; round++) {
    const direct = await msPerTransform(() => runDirectly(url, scripts));
    const etlcraft = await msPerTransform(() => runProject(url, root));
    console.log(`per transform: ${direct.toFixed(1)} ms directly, ${etlcraft.toFixed(1)} ms with etlcraft`);
    added.push(etlcraft - direct);
  }
  console.log(`added per transform, start-up included: ${median(added).toFixed(1)} ms (at most 10)`);
} finally {
  rmSync(root, { recursive: true, force: true });
  await withClient(serverUrl, (client) => client.query(`drop database ${database} with (force)`));
}
