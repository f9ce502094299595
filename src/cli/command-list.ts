import { CI_COMMANDS } from './ci-commands.ts';
import { type CommandSpec, MANIFEST, SELECTION, VAR } from './options.ts';

export const COMMANDS: CommandSpec[] = [
  {
    usage: 'init [dir]',
    description: 'start a project from the template, or adopt a folder of SQL',
    load: () => import('./commands/init.ts'),
  },
  ...CI_COMMANDS,
  {
    usage: 'ls',
    description: 'list transforms in dependency order',
    options: [...SELECTION, VAR, MANIFEST],
    load: () => import('./commands/ls.ts'),
  },
];
