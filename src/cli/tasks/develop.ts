import { Option } from 'commander';
import {
  ANNOTATIONS,
  CONNECTIONS,
  DATE,
  DRY_RUN,
  FAIL_FAST,
  FULL_REFRESH,
  GATES,
  MANIFEST,
  NOTIFY,
  SELECTION,
  STRICT,
  VAR,
  YES,
} from './shared-flags.ts';
import type { Task } from './spec.ts';

export const DEVELOP: Task = {
  heading: 'Build and try a change',
  commands: [
    {
      usage: 'compile',
      description: 'validate the project and write its manifest',
      examples: [
        ['compile --strict', 'fail on warnings as well as errors'],
        ['compile --target prod', "write production's manifest"],
      ],
      options: [STRICT, VAR],
      formats: ANNOTATIONS,
      load: async () => (await import('../commands/compile.ts')).compile,
    },
    {
      usage: 'ls',
      description: 'list transforms in dependency order',
      examples: [
        ['ls -s orders+', 'orders and all that follows it'],
        ['ls -s tag:finance --format json', 'with the tables that each reads and writes'],
      ],
      options: [...SELECTION, VAR, MANIFEST],
      load: async () => (await import('../commands/compile.ts')).ls,
    },
    {
      usage: 'show [name]',
      description: 'print the rows of a transform, table or query; write nothing',
      examples: [
        ['show orders --limit 5', 'the query as it stands in the file'],
        ['show mart.orders -e alice', 'a table, as an environment sees it'],
        ["show --sql 'select count(*) from orders' --format csv", 'any query'],
      ],
      options: [
        new Option('--sql <query>', 'show this query instead of a name'),
        new Option('--limit <n>', 'how many rows (default: 20)'),
        new Option('--increment', 'show the rows of the next increment, not of a first build'),
        VAR,
        DATE,
        MANIFEST,
      ],
      formats: ['csv'],
      load: async () => (await import('../commands/inspect.ts')).show,
    },
    {
      usage: 'run',
      description: 'execute transforms in dependency order',
      examples: [
        ['run -s orders+ -e alice', 'orders and all that follows it, in your own environment'],
        ['run', 'everything'],
        ['run -s state:modified+ --state main --dry-run', 'see what a branch would build'],
        ['run -s daily_sales --full-refresh', 'build an incremental table anew'],
      ],
      options: [
        ...SELECTION,
        VAR,
        DATE,
        new Option('--at <time>', 'run the plan of the tick at this time, as a scheduled run'),
        GATES,
        CONNECTIONS,
        FAIL_FAST,
        NOTIFY,
        FULL_REFRESH,
        DRY_RUN,
        YES,
        MANIFEST,
      ],
      load: async () => (await import('../commands/run.ts')).run,
    },
    {
      usage: 'test',
      description: 'run the data tests against the tables as they are',
      examples: [['test -s orders', "one transform's tests"]],
      options: [...SELECTION, VAR, DATE, MANIFEST],
      load: async () => (await import('../commands/run.ts')).test,
    },
    {
      usage: 'compare',
      description: "compare an environment's tables with the target's",
      examples: [
        ['compare -e alice', 'every table that the environment has'],
        ['compare -e pr_41 --format markdown', "for a pull request's comment"],
      ],
      options: [
        ...SELECTION,
        new Option('--samples', 'show rows that differ in markdown too'),
        VAR,
        MANIFEST,
      ],
      formats: ['markdown'],
      load: async () => (await import('../commands/inspect.ts')).compare,
    },
    {
      usage: 'clean [table...]',
      description: 'list or drop leftover tables, and environments',
      examples: [
        ['clean -e alice --yes', 'drop an environment'],
        ['clean', 'only list'],
        ['clean --unused 14d --yes', 'drop the environments that nobody uses'],
      ],
      options: [
        new Option(
          '--yes',
          'drop those tables; with -e, that environment; with --unused, those environments',
        ),
        new Option(
          '--unused <duration>',
          'the environments that have not been used for this long, such as 14d',
        ),
        VAR,
        MANIFEST,
      ],
      load: async () => (await import('../commands/clean.ts')).clean,
    },
  ],
};
