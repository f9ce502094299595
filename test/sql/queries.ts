import fc from 'fast-check';

/** Few names, shared by tables, aliases and common table expressions, so that they collide often. */
const name = fc.constantFrom('a', 'b', 'c', 'orders');
const table = fc.oneof(
  name,
  name.map((text) => text.toUpperCase()),
  name.map((text) => `t.${text}`),
  name.map((text) => `t."${text}"`),
);
const gap = fc.constantFrom(' ', '\n', ' /* from t.no */ ', " -- it's from t.no\n");

/** Joins fixed text and generated pieces, with white space or a comment after each piece. */
function sql(text: TemplateStringsArray, ...pieces: fc.Arbitrary<string>[]) {
  return fc
    .tuple(gap, ...pieces)
    .map(([space, ...values]) =>
      text.map((fixed, at) => fixed + (at in values ? values[at] + space : '')).join(''),
    );
}

/** Queries in a subset of SQL that every full parser takes or, with `duckdb`, in DuckDB's own idiom too. */
export function queries(duckdb: boolean) {
  const only = <Piece>(...pieces: Piece[]) => (duckdb ? pieces : []);
  const choose = (...pieces: fc.Arbitrary<string>[]) =>
    fc.oneof({ maxDepth: 5, depthIdentifier: 'sql', depthSize: 'large' }, ...pieces);
  const join = fc.constantFrom(
    'join',
    'left join',
    'full join',
    ...only('asof join', 'semi join', 'anti join'),
  );
  const setOperator = fc.constantFrom(
    'union',
    'union all',
    ...only('except', 'intersect', 'union all by name'),
  );

  return fc.letrec<Record<string, string>>((tie) => {
    const [value, source, select, query] = ['value', 'source', 'select', 'query'].map(tie);
    return {
      value: choose(
        fc.constantFrom('x', '1', "'from t.no'", 'extract(year from d)', 'coalesce(x, y)'),
        sql`(${query})`,
        sql`coalesce(x, ${value})`,
        sql`case when exists (${query}) then 1 end`,
        ...only(
          fc.constantFrom('(x is distinct from y)', 'trim(from s)', 'substring(s from n for 2)', 'a.from'),
          fc.constantFrom('$q$ from t.no $q$', "e'\\' from t.no'", 'x::timestamp with time zone'),
          sql`{'k': ${value}, 'l': [y, ${value}]}`,
          sql`sum(x) filter (where ${value}) over (order by y, z)`,
        ),
      ),
      source: choose(
        table,
        sql`${table} as ${name}`,
        sql`(${query}) ${name}`,
        sql`${source} ${join} ${table} on x = ${value}`,
        sql`${table}, ${source}`,
        ...only(
          // node-sql-parser takes a comma after ON for part of the condition.
          sql`${source}, ${source}`,
          sql`(${table} ${join} ${table} using (x, y))`,
          sql`${name}: ${table}`,
          sql`${table}, lateral (${query})`,
          sql`unnest([${value}]) with ordinality u(x, n)`,
          sql`(values (x, ${value}), (y, z)) v`,
          sql`${table} pivot (sum(x) for y in (1, 2))`,
        ),
      ),
      select: choose(
        sql`select x from ${table}`,
        sql`select ${value}, y from ${source}`,
        sql`select x from ${source} where y in (${query}) group by x, y`,
        ...only(
          sql`from ${source}`,
          sql`from ${source} select x, ${value}`,
          sql`select * exclude (x), 1 as from from ${source} window w as (), v as () qualify ${value}`,
          sql`table ${table}`,
          sql`(select x from ${source} order by x, y)`,
        ),
      ),
      query: choose(
        select,
        sql`${select} ${setOperator} ${select}`,
        sql`select x from ${source} order by x, y`,
        sql`with ${name} as (${query}), w as (${query}) ${select}`,
        ...only(
          sql`(${query})`,
          sql`with recursive ${name} (x) as (${select} union ${select} union all ${select}) ${select}`,
          sql`with recursive ${name} (x) as (${select} union all ${select}) ${select}`,
          sql`with ${name} as materialized (${query}) ${select} ${setOperator} ${select}`,
        ),
      ),
    };
  }).query;
}
