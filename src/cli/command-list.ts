import type { Cli } from './cli.ts';

interface OptionSpec {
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

const SELECTION: OptionSpec[] = [
  { flags: '-s, --select <selector...>', help: 'such as orders, +orders, orders+, group:x or tag:x' },
  { flags: '--exclude <selector...>', help: 'leave these out' },
  { flags: '--state <ref>', help: 'the git ref or manifest that state:modified compares with' },
];
const VAR = { flags: '--var <name=value...>', help: 'set template variables; values are YAML' };
const MANIFEST = { flags: '--manifest <file>', help: 'use this manifest and compile nothing' };
const STRICT = { flags: '--strict', help: 'fail on warnings too' };

export const COMMANDS: CommandSpec[] = [
  {
    usage: 'init [dir]',
    description: 'start a project from the template, or adopt a folder of SQL',
    load: () => import('./commands/init.ts'),
  },
  {
    usage: 'compile',
    description: 'validate the project and write its manifest',
    options: [STRICT, VAR],
    load: () => import('./commands/compile.ts'),
  },
  {
    usage: 'ls',
    description: 'list transforms in dependency order',
    options: [...SELECTION, VAR, MANIFEST],
    load: () => import('./commands/ls.ts'),
  },
];
