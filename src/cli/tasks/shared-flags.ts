import { Option } from 'commander';

export const SELECTION: Option[] = [
  new Option('-s, --select <selector...>', 'such as orders, +orders, orders+, group:x or tag:x'),
  new Option('--exclude <selector...>', 'leave these out'),
  new Option('--state <ref>', 'the git ref or manifest that state:modified compares with'),
];
export const VAR = new Option('--var <name=value...>', 'set template variables; values are YAML');
export const MANIFEST = new Option('--manifest <file>', 'use this manifest and compile nothing');
export const STRICT = new Option('--strict', 'fail on warnings too');
export const DATE = new Option('--date <date>', 'the run_date, as YYYY-MM-DD (default: today)');
export const GATES = new Option('--gates <policy>', "replace the target's gate policy").choices([
  'enforce',
  'warn',
  'off',
]);
export const CONNECTIONS = new Option('--connections <n>', 'how many transforms may execute at once');
export const FAIL_FAST = new Option('--fail-fast', 'stop everything at the first failure');
export const FULL_REFRESH = new Option('--full-refresh', 'build incremental tables anew');
export const NOTIFY = new Option('--notify', "alert the target's notifiers, as for a scheduled run");
export const DRY_RUN = new Option('--dry-run', 'print the order and the rendered SQL, and record nothing');
export const REASON = new Option('--reason <text>', 'why, for the record');
export const YES = new Option('--yes', 'go ahead on a protected target without asking');

/** The formats in which CI marks the lines at fault. */
export const ANNOTATIONS = ['github', 'sarif'];
