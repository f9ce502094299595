import { type Failure, Unavailable } from '../diagnostics/failure.ts';
import type { Clock } from '../schedule/clock.ts';
import type { Env } from '../template/index.ts';

export interface Stream {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

/** All that a command knows of the process around it. */
export interface Io {
  cwd: string;
  env: Env;
  clock: Clock;
  stdout: Stream;
  stderr: Stream;
  /** Takes over SIGINT and SIGTERM for the rest of the command. */
  onSignal(handler: (signal: 'SIGINT' | 'SIGTERM') => void): void;
  /** Makes relative paths inside SQL resolve from a folder. */
  chdir?(folder: string): void;
  /** Has effect only before Node first uses the pool. */
  sizeThreadPool?(threads: number): void;
  /** Told of each step around a transform's two commits, so that a test can stop there. */
  onStep?(step: string, transform: string): void | Promise<void>;
}

export const EXIT = { done: 0, failed: 1, usage: 2, unavailable: 3, interrupted: 130 } as const;

export function exitStatusFor(failure: Failure): number {
  return failure instanceof Unavailable ? EXIT.unavailable : EXIT.usage;
}
