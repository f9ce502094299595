import { Option } from 'commander';
import { CONNECTIONS, MANIFEST, VAR } from './shared-flags.ts';
import type { Task } from './spec.ts';

export const OBSERVE: Task = {
  heading: 'See what happened',
  commands: [
    {
      usage: 'status',
      description: "show each group's last run and next tick; fail on any problem",
      examples: [['status --target prod', 'does anything need a person?']],
      options: [MANIFEST],
      load: async () => (await import('../commands/status.ts')).status,
    },
    {
      usage: 'why <name>',
      description: 'say why something did or did not run, and when it runs next',
      examples: [
        ['why orders', 'follow a failure or a skip to its first cause'],
        ['why group:weekly', 'the same for a group'],
      ],
      options: [MANIFEST],
      load: async () => (await import('../commands/status.ts')).why,
    },
    {
      usage: 'history [name]',
      description: 'list runs, of the project or of one transform or group',
      examples: [
        ['history orders', "one transform's latest runs"],
        ['history --run 41', 'all of one run'],
        ['history orders --run 41', 'the SQL that it ran'],
      ],
      options: [
        new Option('--run <run>', 'show one run; with a transform, also the SQL that it ran'),
        new Option('--limit <n>', 'how many runs (default: 20)'),
        MANIFEST,
      ],
      load: async () => (await import('../commands/history.ts')).history,
    },
    {
      usage: 'freshness',
      description: "print the age of each source's newest row; fail past error_after",
      examples: [['freshness --target prod', 'has the loading stopped?']],
      options: [CONNECTIONS, MANIFEST],
      load: async () => (await import('../commands/freshness.ts')).freshness,
    },
    {
      usage: 'ui',
      description: 'serve a live web page of the graph, the timetable and the runs',
      examples: [
        ['ui --target prod', 'watch production, at http://127.0.0.1:4640/'],
        ['ui --actions', 'also run and repair from the page'],
      ],
      options: [
        new Option('--port <number>', 'the port; 0 takes any that is free (default: 4640)'),
        new Option('--host <address>', 'the address to listen on (default: 127.0.0.1)'),
        new Option('--allow-host <name...>', 'further host names to answer to, as behind a proxy'),
        new Option(
          '--actions',
          'let those who have the token run, retry, cancel, pause and backfill from the page',
        ),
        VAR,
        MANIFEST,
      ],
      load: async () => (await import('../commands/ui.ts')).ui,
    },
    {
      usage: 'docs',
      description: 'write the web page as one self-contained HTML file',
      examples: [
        ['docs --output site/index.html', 'for a static host'],
        ['docs --runs 0', 'without history, so that it needs no audit store'],
      ],
      options: [
        new Option(
          '-o, --output <file>',
          'where to write it; `site/` gives site/index.html (default: .etlcraft/docs.html)',
        ),
        new Option('--runs <count>', 'how many runs to include; 0 needs no audit store (default: 20)'),
        new Option(
          '--no-columns',
          'do not analyse the SQL for columns, lineage and errors, which is quicker',
        ),
        VAR,
        MANIFEST,
      ],
      load: async () => (await import('../commands/ui.ts')).docs,
    },
  ],
};
