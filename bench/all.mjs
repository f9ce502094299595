// Usage: npm run bench [-- main | name [part ...]]
// Without a name, it shows the four main figures, and then all else that needs no server and no browser.
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const MAIN = [
  ['compile', 'sizes', 'templated'],
  ['run', 'first'],
  ['postgres', 'overhead'],
];
const REST = [
  ['compile', 'branching', 'plan', 'help', 'rivals'],
  ['run', 'again', 'environment', 'intervals', 'large'],
  ...['commands', 'seeds', 'compare', 'freshness', 'check', 'import', 'store', 'scheduler'].map((name) => [
    name,
  ]),
];

function bench([name, ...parts]) {
  const script = fileURLToPath(new URL(`${name}.mjs`, import.meta.url));
  const { status } = spawnSync(process.execPath, ['--expose-gc', script, ...parts], { stdio: 'inherit' });
  if (status !== 0) process.exit(1);
}

const asked = process.argv.slice(2);
console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0].model}`);
if (asked.length === 0) [...MAIN, ...REST].forEach(bench);
else if (asked[0] === 'main') MAIN.forEach(bench);
else bench(asked);
