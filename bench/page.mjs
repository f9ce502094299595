// Times the web page in headless Chromium, served and as one file, on 2,000 transforms that have run.
// Then times `docs` itself, as the number of groups grows.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launchChromium } from '../test/browser/chromium.mjs';
import { expectOutput, number, runParts } from './cases.mjs';
import { compare, ETLCRAFT, median, SCRATCH } from './measure.mjs';
import { layeredGraph, writeGroups, writeProject } from './projects.mjs';

const TRANSFORMS = 2000;
const VISITS = 5;

const [node, command] = ETLCRAFT;
const first = layeredGraph(TRANSFORMS)[0];
const last = layeredGraph(TRANSFORMS).at(-1);
const since = (started) => Math.round(performance.now() - started);

/** Milliseconds for each step of a visit with an empty cache, each until its result is painted. */
async function visit(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const times = {};
  async function step(name, action, result) {
    const started = performance.now();
    await action();
    await page.waitForFunction((selector) => document.querySelector(selector), result);
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    times[name] = since(started);
  }
  const click = (selector) => () => page.dispatchEvent(selector, 'click');
  const goTo = (view) => () => page.goto(`${url}#/${view}`);
  const toggle = `[aria-label="Expand ${first.group}"]`;
  await step('Open, until the groups show', goTo('graph'), toggle);
  await step('Expand a group', click(toggle), `[aria-label^="${first.group}."]`);
  await step('Show a transform', goTo(`transforms/${last.name}`), '[aria-label="SQL"]');
  await step('Expand all', click('.toolbar button'), '[aria-label^="group50."]');
  await step('Show the timetable', goTo('timetable'), '[aria-label="Tick"]');
  await step('Show a run', goTo('runs/1'), '.gantt');
  await page.close();
  return times;
}

async function report(title, browser, url) {
  const visits = [];
  for (let count = 0; count < VISITS; count++) visits.push(await visit(browser, url));
  console.log(`\n${title}\n\n| | Median of ${VISITS} | Slowest |\n|---|---|---|`);
  for (const name of Object.keys(visits[0])) {
    const times = visits.map((visited) => visited[name]);
    console.log(`| ${name} | ${median(times)} ms | ${Math.max(...times)} ms |`);
  }
}

async function browse() {
  const cwd = writeProject(join(SCRATCH, 'page'), TRANSFORMS, 'scheduled');
  execFileSync(node, [command, 'run'], { cwd, stdio: 'ignore' });
  const browser = await launchChromium();

  let started = performance.now();
  const server = spawn(node, [command, 'ui', '--port', '0'], { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    const [url] = /http\S+/.exec(await once(server.stdout, 'data'));
    await report(`ui, which listens after ${since(started)} ms`, browser, url);

    started = performance.now();
    const file = join(cwd, 'docs.html');
    execFileSync(node, [command, 'docs', '--output', file], { cwd });
    const megabytes = (statSync(file).size / 1e6).toFixed(1);
    await report(
      `docs, which writes ${megabytes} MB in ${since(started)} ms`,
      browser,
      pathToFileURL(file).href,
    );
  } finally {
    server.kill();
    await browser.close();
  }
}

function growth() {
  const projects = [200, 2000].map((groups) => ({
    name: `${number(groups)} groups`,
    cwd: writeGroups(join(SCRATCH, `groups-${groups}`), groups),
    after: expectOutput('Wrote'),
  }));
  for (const words of [['docs', '--no-columns'], ['docs']]) {
    const cases = projects.map((project) => ({ ...project, command: [...ETLCRAFT, ...words] }));
    compare(`${words.join(' ')}, on scheduled groups of two transforms`, cases, 3);
  }
}

await runParts({ browser: browse, growth });
