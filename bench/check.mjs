// Usage: node bench/check.mjs [run|sizes ...]. Build first.
// The columns for CPU and memory leave out the process in which `check` binds, since that one is killed.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { compare, ETLCRAFT, SCRATCH } from './measure.mjs';
import { ROWS, writeProject } from './projects.mjs';

const ROUNDS = 3;

const number = (count) => count.toLocaleString('en-US');
const generate = (count, kind) => writeProject(join(SCRATCH, `${kind}-${count}`), count, kind);

function check(cwd, count) {
  return {
    name: `etlcraft check, ${number(count)} transforms`,
    command: [...ETLCRAFT, 'check', '--format', 'json'],
    cwd,
    after(output) {
      const { bound, statements } = JSON.parse(output);
      if (bound !== count || statements.confirmed !== count)
        throw new Error(`check bound ${bound} and confirmed ${statements.confirmed} of ${count}`);
    },
  };
}

function firstRun(cwd) {
  return {
    name: 'etlcraft run',
    command: [...ETLCRAFT, 'run'],
    cwd,
    before() {
      for (const made of ['.etlcraft', 'warehouse.duckdb'])
        rmSync(join(cwd, made), { recursive: true, force: true });
    },
  };
}

const PARTS = {
  run() {
    const cwd = generate(1000, 'scheduled');
    compare(`Check 1,000 transforms, or run them on ${ROWS} rows`, [firstRun(cwd), check(cwd, 1000)], ROUNDS);
  },

  sizes() {
    const cases = [1000, 10_000].map((count) => check(generate(count, 'scheduled'), count));
    compare('Check ten times as many', cases, ROUNDS);
  },
};

const asked = process.argv.slice(2);
for (const part of asked.length > 0 ? asked : Object.keys(PARTS)) PARTS[part]();
