import type { Cli } from './cli.ts';

export interface OptionSpec {
  flags: string;
  help: string;
  choices?: string[];
  required?: boolean;
}

export interface CommandSpec {
  usage: string;
  description: string;
  options?: OptionSpec[];
  /** Beyond text and json. */
  formats?: string[];
  /** Gives a function of the options and then the arguments, which returns the exit status. */
  load(): Promise<{ default(cli: Cli, options: never, ...args: never[]): number | Promise<number> }>;
}

export const SELECTION: OptionSpec[] = [
  { flags: '-s, --select <selector...>', help: 'such as orders, +orders, orders+, group:x or tag:x' },
  { flags: '--exclude <selector...>', help: 'leave these out' },
  { flags: '--state <ref>', help: 'the git ref or manifest that state:modified compares with' },
];
export const VAR = { flags: '--var <name=value...>', help: 'set template variables; values are YAML' };
export const MANIFEST = { flags: '--manifest <file>', help: 'use this manifest and compile nothing' };
export const STRICT = { flags: '--strict', help: 'fail on warnings too' };
