import { systemClock } from '../schedule/clock.ts';
import { main } from './main.ts';

for (const stream of [process.stdout, process.stderr]) {
  // A reader that has gone, as with `| head`, must not end a run half way.
  stream.on('error', () => {});
}

process.exitCode = await main(process.argv.slice(2), {
  cwd: process.cwd(),
  env: process.env,
  clock: systemClock,
  stdout: process.stdout,
  stderr: process.stderr,
  chdir: (folder) => process.chdir(folder),
  onSignal(handler) {
    process.on('SIGINT', handler);
    // Ctrl-C again ends the process outright. Not at once, since npm passes the first one on a second time.
    process.once('SIGINT', () => setTimeout(() => process.off('SIGINT', handler), 1000).unref());
    process.on('SIGTERM', handler);
  },
});
