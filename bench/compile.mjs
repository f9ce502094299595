// Usage: node bench/compile.mjs [sizes|templated|plan|help|rivals ...]. Build first.
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { benchFile, compare, ETLCRAFT, isOnPath, SCRATCH } from './measure.mjs';
import { writeProject } from './projects.mjs';

const number = (count) => count.toLocaleString('en-US');
const generate = (count, kind) => writeProject(join(SCRATCH, `${kind}-${count}`), count, kind);
const remover = (folder, name) => () => rmSync(join(folder, name), { recursive: true, force: true });

/** A fast wrong answer must not count. */
function expectOutput(text) {
  return (output) => {
    if (!output.includes(text)) throw new Error(`expected "${text}" in: ${output.slice(-500)}`);
  };
}

function bare(cwd) {
  return {
    name: 'read and hash',
    command: [process.execPath, benchFile('bare-compile.mjs'), 'transforms'],
    cwd,
  };
}

function compile(cwd, count) {
  return {
    name: 'etlcraft compile',
    command: [...ETLCRAFT, 'compile', '--strict'],
    cwd,
    before: remover(cwd, '.etlcraft'),
    after: expectOutput(`Compiled ${number(count)} transforms`),
  };
}

function dbt(count) {
  const cwd = generate(count, 'dbt');
  const env = { DBT_SEND_ANONYMOUS_USAGE_STATS: 'false' };
  return {
    name: 'dbt parse',
    command: ['dbt', 'parse'],
    cwd,
    env,
    before: remover(cwd, 'target'),
    rounds: 3,
  };
}

/** Dataform takes its compiler from the project's own packages. */
function dataform(count) {
  const cwd = generate(count, 'dataform');
  const version = execFileSync('dataform', ['--version'], { encoding: 'utf8' }).trim();
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ dependencies: { '@dataform/core': version } }));
  execFileSync('npm', ['install', '--silent'], { cwd });
  return {
    name: `dataform compile (${version})`,
    command: ['dataform', 'compile', '--timeout', '30m'],
    cwd,
    after: expectOutput(`Compiled ${count} action`),
    rounds: 3,
  };
}

const PARTS = {
  sizes() {
    for (const count of [1000, 10_000, 50_000]) {
      const cwd = generate(count, 'plain');
      compare(`Compile ${number(count)} transforms, cold`, [bare(cwd), compile(cwd, count)]);
    }
  },

  templated() {
    const cwd = generate(10_000, 'templated');
    compare('Compile 10,000 templates, each with a YAML file', [bare(cwd), compile(cwd, 10_000)]);
  },

  plan() {
    const cwd = generate(10_000, 'scheduled');
    const command = [...ETLCRAFT, 'plan', '--from', '2026-01-05', '--days', '7'];
    compare('Plan a week of 10,000 transforms in 100 scheduled groups', [
      compile(cwd, 10_000),
      { name: 'etlcraft plan --days 7', command, cwd, after: expectOutput('2026-01-11') },
    ]);
  },

  help() {
    const cases = [
      { name: 'node -e 0', command: [process.execPath, '-e', '0'] },
      { name: 'etlcraft --help', command: [...ETLCRAFT, '--help'], after: expectOutput('Usage:') },
    ];
    compare('Start', cases, 21);
  },

  rivals() {
    const rivals = [dbt, dataform].filter((rival) => isOnPath(rival.name));
    if (rivals.length === 0) return console.log('\nNeither dbt nor dataform is on the PATH.');
    const count = Number(process.env.RIVAL_TRANSFORMS ?? 1000);
    const cases = [compile(generate(count, 'plain'), count), ...rivals.map((rival) => rival(count))];
    compare(`Compile ${number(count)} transforms with other tools, cold`, cases);
  },
};

const asked = process.argv.slice(2);
for (const part of asked.length > 0 ? asked : Object.keys(PARTS)) PARTS[part]();
