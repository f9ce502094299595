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
    process.on('SIGTERM', handler);
  },
});
