import { Option } from 'commander';
import { MANIFEST, VAR } from './shared-flags.ts';
import type { Task } from './spec.ts';

export const START: Task = {
  heading: 'Start a project',
  commands: [
    {
      usage: 'init [dir]',
      description: 'start a project from the template, or adopt a folder of SQL',
      examples: [
        ['init shop', 'make a sample project in shop/'],
        ['init . --dialect postgres', 'adopt the SQL in this folder'],
      ],
      options: [
        new Option(
          '--dialect <name>',
          'the dialect of the SQL (default: the one that it looks like)',
        ).choices(['duckdb', 'postgres', 'trino', 'snowflake', 'bigquery', 'redshift']),
      ],
      load: async () => (await import('../commands/init.ts')).init,
    },
    {
      usage: 'import <tool> [dir]',
      description: 'turn a dbt project into a new one',
      examples: [['import dbt shop --output shop-etlcraft', 'after `dbt compile` in shop/']],
      options: [
        new Option('--output <dir>', 'a new or empty folder').makeOptionMandatory(),
        new Option('--manifest <file>', 'that of dbt compile (default: DIR/target/manifest.json)'),
        new Option(
          '--full-refresh-manifest <file>',
          'that of dbt compile --full-refresh, for incremental models with macros',
        ),
      ],
      load: async () => (await import('../commands/import/index.ts')).importCommand,
    },
    {
      usage: 'sources',
      description: 'print the source tables with their columns, for etlcraft.yml',
      examples: [['sources --target prod', "take the columns from production's tables"]],
      options: [VAR, MANIFEST],
      load: async () => (await import('../commands/setup.ts')).sources,
    },
    {
      usage: 'debug',
      description: "check the target's connections and permissions",
      examples: [
        ['debug --target prod', 'before the first run there'],
        ['debug --target prod --notify', 'see that alerts arrive'],
      ],
      options: [new Option('--notify', 'also send each notifier a test alert'), MANIFEST],
      load: async () => (await import('../commands/setup.ts')).debug,
    },
  ],
};
