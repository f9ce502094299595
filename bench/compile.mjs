// Parts: sizes, templated, branching, plan, help, rivals.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dbt, expectOutput, generate, number, remover, runParts } from './cases.mjs';
import { benchFile, compare, ETLCRAFT, isOnPath } from './measure.mjs';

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
    rounds: count > 1000 ? 1 : 3,
  };
}

runParts({
  sizes() {
    for (const count of [1000, 10_000, 50_000]) {
      const cwd = generate(count, 'plain');
      compare(`Compile ${number(count)} transforms, cold`, [bare(cwd), compile(cwd, count)]);
    }
  },

  templated() {
    for (const count of [1000, 10_000]) {
      const cwd = generate(count, 'templated');
      compare(`Compile ${number(count)} templates, each with a YAML file`, [bare(cwd), compile(cwd, count)]);
    }
  },

  branching() {
    const cwd = generate(10_000, 'branching');
    const title = 'Compile 10,000 incremental templates, each with a block and a YAML file, cold';
    compare(title, [bare(cwd), compile(cwd, 10_000)]);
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
    for (const count of [1000, 10_000]) {
      const rivals = [];
      if (isOnPath('dbt')) rivals.push(dbt(count, 'parse'));
      if (isOnPath('dataform')) rivals.push(dataform(count));
      if (rivals.length === 0) return console.log('\nNeither dbt nor dataform is on the PATH.');
      const cases = [compile(generate(count, 'plain'), count), ...rivals];
      compare(`Compile ${number(count)} transforms with other tools, cold`, cases);
    }
  },
});
