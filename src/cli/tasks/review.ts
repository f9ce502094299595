import { Option } from 'commander';
import { ANNOTATIONS, MANIFEST, SELECTION, STRICT, VAR } from './shared-flags.ts';
import type { Task } from './spec.ts';

export const REVIEW: Task = {
  heading: 'Review a pull request',
  commands: [
    {
      usage: 'check',
      description: 'check columns, unit tests, links and timetable, with no warehouse',
      examples: [
        ['check --strict', 'fail on warnings as well as errors'],
        ['check --format github', 'mark the lines at fault in GitHub Actions'],
      ],
      options: [
        STRICT,
        VAR,
        new Option('--statement-timeout <duration>', 'leave a slower statement unchecked (default: 10s)'),
      ],
      formats: ANNOTATIONS,
      load: async () => (await import('../commands/check.ts')).check,
    },
    {
      usage: 'diff <ref>',
      description: 'compare the project with a git ref or a manifest',
      examples: [
        ['diff origin/main', 'what this branch changes, and what follows from it'],
        ['diff origin/main --format markdown', "for a pull request's comment"],
      ],
      options: [VAR, MANIFEST],
      formats: ['markdown'],
      load: async () => (await import('../commands/diff.ts')).diff,
    },
    {
      usage: 'graph',
      description: 'draw the transforms and their links',
      examples: [
        ['graph -s +orders+', 'all that is before and after orders'],
        ['graph --format mermaid', 'the whole project, to paste into Markdown'],
      ],
      options: [...SELECTION, VAR, MANIFEST],
      formats: ['mermaid', 'dot'],
      load: async () => (await import('../commands/compile.ts')).graph,
    },
    {
      usage: 'lineage <table.column>',
      description: 'show where a column comes from, and what is made from it',
      examples: [['lineage mart.orders.amount', 'before you change or remove it']],
      options: [VAR, MANIFEST],
      formats: ['mermaid'],
      load: async () => (await import('../commands/lineage.ts')).lineage,
    },
  ],
};
