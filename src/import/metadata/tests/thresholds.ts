import { failsOnAnyRow, opensWithLineComment, squeezed } from '../../../sql/text/dbt.ts';
import type { Yaml } from '../../draft.ts';
import { escapeBraces } from '../../sql/handlebars.ts';

/** When a test fails or warns, by dbt's keys. */
export interface Thresholds {
  severity: string;
  fail_calc: string;
  warn_if: string;
  error_if: string;
  limit: unknown;
}

/**
 * One of dbt's tests as one or two of ours, which fail on any row. `own` is our built-in test that finds the same
 * rows as `sql`, if there is one.
 */
export function withThresholds(
  thresholds: Thresholds,
  name: string,
  sql: string,
  own: Yaml | undefined,
): Yaml[] {
  const { severity, fail_calc, warn_if, error_if, limit } = thresholds;
  const isAnyRow = (condition: string) => failsOnAnyRow(fail_calc, condition);
  // A failure is shown by the start of its SQL.
  const named = (query: string) =>
    opensWithLineComment(query) ? query : `-- ${name.replace(/[^\p{L}\p{N}_.-]+/gu, ' ')}\n${query}`;
  const when = (condition: string): Yaml => {
    if (isAnyRow(condition)) return own ?? { sql: named(sql) };
    const rows = typeof limit === 'number' ? `${sql}\nlimit ${limit}` : sql;
    const counted = `select ${escapeBraces(fail_calc)} as failures from (\n${rows}\n) as offending`;
    return {
      sql: named(`select failures from (${counted}) as counted\nwhere failures ${escapeBraces(condition)}`),
    };
  };
  const warning = { ...when(warn_if), severity: 'warn' };
  if (severity.toLowerCase() === 'warn') return [warning];
  const neverOnlyWarns = isAnyRow(error_if) || squeezed(error_if) === squeezed(warn_if);
  return neverOnlyWarns ? [when(error_if)] : [when(error_if), warning];
}
