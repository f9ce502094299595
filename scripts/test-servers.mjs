// Usage: node scripts/test-servers.mjs [arguments of vitest]
// Runs the project `trino` of vitest.servers.config.ts beside the others. One Vitest cannot do that and also
// keep each project to one file at a time. With arguments, it runs just one Vitest.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'vitest.servers.config.ts'];

/** Gives whether all passed. The output is piped, so that the two do not redraw one terminal. */
async function vitest(...args) {
  const child = spawn(process.execPath, [...VITEST, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  child.stdout.pipe(process.stdout);
  const [status] = await once(child, 'close');
  return status === 0;
}

const chosen = process.argv.slice(2);
const runs = chosen.length > 0 ? [chosen] : [['--project=trino'], ['--project=!trino']];
const passed = await Promise.all(runs.map((args) => vitest(...args)));
if (passed.includes(false)) {
  console.error('Some of the server tests failed. See above.');
  process.exitCode = 1;
}
