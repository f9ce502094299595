// What several benchmarks time.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { ETLCRAFT, SCRATCH } from './measure.mjs';
import { writeProject } from './projects.mjs';

export const number = (count) => count.toLocaleString('en-US');
export const generate = (count, kind) => writeProject(join(SCRATCH, `${kind}-${count}`), count, kind);

/** Runs the parts that the command line names, or else all. */
export async function runParts(parts) {
  const asked = process.argv.slice(2);
  for (const name of asked.length > 0 ? asked : Object.keys(parts)) await parts[name]();
}

/** Makes the next start cold. */
export function remover(folder, ...names) {
  return () => {
    for (const name of names) rmSync(join(folder, name), { recursive: true, force: true });
  };
}

/** A fast wrong answer must not count. */
export function expectOutput(text) {
  return (output) => {
    if (!output.includes(text)) throw new Error(`expected "${text}" in: ${output.slice(-500)}`);
  };
}

/** With neither a warehouse nor an audit store yet. */
export function firstRun(cwd, count) {
  return {
    name: 'etlcraft run',
    command: [...ETLCRAFT, 'run'],
    cwd,
    before: remover(cwd, '.etlcraft', 'warehouse.duckdb'),
    after: expectOutput(`: ${number(count)} succeeded`),
  };
}

export function dbt(count, command) {
  const cwd = generate(count, 'dbt');
  return {
    name: `dbt ${command}`,
    command: ['dbt', command],
    cwd,
    env: { DBT_SEND_ANONYMOUS_USAGE_STATS: 'false' },
    before: remover(cwd, 'target', 'warehouse.duckdb'),
    rounds: 3,
  };
}
