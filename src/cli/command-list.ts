import { Option } from 'commander';
import type { Cli } from './cli.ts';

// biome-ignore lint/suspicious/noConfusingVoidType: most commands return nothing
type Outcome = number | void;

export interface CommandSpec {
  usage: string;
  description: string;
  options?: Option[];
  /** Beyond text and json. */
  formats?: string[];
  /** Gives a function of the options and then the arguments, which returns the exit status unless that is 0. */
  load(): Promise<(cli: Cli, options: never, ...args: never[]) => Outcome | Promise<Outcome>>;
}

const SELECTION: Option[] = [
  new Option('-s, --select <selector...>', 'such as orders, +orders, orders+, group:x or tag:x'),
  new Option('--exclude <selector...>', 'leave these out'),
  new Option('--state <ref>', 'the git ref or manifest that state:modified compares with'),
];
const VAR = new Option('--var <name=value...>', 'set template variables; values are YAML');
const MANIFEST = new Option('--manifest <file>', 'use this manifest and compile nothing');
const STRICT = new Option('--strict', 'fail on warnings too');
const DATE = new Option('--date <date>', 'the run_date, as YYYY-MM-DD (default: today)');
const GATES = new Option('--gates <policy>', "replace the target's gate policy").choices([
  'enforce',
  'warn',
  'off',
]);
const CONNECTIONS = new Option('--connections <n>', 'how many transforms may execute at once');
const FAIL_FAST = new Option('--fail-fast', 'stop everything at the first failure');
const FULL_REFRESH = new Option('--full-refresh', 'build incremental tables anew');
const NOTIFY = new Option('--notify', "alert the target's notifiers, as for a scheduled run");
const DRY_RUN = new Option('--dry-run', 'print the order and the rendered SQL, and record nothing');
const REASON = new Option('--reason <text>', 'why, for the record');
const YES = new Option('--yes', 'go ahead on a protected target without asking');

const ANNOTATIONS = ['github', 'sarif'];

const PROJECT: CommandSpec[] = [
  {
    usage: 'init [dir]',
    description: 'start a project from the template, or adopt a folder of SQL',
    options: [
      new Option('--dialect <name>', 'the dialect of the SQL (default: the one that it looks like)').choices([
        'duckdb',
        'postgres',
        'trino',
        'snowflake',
        'bigquery',
        'redshift',
      ]),
    ],
    load: async () => (await import('./commands/init.ts')).init,
  },
  {
    usage: 'import <tool> [dir]',
    description: 'turn a dbt project into a new one: import dbt DIR --output OUT',
    options: [
      new Option('--output <dir>', 'a new or empty folder').makeOptionMandatory(),
      new Option('--manifest <file>', 'that of dbt compile (default: DIR/target/manifest.json)'),
      new Option(
        '--full-refresh-manifest <file>',
        'that of dbt compile --full-refresh, for incremental models with macros',
      ),
    ],
    load: async () => (await import('./commands/import/index.ts')).importCommand,
  },
  {
    usage: 'ls',
    description: 'list transforms in dependency order',
    options: [...SELECTION, VAR, MANIFEST],
    load: async () => (await import('./commands/compile.ts')).ls,
  },
  {
    usage: 'compile',
    description: 'validate the project and write its manifest',
    options: [STRICT, VAR],
    formats: ANNOTATIONS,
    load: async () => (await import('./commands/compile.ts')).compile,
  },
  {
    usage: 'check',
    description: 'prove the columns, the links and the timetable, with no warehouse',
    options: [
      STRICT,
      VAR,
      new Option('--statement-timeout <duration>', 'leave a slower statement unchecked (default: 10s)'),
    ],
    formats: ANNOTATIONS,
    load: async () => (await import('./commands/check.ts')).check,
  },
  {
    usage: 'diff <ref>',
    description: 'compare the project with a git ref or a manifest',
    options: [VAR, MANIFEST],
    formats: ['markdown'],
    load: async () => (await import('./commands/diff.ts')).diff,
  },
  {
    usage: 'graph',
    description: 'draw the transforms and their links',
    options: [...SELECTION, VAR, MANIFEST],
    formats: ['mermaid', 'dot'],
    load: async () => (await import('./commands/compile.ts')).graph,
  },
  {
    usage: 'lineage <table.column>',
    description: "show where a column's values come from, and what is made from them",
    options: [VAR, MANIFEST],
    formats: ['mermaid'],
    load: async () => (await import('./commands/lineage.ts')).lineage,
  },
  {
    usage: 'sources',
    description: 'print the source tables with their columns, as YAML for etlcraft.yml',
    options: [VAR, MANIFEST],
    load: async () => (await import('./commands/setup.ts')).sources,
  },
];

