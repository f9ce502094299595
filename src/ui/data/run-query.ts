import { listed } from '../../diagnostics/words.ts';
import type { RunKind } from '../../gates/ending.ts';
import type { Status } from '../../gates/outcome.ts';
import { isDate } from '../../schedule/time.ts';

export const RUN_STATUSES = [
  'failed',
  'running',
  'cancelled',
  'skipped',
  'success',
] as const satisfies Status[];
export const RUN_KINDS = ['scheduled', 'manual', 'backfill', 'mark'] as const satisfies RunKind[];
export const RUN_ID = /^\d{1,15}$/;

const FILTER_NAMES = ['group', 'status', 'kind', 'from', 'to'] as const;

/** Which runs to list, as the page's URL and the key of its resource both give it. */
export interface RunQuery {
  group: string | undefined;
  status: Status | undefined;
  kind: RunKind | undefined;
  /** The first and the last date on which they started, in the project's time zone. */
  from: string | undefined;
  to: string | undefined;
  /** The id of the run that they directly precede, or follow. */
  before: string | undefined;
  after: string | undefined;
}

/** `faults` says what is wrong with each value that cannot be used. */
export function parseRunQuery(parameters: URLSearchParams): { query: RunQuery; faults: string[] } {
  const faults: string[] = [];
  function read(name: string, isValid: (text: string) => boolean, expected: string) {
    const text = parameters.get(name) || undefined;
    if (text === undefined || isValid(text)) return text;
    faults.push(`\`${name}\` takes ${expected}, not "${text}".`);
    return undefined;
  }
  function oneOf<T extends string>(name: string, choices: readonly T[]) {
    const find = (text: string | undefined) => choices.find((choice) => choice === text);
    return find(read(name, (text) => find(text) !== undefined, `one of ${listed(choices)}`));
  }
  const date = (name: string) => read(name, isDate, 'a date such as 2026-01-05');
  const id = (name: string) => read(name, (text) => RUN_ID.test(text), 'the number of a run');
  const query = {
    // PostgreSQL refuses a text with a NUL in it, and no folder has one.
    group: read('group', (text) => !text.includes('\0'), 'the name of a group'),
    status: oneOf('status', RUN_STATUSES),
    kind: oneOf('kind', RUN_KINDS),
    from: date('from'),
    to: date('to'),
    before: id('before'),
    after: id('after'),
  };
  const { from, to, before, after } = query;
  if (from && to && from > to) faults.push(`The first date, ${from}, is after the last, ${to}.`);
  if (before && after) faults.push('Give `before` or `after`, not both.');
  for (const name of new Set(parameters.keys())) {
    if (!Object.hasOwn(query, name))
      faults.push(`There is no filter "${name}". The filters are ${listed(FILTER_NAMES)}.`);
  }
  return { query, faults };
}

export function isFiltered(query: RunQuery): boolean {
  return FILTER_NAMES.some((name) => query[name] !== undefined);
}
