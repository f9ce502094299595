import { type CommandSpec, MANIFEST, SELECTION, STRICT, VAR } from './options.ts';

const ANNOTATIONS = ['github', 'sarif'];

export const CI_COMMANDS: CommandSpec[] = [
  {
    usage: 'compile',
    description: 'validate the project and write its manifest',
    options: [STRICT, VAR],
    formats: ANNOTATIONS,
    load: () => import('./commands/compile.ts'),
  },
  {
    usage: 'check',
    description: 'prove the columns, the links and the timetable, with no warehouse',
    options: [
      STRICT,
      VAR,
      { flags: '--statement-timeout <duration>', help: 'leave a slower statement unchecked (default: 10s)' },
    ],
    formats: ANNOTATIONS,
    load: () => import('./commands/check.ts'),
  },
  {
    usage: 'diff <ref>',
    description: 'compare the project with a git ref or a manifest',
    options: [VAR, MANIFEST],
    formats: ['markdown'],
    load: () => import('./commands/diff.ts'),
  },
  {
    usage: 'graph',
    description: 'draw the transforms and their links',
    options: [...SELECTION, VAR, MANIFEST],
    formats: ['mermaid', 'dot'],
    load: () => import('./commands/graph.ts'),
  },
  {
    usage: 'sources',
    description: 'print the source tables with their columns, as YAML for etlcraft.yml',
    options: [VAR, MANIFEST],
    load: () => import('./commands/sources.ts'),
  },
];
