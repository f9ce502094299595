import { type CommandSpec, MANIFEST, VAR } from './options.ts';

export const UI_COMMANDS: CommandSpec[] = [
  {
    usage: 'ui',
    description: 'serve a live web page of the graph, the timetable and the runs',
    options: [
      { flags: '--port <number>', help: 'the port; 0 takes any that is free (default: 4640)' },
      { flags: '--host <address>', help: 'the address to listen on (default: 127.0.0.1)' },
      { flags: '--allow-host <name...>', help: 'further host names to answer to, as behind a proxy' },
      VAR,
      MANIFEST,
    ],
    load: () => import('./commands/ui.ts'),
  },
  {
    usage: 'docs',
    description: 'write the web page as one self-contained HTML file',
    options: [
      { flags: '-o, --output <file>', help: 'where to write it (default: .etlcraft/docs.html)' },
      { flags: '--runs <count>', help: 'how many runs to include; 0 needs no audit store (default: 20)' },
      VAR,
      MANIFEST,
    ],
    load: () => import('./commands/docs.ts'),
  },
];
