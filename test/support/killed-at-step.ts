// The command line as a process that is killed outright when KILL_AT, a step and a transform's id, is reached.
// NOW, in epoch milliseconds, stops its clock at that time.
import { main } from '../../src/cli/main.ts';
import { systemClock } from '../../src/schedule/clock.ts';

const done = main(process.argv.slice(2), {
  cwd: process.cwd(),
  env: process.env,
  clock: process.env.NOW ? { ...systemClock, now: () => Number(process.env.NOW) } : systemClock,
  stdout: process.stdout,
  stderr: process.stderr,
  onSignal: () => {},
  onStep(step, id) {
    if (`${step} ${id}` === process.env.KILL_AT) process.kill(process.pid, 'SIGKILL');
  },
});

process.exitCode = 1;
void done.then((status) => {
  process.exitCode = status;
});
