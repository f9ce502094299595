// Parts: idle, year. A scheduler of the template project, inside this process.
import { EventEmitter, once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { runParts } from './cases.mjs';
import { benchFile, SCRATCH } from './measure.mjs';
import { importSource } from './source.mjs';

const { main } = await importSource('src/cli/main.ts');
const { systemClock } = await importSource('src/schedule/clock.ts');
const { FakeClock } = await importSource('test/support/clock.ts');

const HOUR = 3_600_000;
/** How long a scheduler of a small project sleeps between looks for edits. */
const ROUND = 5000;

function startScheduler(name, clock) {
  const cwd = join(SCRATCH, name);
  cpSync(benchFile('../project-template'), cwd, {
    recursive: true,
    filter: (path) => !/\.(etlcraft|duckdb)\b/.test(path),
  });
  const scheduler = { started: 0, ended: 0, events: new EventEmitter() };
  const write = (text) => {
    if (/Run \d+ failed/.test(text)) throw new Error(text);
    if (/Run \d+ started/.test(text)) scheduler.started++;
    if (/Run \d+ succeeded/.test(text)) scheduler.ended++;
    scheduler.events.emit('printed');
  };
  const onSignal = (handler) => scheduler.events.on('signal', handler);
  const done = main(['scheduler'], { cwd, env: {}, clock, stdout: { write }, stderr: { write }, onSignal });
  scheduler.stop = () => {
    scheduler.events.emit('signal', 'SIGTERM');
    return done;
  };
  return scheduler;
}

await runParts({
  async idle() {
    const scheduler = startScheduler('idle', systemClock);
    await pause(15_000);
    const before = process.cpuUsage();
    await pause(60_000);
    const { user, system } = process.cpuUsage(before);
    await scheduler.stop();
    const ms = Math.round((user + system) / 1000);
    console.log(`\nA scheduler used ${ms} ms of CPU in a minute, and started ${scheduler.started} runs.`);
  },

  async year() {
    const clock = new FakeClock();
    const scheduler = startScheduler('year', clock);
    console.log('\nA scheduler over a simulated year\n\n| Day | Runs | Heap | Resident |\n|---|---|---|---|');
    for (let day = 1; day <= 365; day++) {
      for (let hour = 0; hour < 24; hour++) {
        await clock.awaited(ROUND);
        while (scheduler.ended < scheduler.started) await once(scheduler.events, 'printed');
        clock.advance(HOUR);
      }
      if (day % 73 !== 0) continue;
      globalThis.gc();
      const { heapUsed, rss } = process.memoryUsage();
      const sizes = [heapUsed, rss].map((bytes) => `${(bytes / 2 ** 20).toFixed(1)} MB`);
      console.log(`| ${[day, scheduler.ended, ...sizes].join(' | ')} |`);
    }
    await scheduler.stop();
  },
});
