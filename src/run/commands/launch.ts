// Takes one command from its start to the end of its last process.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import type { Clock } from '../../schedule/clock.ts';
import type { Env } from '../../template/index.ts';
import { Processes, until } from './processes.ts';

/** How long a helper such as `tee` may outlast the command that started it. */
const LINGER_MS = 1000;

/**
 * A shell that outlives us. Its input ends only if we die, even by SIGKILL, and then it ends the command.
 * It also makes the command's pipe: Node's own are sockets, on which `> /dev/stderr` fails.
 */
const WATCHDOG = `
mkfifo "$1/output" && echo ready || exit
if read group; then
  read nothing
  kill -TERM "-$group" && sleep 1 && kill -KILL "-$group"
fi
rm -rf "$1"`;

interface Launch {
  command: string | string[];
  cwd: string;
  env: Env;
  /** An empty private folder, which is removed if we die. */
  folder: string;
  clock: Clock;
  signal: AbortSignal;
  /** Gets standard output and standard error together, in the order written. */
  onOutput(text: string): void;
}

export type Exit =
  | { is: 'stopped' }
  /** `leftProcesses` says that some were still running after it, and were ended. */
  | { is: 'exited'; status: number | null; signal: string | null; leftProcesses: boolean };

/** Throws if the command cannot be started. */
export async function launch(settings: Launch): Promise<Exit> {
  if (process.platform === 'win32') throw new Error('commands need Linux or macOS, so use WSL');
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'etlcraft-watchdog', settings.folder], {
    detached: true,
    env: { PATH: `/usr/bin:/bin:${settings.env.PATH ?? ''}` },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  let output: Socket | undefined;
  try {
    await once(watchdog, 'spawn');
    watchdog.stdin.on('error', () => {});
    await once(watchdog.stdout, 'readable');
    if (!watchdog.stdout.read()) throw new Error(`mkfifo failed in ${settings.folder}`);
    if (settings.signal.aborted) return { is: 'stopped' };
    const pipe = join(settings.folder, 'output');
    output = new Socket({ fd: openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
    output.setEncoding('utf8').on('data', settings.onOutput);
    output.on('error', () => {});
    const child = start(settings, pipe);
    if (child.pid !== undefined) watchdog.stdin.write(`${child.pid}\n`);
    return await supervise(child, output, settings);
  } finally {
    output?.destroy();
    watchdog.kill('SIGKILL');
  }
}

function start({ command, cwd, env }: Launch, pipe: string): ChildProcess {
  const [program = '', ...words] = Array.isArray(command) ? command : ['/bin/sh', '-c', command];
  const descriptor = openSync(pipe, constants.O_WRONLY);
  try {
    // In a session of its own, so that its processes can be told from ours, and Ctrl-C reaches them through us.
    return spawn(program, words, { cwd, env, detached: true, stdio: ['ignore', descriptor, descriptor] });
  } finally {
    closeSync(descriptor);
  }
}

async function supervise(child: ChildProcess, output: Socket, { clock, signal }: Launch): Promise<Exit> {
  const closed = new Promise((resolve) => output.once('close', resolve));
  const exited = await once(child, 'exit', { signal }).catch((cause: unknown) => {
    if (!signal.aborted || child.pid === undefined) throw cause;
    return undefined;
  });
  const processes = new Processes(child.pid as number, clock);
  const isOver = exited !== undefined && (await processes.endWithin(LINGER_MS));
  if (!isOver) await processes.terminate();
  // A daemon that has left the session may hold the pipe open for ever.
  await Promise.race([closed, until(() => output.destroyed, LINGER_MS, clock)]);
  child.unref();
  if (!exited) return { is: 'stopped' };
  return { is: 'exited', status: exited[0], signal: exited[1], leftProcesses: !isOver };
}
