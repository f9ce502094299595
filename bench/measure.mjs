// Times whole processes in alternation, so that a busy moment of the machine falls on all of them alike.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The path of a file, given from this folder. */
export function benchFile(path) {
  return fileURLToPath(new URL(path, import.meta.url));
}

/** The built command. ETLCRAFT names another build's `bin/etlcraft.cjs`. */
export const ETLCRAFT = [process.execPath, resolve(process.env.ETLCRAFT ?? benchFile('../bin/etlcraft.cjs'))];

/** A folder for generated projects, removed when the benchmark ends. */
export const SCRATCH = mkdtempSync(join(tmpdir(), 'etlcraft-bench-'));
process.on('exit', () => rmSync(SCRATCH, { recursive: true, force: true }));

export function isOnPath(program) {
  return spawnSync(program, ['--version'], { stdio: 'ignore' }).status === 0;
}

/**
 * Runs each case `rounds` times in turn, prints a table, and gives its rows. Ratios are to the first case.
 * A case is `{ name, command: [program, ...args], cwd, env, before, after, rounds }`. `before` and `after`
 * are not timed: they make the start cold, and check the result. A slow case may ask for fewer rounds.
 */
export function compare(title, cases, rounds = 7) {
  const samples = cases.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, each] of cases.entries()) {
      if (round < (each.rounds ?? rounds)) samples[index].push(runOnce(each));
    }
  }
  const medians = samples.map((taken) => ({
    seconds: median(taken.map((sample) => sample.seconds)),
    cpuSeconds: median(taken.map((sample) => sample.cpuSeconds)),
    peakMegabytes: Math.max(...taken.map((sample) => sample.peakMegabytes)),
    rounds: taken.length,
  }));
  const rows = medians.map((row, index) => ({
    name: cases[index].name,
    ratio: row.seconds / medians[0].seconds,
    ...row,
  }));
  print(title, rows);
  return rows;
}

function runOnce({ name, command: [program, ...args], cwd, env, before, after }) {
  before?.();
  const usageFile = join(SCRATCH, 'usage');
  writeFileSync(usageFile, '');
  const preload = {
    NODE_OPTIONS: `--require ${JSON.stringify(benchFile('usage.cjs'))}`,
    USAGE_FILE: usageFile,
    // Node would read them at every start, which pads both sides and flatters the ratio.
    NODE_EXTRA_CA_CERTS: undefined,
  };
  const start = performance.now();
  const result = spawnSync(program, args, {
    cwd,
    env: { ...process.env, ...preload, ...env },
    maxBuffer: 2 ** 30,
  });
  const seconds = (performance.now() - start) / 1000;
  if (result.status !== 0)
    throw new Error(`${name} failed: ${result.error ?? result.stderr}\n${result.stdout}`);
  after?.(String(result.stdout));
  const processes = readFileSync(usageFile, 'utf8').split('\n').filter(Boolean).map(JSON.parse);
  const total = (amountOf) => processes.reduce((sum, usage) => sum + amountOf(usage), 0);
  return {
    seconds,
    cpuSeconds: total((usage) => usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMegabytes: total((usage) => usage.maxRSS) / 1024,
  };
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** As Markdown. Only Node programs report their CPU time and memory. */
function print(title, rows) {
  console.log(`\n${title}\n\n| | Median | Ratio | CPU | Peak memory | Rounds |\n|---|---|---|---|---|---|`);
  for (const { name, seconds, ratio, cpuSeconds, peakMegabytes, rounds } of rows) {
    const usage =
      peakMegabytes > 0 ? [`${cpuSeconds.toFixed(3)} s`, `${peakMegabytes.toFixed(0)} MB`] : ['', ''];
    console.log(`| ${[name, `${seconds.toFixed(3)} s`, ratio.toFixed(2), ...usage, rounds].join(' | ')} |`);
  }
}