const RUNNING: CommandSpec[] = [
  {
    usage: 'run',
    description: 'execute transforms in dependency order',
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
    load: async () => (await import('./commands/run.ts')).run,
  },
  {
    usage: 'freshness',
    description: "print the age of each source's newest row; fail if one is past error_after",
    options: [CONNECTIONS, MANIFEST],
    load: async () => (await import('./commands/freshness.ts')).freshness,
  },
  {
    usage: 'test',
    description: 'run the data tests against the tables as they are',
    options: [...SELECTION, VAR, DATE, MANIFEST],
    load: async () => (await import('./commands/run.ts')).test,
  },
  {
    usage: 'show [name]',
    description: "print the rows of a transform's query, of a table or of any query, and write nothing",
    options: [
      new Option('--sql <query>', 'show this query instead of a name'),
      new Option('--limit <n>', 'how many rows (default: 20)'),
      new Option('--increment', 'show the rows of the next increment, not of a first build'),
      VAR,
      DATE,
      MANIFEST,
    ],
    formats: ['csv'],
    load: async () => (await import('./commands/inspect.ts')).show,
  },
  {
    usage: 'compare',
    description: "compare an environment's tables with the target's",
    options: [...SELECTION, new Option('--samples', 'show rows that differ in markdown too'), VAR, MANIFEST],
    formats: ['markdown'],
    load: async () => (await import('./commands/inspect.ts')).compare,
  },
  {
    usage: 'retry [run]',
    description: 'reopen a run, by default the latest, and execute what did not succeed',
    options: [...SELECTION, VAR, GATES, CONNECTIONS, FAIL_FAST, NOTIFY, FULL_REFRESH, YES, MANIFEST],
    load: async () => (await import('./commands/run.ts')).retry,
  },
  {
    usage: 'backfill',
    description: 'make one run for each date or step of a range, oldest first',
    options: [
      new Option('--from <date>', 'the first date, or with --step a time').makeOptionMandatory(),
      new Option('--to <date>', 'the last date, or with --step the time to stop at').makeOptionMandatory(),
      new Option('--step <duration>', 'the length of each interval, such as 1h (default: a day)'),
      ...SELECTION,
      new Option('--allow-append', 'accept transforms that append'),
      VAR,
      CONNECTIONS,
      FAIL_FAST,
      NOTIFY,
      DRY_RUN,
      YES,
      MANIFEST,
    ],
    load: async () => (await import('./commands/run.ts')).backfill,
  },
];

