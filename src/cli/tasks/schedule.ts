import { Option } from 'commander';
import { CONNECTIONS, MANIFEST, REASON, YES } from './shared-flags.ts';
import type { Task } from './spec.ts';

export const SCHEDULE: Task = {
  heading: 'Run on a schedule',
  commands: [
    {
      usage: 'plan',
      description: 'print the timetable: what each tick runs and holds',
      examples: [
        ['plan --days 7', 'the week ahead'],
        ['plan --from 2027-01-04', 'one day'],
      ],
      options: [
        new Option('--from <date>', 'the first date (default: today)'),
        new Option('--days <n>', 'how many days (default: 1)'),
        MANIFEST,
      ],
      load: async () => (await import('../commands/plan.ts')).plan,
    },
    {
      usage: 'scheduler',
      description: 'run what is due, for ever',
      examples: [['scheduler --target prod', 'under systemd, or in a container']],
      options: [CONNECTIONS, MANIFEST],
      load: async () => (await import('../commands/scheduler.ts')).scheduler,
    },
    {
      usage: 'tick',
      description: 'run what is due, and exit',
      examples: [
        ['tick --target prod', 'from cron, every minute'],
        ['tick --now 2027-01-04T04:00', 'try a tick on the default target'],
      ],
      options: [new Option('--now <time>', 'take this for the time'), CONNECTIONS, MANIFEST],
      load: async () => (await import('../commands/scheduler.ts')).tick,
    },
    {
      usage: 'pause <name...>',
      description: 'leave transforms or groups out of ticks',
      examples: [
        ["pause orders --reason 'bad export'", 'one transform'],
        ['pause group:weekly --target prod --yes', 'a group, on a protected target'],
      ],
      options: [REASON, YES, MANIFEST],
      load: async () => (await import('../commands/interventions.ts')).pause,
    },
    {
      usage: 'resume <name...>',
      description: 'lift a pause',
      examples: [['resume orders', 'put it back into ticks']],
      options: [REASON, YES, MANIFEST],
      load: async () => (await import('../commands/interventions.ts')).resume,
    },
    {
      usage: 'prune',
      description: 'trim the history, keeping what gates and links still need',
      examples: [
        ['prune --keep 90d', 'remove the runs that are older'],
        ['prune --keep 90d --dry-run', 'only count them'],
      ],
      options: [
        new Option('--keep <duration>', 'how much to keep, such as 90d').makeOptionMandatory(),
        new Option('--dry-run', 'only count'),
        YES,
        MANIFEST,
      ],
      load: async () => (await import('../commands/history.ts')).prune,
    },
  ],
};
