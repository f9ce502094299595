// What the analysis of columns costs: how promptly `ui` answers while it works, and what it adds to `docs`.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ETLCRAFT, median, SCRATCH } from './measure.mjs';
import { layeredGraph, writeProject } from './projects.mjs';

const SIZES = [200, 2000];
const ROUNDS = 3;
const IDLE_SAMPLES = 30;
const PAUSE_MS = 250;
const TOKEN = 'a-token-for-the-benchmark';

const [node, command] = ETLCRAFT;
const projects = SIZES.map((size) => writeProject(join(SCRATCH, `columns-${size}`), size, 'plain'));

async function timed(work) {
  const started = performance.now();
  await work();
  return Math.round(performance.now() - started);
}

async function ask(url, settings) {
  const response = await fetch(url, settings);
  if (!response.ok) throw new Error(`${url}: ${await response.text()}`);
  return response.json();
}

/** Times a poll and the preview of a run, over and over, for as long as `goesOn` says. */
async function sample(title, url, goesOn) {
  const { group, name } = layeredGraph(SIZES.at(-1)).at(-1);
  const action = { kind: 'run', subject: { kind: 'transform', name: `${group}.${name}` } };
  const post = { method: 'POST', headers: { 'x-etlcraft-token': TOKEN }, body: JSON.stringify({ action }) };
  const [polls, previews] = [[], []];
  while (await goesOn(polls.length)) {
    polls.push(await timed(() => ask(`${url}data/versions`)));
    previews.push(await timed(() => ask(`${url}actions/preview`, post)));
    await setTimeout(PAUSE_MS);
  }
  const cell = (times) => `${median(times)} ms, at most ${Math.max(...times)} ms`;
  console.log(`| ${title} (${polls.length} times) | ${cell(polls)} | ${cell(previews)} |`);
}

async function serving(cwd) {
  const server = spawn(node, [command, 'ui', '--port', '0', '--actions'], {
    cwd,
    env: { ...process.env, ETLCRAFT_UI_TOKEN: TOKEN },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  try {
    const [url] = /http\S+/.exec(await once(server.stdout, 'data'));
    const isWorking = async () => (await ask(`${url}data/analysis`)).state === 'working';
    console.log('\n| | A poll | The preview of a run |\n|---|---|---|');
    await sample('Before the analysis', url, (count) => count < IDLE_SAMPLES);
    const took = await timed(() => sample('During it', url, isWorking));
    const { coverage } = await ask(`${url}data/analysis`);
    const loading = await timed(() => ask(`${url}data/columns`));
    console.log(`\n${coverage[0]} That took ${took} ms, and the columns load in ${loading} ms.`);
  } finally {
    server.kill();
  }
}

async function writing(cwd, ...flags) {
  const file = join(cwd, 'docs.html');
  const write = () => execFileSync(node, [command, 'docs', '--output', file, ...flags], { cwd });
  const times = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await timed(write));
  return `${median(times)} ms, ${(statSync(file).size / 1e6).toFixed(2)} MB`;
}

await serving(projects.at(-1));
console.log('\n| Transforms | `docs --no-columns` | `docs` |\n|---|---|---|');
for (const [index, cwd] of projects.entries())
  console.log(`| ${SIZES[index]} | ${await writing(cwd, '--no-columns')} | ${await writing(cwd)} |`);
