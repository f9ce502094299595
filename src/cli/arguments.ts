import { UsageError } from '../diagnostics/failure.ts';
import { formatCount } from '../diagnostics/words.ts';
import { isDate, localDate, parseInstant } from '../schedule/time.ts';
import type { Cli } from './cli.ts';

/** A whole number from the command line. Undefined if it was not given. */
export function countOf(name: string, text: string | undefined, least = 1, most = 2 ** 31 - 1) {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  const range = `from ${least} to ${formatCount(most)}`;
  throw new UsageError(`${name} takes a whole number, not \`${text}\``, `Give one ${range}.`);
}

export function runIdOf(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new UsageError(`\`${text}\` is not the number of a run`, '`etlcraft history` lists the runs.');
}

/** Today, if it was not given. */
export function dateOf(cli: Cli, flag: string, text: string | undefined, timeZone: string): string {
  if (text === undefined) return localDate(cli.io.clock.now(), timeZone);
  if (isDate(text)) return text;
  throw new UsageError(
    `${flag} takes a date, not \`${text}\``,
    'Write it as YYYY-MM-DD, such as 2026-01-31.',
  );
}

/** Now, if it was not given. */
export function instantOf(cli: Cli, flag: string, text: string | undefined, timeZone: string): number {
  const now = cli.io.clock.now();
  const instant = text === undefined ? now : parseInstant(text, timeZone, localDate(now, timeZone));
  if (instant !== undefined) return instant;
  throw new UsageError(
    `${flag} takes a time, not \`${text}\``,
    'Write 09:00 for today, or 2026-01-31T09:00, with or without an offset such as Z or +01:00.',
  );
}
