// The time that commands spend in an audit store of a million transform runs.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expectOutput, generate, number } from './cases.mjs';
import { benchFile, ETLCRAFT, median } from './measure.mjs';
import { layeredGraph } from './projects.mjs';

const TRANSFORM_RUNS = 1_000_000;
const ROUNDS = 5;

function etlcraft(cwd, words) {
  const [node, command] = ETLCRAFT;
  const args = ['--require', benchFile('query-time.cjs'), command, ...words.split(' ')];
  const { stdout, stderr } = spawnSync(node, args, { cwd, encoding: 'utf8', maxBuffer: Infinity });
  return { stdout, ms: Number(/query time: (.+)/.exec(stderr)[1]) };
}

/** Adds copies of run 1, each of which has judged and consumed itself as run 1 did. */
function repeatFirstRun(cwd, runs) {
  const store = new Sqlite(join(cwd, '.etlcraft/dev.db'));
  const copy = (table, key, changed) => {
    const columns = store.pragma(`table_info(${table})`).map(({ name }) => changed[name] ?? name);
    store.exec(`
      with recursive copies (n) as (select 2 union all select n + 1 from copies where n < ${runs})
      insert into ${table} select ${columns} from copies cross join ${table} where ${key} = 1`);
  };
  const sequence = store.prepare('select sequence from scopes').pluck().get();
  copy('runs', 'id', { id: 'n' });
  copy('unit_runs', 'run', { run: 'n', result_order: `result_order + (n - 1) * ${sequence}` });
  copy('attempts', 'run', { run: 'n', id: "n || '_' || id" });
  copy('gate_decisions', 'run', { run: 'n', id: 'null' });
  copy('consumptions', 'run', { run: 'n', upstream_run: 'n' });
  store.exec(`update scopes set sequence = sequence * ${runs}`);
  store.close();
}

for (const count of [1000, 10]) {
  const cwd = generate(count, 'plain');
  const [first, last] = [layeredGraph(count)[0], layeredGraph(count).at(-1)];
  mkdirSync(join(cwd, 'transforms/gated'));
  writeFileSync(join(cwd, 'transforms/gated/_group.yml'), `depends_on: [${first.group}]\n`);
  writeFileSync(join(cwd, 'transforms/gated/report.sql'), 'select 1 as one\n');
  expectOutput('Run 1 succeeded')(etlcraft(cwd, 'run').stdout);
  repeatFirstRun(cwd, TRANSFORM_RUNS / count);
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