const SCHEDULING: CommandSpec[] = [
  {
    usage: 'plan',
    description: 'print the timetable: what each tick runs and holds',
    options: [
      new Option('--from <date>', 'the first date (default: today)'),
      new Option('--days <n>', 'how many days (default: 1)'),
      MANIFEST,
    ],
    load: async () => (await import('./commands/plan.ts')).plan,
  },
  {
    usage: 'tick',
    description: 'run what is due, and exit',
    options: [new Option('--now <time>', 'take this for the time'), CONNECTIONS, MANIFEST],
    load: async () => (await import('./commands/scheduler.ts')).tick,
  },
  {
    usage: 'scheduler',
    description: 'run what is due, for ever',
    options: [CONNECTIONS, MANIFEST],
    load: async () => (await import('./commands/scheduler.ts')).scheduler,
  },
  {
    usage: 'pause <name...>',
    description: 'leave transforms or groups out of ticks',
    options: [REASON, YES, MANIFEST],
    load: async () => (await import('./commands/interventions.ts')).pause,
  },
  {
    usage: 'resume <name...>',
    description: 'lift a pause',
    options: [REASON, YES, MANIFEST],
    load: async () => (await import('./commands/interventions.ts')).resume,
  },
  {
    usage: 'cancel <run>',
    description: 'stop a run that another process owns',
    options: [REASON, YES, MANIFEST],
    load: async () => (await import('./commands/interventions.ts')).cancel,
  },
  {
    usage: 'confirm',
    description: 'let scheduled appends go on after the audit store was restored from a copy',
    options: [REASON, YES, MANIFEST],
    load: async () => (await import('./commands/interventions.ts')).confirm,
  },
  {
    usage: 'mark <name>',
    description: 'record a finished run of a transform or group without executing it',
    options: [
      new Option('--status <status>', 'how it ended')
        .choices(['success', 'failed', 'skipped'])
        .makeOptionMandatory(),
      new Option(REASON.flags, REASON.description).makeOptionMandatory(),
      new Option('--rows <n>', 'how many rows it changed, for has_data'),
      DATE,
      YES,
      MANIFEST,
    ],
    load: async () => (await import('./commands/interventions.ts')).mark,
  },
];

const RECORDS: CommandSpec[] = [
  {
    usage: 'history [name]',
    description: 'list runs, of the project or of one transform or group',
    options: [
      new Option('--run <run>', 'show one run; with a transform, also the SQL that it ran'),
      new Option('--limit <n>', 'how many runs (default: 20)'),
      MANIFEST,
    ],
    load: async () => (await import('./commands/history.ts')).history,
  },
  {
    usage: 'why <name>',
    description: 'say why a transform or group did or did not run, and when it runs next',
    options: [MANIFEST],
    load: async () => (await import('./commands/status.ts')).why,
  },
  {
    usage: 'status',
    description: "show each group's last run and next tick; fail if anything needs a person",
    options: [MANIFEST],
    load: async () => (await import('./commands/status.ts')).status,
  },
  {
    usage: 'ui',
    description: 'serve a live web page of the graph, the timetable and the runs',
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
    load: async () => (await import('./commands/ui.ts')).ui,
  },
  {
    usage: 'docs',
    description: 'write the web page as one self-contained HTML file',
    options: [
      new Option(
        '-o, --output <file>',
        'where to write it; `site/` gives site/index.html (default: .etlcraft/docs.html)',
      ),
      new Option('--runs <count>', 'how many runs to include; 0 needs no audit store (default: 20)'),
      new Option('--no-columns', 'do not analyse the SQL for columns, lineage and errors, which is quicker'),
      VAR,
      MANIFEST,
    ],
    load: async () => (await import('./commands/ui.ts')).docs,
  },
  {
    usage: 'prune',
    description: 'trim the history, keeping what gates and links still need',
    options: [
      new Option('--keep <duration>', 'how much to keep, such as 90d').makeOptionMandatory(),
      new Option('--dry-run', 'only count'),
      YES,
      MANIFEST,
    ],
    load: async () => (await import('./commands/history.ts')).prune,
  },
  {
    usage: 'clean [table...]',
    description: 'list, or drop, the tables that the project no longer writes, and environments',
    options: [
      new Option('--yes', 'drop those tables; with -e, that environment; with --unused, those environments'),
      new Option(
        '--unused <duration>',
        'the environments that have not been used for this long, such as 14d',
      ),
      VAR,
      MANIFEST,
    ],
    load: async () => (await import('./commands/clean.ts')).clean,
  },
  {
    usage: 'debug',
    description: "check the target's connections and permissions",
    options: [new Option('--notify', 'also send each notifier a test alert'), MANIFEST],
    load: async () => (await import('./commands/setup.ts')).debug,
  },
];

/** By the heading that `--help` shows them under. */
export const COMMANDS: Record<string, CommandSpec[]> = {
  'The project:': PROJECT,
  'Running:': RUNNING,
  'Schedules, and stepping in:': SCHEDULING,
  'What happened:': RECORDS,
};
