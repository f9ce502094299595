// Usage: node scripts/kill-runs.mjs [kills]. Build first.
// Kills runs of appending transforms, and their retries, with SIGKILL at random moments. Afterwards every
// table must have each run's rows once, and the history must be whole.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';

const KILLS = Number(process.argv[2] ?? 200);
const TABLES = Array.from({ length: 24 }, (_, index) => `t${index}`);
const CHAINS = 3;
const ROWS = 50;
const COMMAND = resolve(process.env.ETLCRAFT ?? 'bin/etlcraft.cjs');

const cwd = mkdtempSync(join(tmpdir(), 'etlcraft-kills-'));
mkdirSync(join(cwd, 'transforms'));
writeFileSync(join(cwd, 'etlcraft.yml'), 'name: kills\nvars: { round: 0 }\n');
for (const [index, table] of TABLES.entries()) {
  const input = TABLES[index - CHAINS];
  const rows = input
    ? `from ${input} where round = {{ vars.round }}`
    : `select {{ vars.round }} from range(${ROWS})`;
  const sql = `create table if not exists ${table} (round integer);\ninsert into ${table} ${rows};\n`;
  writeFileSync(join(cwd, 'transforms', `${table}.sql`), sql);
}

function json(...args) {
  const output = execFileSync(process.execPath, [COMMAND, ...args, '--format', 'json'], {
    cwd,
    stdio: 'pipe',
  });
  return JSON.parse(output);
}

/** Gives whether the command was killed, `delay` ms after it began its run, or else ended by itself. */
async function isKilled(args, delay) {
  const child = spawn(process.execPath, [COMMAND, ...args], { cwd, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  let timer;
  child.stderr.on('data', (text) => {
    log += text;
    if (/Run \d+ (started|reopened)/.test(log)) timer ??= setTimeout(() => child.kill('SIGKILL'), delay);
  });
  const [status, signal] = await once(child, 'close');
  clearTimeout(timer);
  assert(signal === 'SIGKILL' || status === 0, log);
  return signal === 'SIGKILL';
}

const first = json('run');
const length = Date.parse(first.finished_at) - Date.parse(first.started_at);
const delays = fc.sample(fc.noBias(fc.integer({ min: 0, max: length })), { seed: 1, numRuns: KILLS * 20 });
let kills = 0;
let rounds = 1;
while (kills < KILLS) {
  let args = ['run', '--var', `round=${rounds++}`];
  while (await isKilled(args, kills < KILLS ? delays.pop() : 600_000)) {
    kills++;
    args = ['retry'];
  }
}

let recovered = 0;
for (let run = 1; run <= rounds; run++) {
  const record = json('history', '--run', String(run));
  assert.deepEqual([record.status, record.transforms.length], ['success', TABLES.length]);
  for (const { id, rows, attempts, reason } of record.transforms) {
    const successes = attempts.filter(({ status }) => status === 'success').length;
    const isClosed = attempts.every(({ finished_at }) => finished_at !== null);
    assert.deepEqual([rows, successes, isClosed], [ROWS, 1, true], `${id} in run ${run}`);
    if (reason.includes('commit marker')) recovered++;
  }
}

const connection = await (await DuckDBInstance.create(join(cwd, 'warehouse.duckdb'))).connect();
const expected = Array.from({ length: rounds }, (_, round) => [round, ROWS]);
for (const table of TABLES) {
  const result = await connection.runAndReadAll(
    `select round, count(*)::integer from ${table} group by 1 order by 1`,
  );
  assert.deepEqual(result.getRowsJS(), expected, table);
}
rmSync(cwd, { recursive: true });
console.log(
  `${kills} kills in ${rounds} runs: every row is there once. ${recovered} commits were known only by their marker.`,
);
