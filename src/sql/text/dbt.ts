// What the importer looks for in the SQL that dbt compiles, and in the fragments of SQL among its settings.

const ANY_FAILURE = /^(!=0|<>0|>0|>=1)$/;

/** What `star` and `union_relations` of dbt_utils give `dbt compile` in place of columns that they did not find. */
export const hasPlaceholder = (sql: string) =>
  /\/\* No columns were returned|\bas _dbt_source_relation,\s*from\b/.test(sql);

export const filtersOneBatch = (sql: string) => / >= '\d{4}-[^']*\+00:00' and /.test(sql);

export const asksForNoRows = (sql: string) => sql.includes('where false limit 0');

/** As `--empty` has each input read. */
export const readsEmptied = (sql: string, table: string) =>
  sql.includes(`(select * from ${table} where false limit 0)`);

export function withoutCtes(sql: string, ctes: string[]): string | undefined {
  const inlined = ctes.join(', ');
  const at = sql.indexOf(inlined);
  if (at < 0) return undefined;
  const before = sql.slice(0, at);
  const after = sql.slice(at + inlined.length);
  return after.startsWith(', ') ? before + after.slice(2) : before.replace(/with\s*$/, '') + after.slice(1);
}

/** The columns of `a, b`, `a || '-' || b` or `concat(a, '-', b)`. Of any other expression, some part is no name. */
export function columnsJoinedIn(sql: string): string[] {
  const inner = /^(?:concat(?:_ws)?\s*)?\((.*)\)$/is.exec(sql)?.[1] ?? sql;
  return inner
    .replace(/'[^']*'/g, '')
    .split(/\|\||,/)
    .map((part) => part.trim())
    .filter(Boolean);
}

export function datesIn(sql: string): number[] {
  return [...sql.matchAll(/(\d{4})-?(\d\d)-?(\d\d)/g)].map(([, ...parts]) => Date.parse(parts.join('-')));
}

export const squeezed = (sql: string) => sql.replace(/\s/g, '').toLowerCase();

export const failsOnAnyRow = (calculation: string, condition: string) =>
  squeezed(calculation) === 'count(*)' && ANY_FAILURE.test(squeezed(condition));

export const opensWithLineComment = (sql: string) => sql.startsWith('--');
