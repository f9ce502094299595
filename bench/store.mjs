// The time that commands and the page spend in an audit store of a million transform runs.
// Usage: npm run bench -- store [commands] [page] [postgres]. The last needs PostgreSQL's server programs.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectOutput, number } from './cases.mjs';
import { gatedProject, postgresStore, repeatFirstRun, sqliteStore } from './long-history.mjs';
import { benchFile, ETLCRAFT, median } from './measure.mjs';
import { layeredGraph } from './projects.mjs';
import { importSource } from './source.mjs';

const TRANSFORM_RUNS = 1_000_000;
const RUNS = 100_000;
const ROUNDS = 5;
const HOUR = 3_600_000;
const FIRST_START = Date.parse('2015-01-01T00:00Z');

function etlcraft(cwd, words) {
  const [node, command] = ETLCRAFT;
  const args = ['--require', benchFile('query-time.cjs'), command, ...words.split(' ')];
  const { stdout, stderr } = spawnSync(node, args, { cwd, encoding: 'utf8', maxBuffer: Infinity });
  return { stdout, ms: Number(/query time: (.+)/.exec(stderr)[1]) };
}

function freshProject(count) {
  const cwd = gatedProject(count);
  for (const name of ['.etlcraft', 'warehouse.duckdb'])
    rmSync(join(cwd, name), { recursive: true, force: true });
  return cwd;
}

async function timeCommands(count) {
  const cwd = freshProject(count);
  const [first, last] = [layeredGraph(count)[0], layeredGraph(count).at(-1)];
  expectOutput('Run 1 succeeded')(etlcraft(cwd, 'run').stdout);
  const store = sqliteStore(cwd);
  await repeatFirstRun(store, TRANSFORM_RUNS / count);
  store.close();
  writeFileSync(join(cwd, `transforms/${first.group}/${first.name}.sql`), 'select missing\n');
  etlcraft(cwd, `run -s ${first.name}+`);

  console.log(`\n${number(TRANSFORM_RUNS / count)} runs of ${number(count)} transforms\n`);
  console.log(`| | Query time, median of ${ROUNDS} |\n|---|---|`);
  const skipped = layeredGraph(count).find(({ inputs }) => inputs.includes(first.name));
  const commands = {
    history: 'succeeded',
    [`history ${last.name}`]: 'success',
    [`why ${skipped.name}`]: `${first.name} failed`,
    'run -s group:gated': 'the gate of group gated',
    status: `${first.name} failed`,
  };
  for (const [words, expected] of Object.entries(commands)) {
    const results = Array.from({ length: ROUNDS }, () => etlcraft(cwd, words));
    for (const { stdout } of results) expectOutput(expected)(stdout);
    console.log(`| ${words} | ${median(results.map(({ ms }) => ms)).toFixed(1)} ms |`);
  }
}

/**
 * An hour lies between runs. Only the oldest three failed, or have the group `retired`. Half have `gated`.
 * The latest 2,000 are backfills, which the status has to look past.
 */
const VARIATIONS = `
  update runs set
    started_at = ${FIRST_START} + (id - 1) * ${HOUR}, finished_at = ${FIRST_START} + (id - 1) * ${HOUR} + 1000,
    status = case when id <= 3 then 'failed' else 'success' end,
    kind = case when id > ${RUNS - 2000} then 'backfill' when id % 2 = 0 then 'scheduled' else 'manual' end;
  update unit_runs set unit = 'group:retired' where unit = 'group:gated' and run <= 3;
  delete from unit_runs where unit = 'group:gated' and run % 2 = 0`;

/** Each filter, and how many runs it must list. */
const LISTS = {
  '': 50,
  'before=100': 50,
  'after=50000': 50,
  'status=failed': 3,
  'status=cancelled': 0,
  'kind=mark': 0,
  'to=2015-01-01': 24,
  'from=2040-01-01': 0,
  'group=group0': 50,
  'group=retired': 3,
  'group=nowhere': 0,
  'group=group0&status=failed': 3,
  'group=group0&status=cancelled': 0,
  'group=gated&kind=scheduled': 0,
  'group=group0&status=success&kind=manual&from=2015-01-01&to=2015-01-01': 10,
  'group=group0&status=failed&after=1': 2,
};

async function timePage(title, cwd, openStore) {
  expectOutput('Run 1 succeeded')(etlcraft(cwd, 'run').stdout);
  const store = await openStore();
  await repeatFirstRun(store, RUNS);
  await store.execute(VARIATIONS);
  await store.close();

  const [node, command] = ETLCRAFT;
  const server = spawn(node, [command, 'ui', '--port', '0'], { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    const [url] = /http\S+/.exec(await once(server.stdout, 'data'));
    console.log(`\nThe page, with ${number(RUNS)} runs in ${title}\n`);
    console.log(`| | Median of ${ROUNDS} | Slowest |\n|---|---|---|`);
    await timeRequest(url, 'versions', '', ({ history }) => !history.includes('unavailable'));
    await timeRequest(url, 'status', '', ({ history }) => history === 'some');
    await timeRequest(url, 'run', '1', ({ transforms }) => transforms.length > 0);
    for (const [key, count] of Object.entries(LISTS))
      await timeRequest(url, 'runs', key, ({ runs }) => runs.length === count);
  } finally {
    server.kill();
  }
}

async function timeRequest(url, name, key, isRight) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const started = performance.now();
    const answer = await (await fetch(`${url}data/${name}?${new URLSearchParams({ key })}`)).json();
    times.push(Math.round(performance.now() - started));
    if (!isRight(answer)) throw new Error(`a wrong answer for ${name} ${key}`);
  }
  console.log(`| ${name} ${key} | ${median(times)} ms | ${Math.max(...times)} ms |`);
}

const PARTS = {
  async commands() {
    for (const count of [1000, 10]) await timeCommands(count);
  },
  async page() {
    const cwd = freshProject(TRANSFORM_RUNS / RUNS);
    await timePage('SQLite', cwd, () => sqliteStore(cwd));
  },
  async postgres() {
    const { startPostgres } = await importSource('test/servers/postgres-server.ts');
    const { url, stop } = await startPostgres();
    try {
      const cwd = freshProject(TRANSFORM_RUNS / RUNS);
      const dev = { warehouse: { type: 'duckdb' }, audit: { type: 'postgres', url } };
      writeFileSync(join(cwd, 'etlcraft.yml'), JSON.stringify({ name: 'bench', targets: { dev } }));
      await timePage('PostgreSQL', cwd, () => postgresStore(url));
    } finally {
      await stop();
    }
  },
};

const asked = process.argv.slice(2);
for (const name of asked.length > 0 ? asked : ['commands', 'page']) await PARTS[name]();
