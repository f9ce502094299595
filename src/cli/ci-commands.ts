import { type CommandSpec, STRICT, VAR } from './options.ts';

export const CI_COMMANDS: CommandSpec[] = [
  {
    usage: 'compile',
    description: 'validate the project and write its manifest',
    options: [STRICT, VAR],
    load: () => import('./commands/compile.ts'),
  },
];
