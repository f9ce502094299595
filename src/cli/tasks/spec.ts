import type { Option } from 'commander';
import type { Cli } from '../cli.ts';

// biome-ignore lint/suspicious/noConfusingVoidType: most commands return nothing
type Outcome = number | void;

/** Something that people come to do, and the commands for it. */
export interface Task {
  heading: string;
  commands: CommandSpec[];
}

export interface CommandSpec {
  usage: string;
  /** Must fit on one line of `etlcraft --help`. */
  description: string;
  /** The first also stands in `etlcraft --help`. */
  examples: [Example, ...Example[]];
  options?: Option[];
  /** Beyond text and json. */
  formats?: string[];
  /** Gives a function of the options and then the arguments, which returns the exit status unless that is 0. */
  load(): Promise<(cli: Cli, options: never, ...args: never[]) => Outcome | Promise<Outcome>>;
}

/** The line is what follows `etlcraft`. */
type Example = [line: string, purpose: string];

export function formatsOf(spec: CommandSpec): string[] {
  return ['text', 'json', ...(spec.formats ?? [])];
}
