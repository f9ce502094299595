import { Option } from 'commander';
import {
  CONNECTIONS,
  DATE,
  DRY_RUN,
  FAIL_FAST,
  FULL_REFRESH,
  GATES,
  MANIFEST,
  NOTIFY,
  REASON,
  SELECTION,
  VAR,
  YES,
} from './shared-flags.ts';
import type { Task } from './spec.ts';

export const REPAIR: Task = {
  heading: 'Repair',
  commands: [
    {
      usage: 'retry [run]',
      description: 'reopen a run, by default the latest, and do what did not succeed',
      examples: [
        ['retry 41', 'once the cause is mended'],
        ['retry 41 -s orders+', 'repeat these, even if they succeeded'],
      ],
      options: [...SELECTION, VAR, GATES, CONNECTIONS, FAIL_FAST, NOTIFY, FULL_REFRESH, YES, MANIFEST],
      load: async () => (await import('../commands/run.ts')).retry,
    },
    {
      usage: 'backfill',
      description: 'run a selection for each date or step of a range, oldest first',
      examples: [
        ['backfill -s sales+ --from 2027-01-01 --to 2027-01-31', 'a run for each day of January'],
        [
          'backfill -s views --from 2027-01-05 --to 2027-01-05T06:00 --step 1h',
          'a run for each of six hours',
        ],
      ],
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
      load: async () => (await import('../commands/run.ts')).backfill,
    },
    {
      usage: 'cancel <run>',
      description: 'stop a run that another process owns',
      examples: [["cancel 41 --reason 'wrong date'", 'roll back what it is executing']],
      options: [REASON, YES, MANIFEST],
      load: async () => (await import('../commands/interventions.ts')).cancel,
    },
    {
      usage: 'mark <name>',
      description: 'record a run of a transform or group without executing it',
      examples: [["mark orders --status success --reason 'loaded by hand'", 'let what waits for it go on']],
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
      load: async () => (await import('../commands/interventions.ts')).mark,
    },
    {
      usage: 'confirm',
      description: 'let scheduled appends go on after the audit store was restored',
      examples: [["confirm --reason 'tables checked'", 'once you have looked at the tables']],
      options: [REASON, YES, MANIFEST],
      load: async () => (await import('../commands/interventions.ts')).confirm,
    },
  ],
};
