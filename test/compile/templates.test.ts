import { describe, expect, test } from 'vitest';
import { manifestOf, projectOf, settings, testClean, testDiagnostics } from './support.ts';

const VARS = settings(`vars:
  n: -5
  day: 2026-01-31
  zip: 01234
  table: raw.orders
  who: O'Brien & <Co>
  list: [a, "b'c", 3]
  none: []
  no: false
  hundred: 100.0
  rates: { eur: 1, usd: 2 }`);
const MACROS = { 'macros/cents.sql': '{{ column }} * 100', 'macros/deep/own.sql': '{{ this }}' };
const withSql = (sql, files = {}) => ({ ...VARS, ...MACROS, 'a.sql': sql, ...files });

/** What the engine is given for a template, which stands between two marks. */
async function rendered(template, { files = {}, flags = [], env = {} } = {}) {
  const subject = projectOf(withSql(`select /*<*/${template}/*>*/`, files));
  Object.assign(subject.env, env);
  const { stdout, stderr } = await subject.cli(['run', '--dry-run', '--date', '2026-03-04', ...flags]);
  return /\/\*<\*\/(.*)\/\*>\*\//s.exec(stdout)?.[1] ?? stderr;
}

test.each([
  ['{{ vars.n }} {{ vars.day }} {{ vars.zip }} {{ vars.table }}', '-5 2026-01-31 01234 raw.orders'],
  ['1 / {{ vars.hundred }}', '1 / 100.0'],
  ['1 -{{ vars.n }}', '1 - -5'],
  ['{{ literal vars.who }}', "'O''Brien & <Co>'"],
  ['{{ literal vars.list }}', "'a', 'b''c', '3'"],
  ['{{ identifier vars.who }}', `"O'Brien & <Co>"`],
  ['"{{{ vars.who }}}"', `"O'Brien & <Co>"`],
  ["'{{ run_date }}' {{ literal run_date }}", "'2026-03-04' '2026-03-04'"],
  ['{{ this }} {{ target }} {{ target.schema }} {{ is_incremental }}', '"main"."a" dev main false'],
  ['{{ env "UNSET" "fallback" }}', 'fallback'],
  [
    '{{#if (env "UNSET" "False")}}a{{/if}}{{#if (env "UNSET" "0")}}b{{/if}}{{#if (env "UNSET" "1")}}c{{/if}}',
    'c',
  ],
  ['{{#if vars.no}}a{{else if vars.list}}b{{/if}}{{#unless vars.none}}c{{/unless}}', 'bc'],
  ['{{#if (eq target "dev")}}limit 1{{/if}}', 'limit 1'],
  ['{{#each vars.list}}{{ literal this }}{{#unless @last}}|{{/unless}}{{/each}}', "'a'|'b''c'|'3'"],
  ['{{#each vars.rates as |rate code|}}{{ code }}={{ rate }}{{ vars.n }} {{/each}}', 'eur=1-5 usd=2-5 '],
  ['{{#each vars.none}}a{{else}}b{{/each}}{{#with vars.rates}}{{ usd }}{{/with}}', 'b2'],
  ['{{ lookup vars.rates "usd" }}{{! a comment }}', '2'],
  ['{{> cents column="price" }} {{> deep/own }}', 'price * 100 "main"."a"'],
  ["'\\{{1,2},{3,4}}'", "'{{1,2},{3,4}}'"],
])('%s', async (template, expected) => {
  expect(await rendered(template)).toBe(expected);
});

test.each([
  ['duckdb', `'a''b\\c"' "a'b\\c"""`],
  ['postgres', `E'a''b\\\\c"' "a'b\\c"""`],
  ['snowflake', `'a''b\\\\c"' "a'b\\c"""`],
  ['bigquery', `'a\\'b\\\\c"' \`a\\'b\\\\c"\``],
])('quoting in %s', async (dialect, expected) => {
  const options = { files: settings(`dialect: ${dialect}`), flags: ['--var', `x=a'b\\c"`] };
  expect(await rendered('{{ literal vars.x }} {{ identifier vars.x }}', options)).toBe(expected);
});

test.each([
  ['x=007', "'007'"],
  ['x=a # b', "'a # b'"],
  ['x=a: b', "'a: b'"],
  ['x="quoted"', "'quoted'"],
  ['x=[a, 1]', "'a', '1'"],
  ['x=null', 'null'],
  ['x=1.10', "'1.10'"],
  ['x=12e3456', "'12e3456'"],
  ['x=', "''"],
])('--var %s', async (assignment, expected) => {
  expect(await rendered('{{ literal vars.x }}', { flags: ['--var', assignment] })).toBe(expected);
});

test("--var false is false, and replaces the target's value, which replaces the project's", async () => {
  const target = 'targets: { dev: { warehouse: { type: duckdb }, vars: { b: 2, c: 2 } } }';
  const options = { files: settings(`vars: { a: 1, b: 1, c: 1 }\n${target}`), flags: ['--var', 'c=false'] };
  expect(await rendered('{{ vars.a }}{{ vars.b }}{{#if vars.c}}!{{/if}}', options)).toBe('12');
});

test.each(['1; drop table x', "x' or 'a", 'a b', 'a--', '', 'a.', '1\n'])(
  '{{ x }} refuses %j',
  async (value) => {
    const message = await rendered('{{ env "X" }}', { env: { X: value } });
    expect(message).toMatch(/{{ literal \(env "X"\) }}.*{{ identifier \(env "X"\) }}.*{{{ env "X" }}}/);
  },
);

test('quoted text reaches the engine as it was typed', async () => {
  const text = `x'); drop table "a"; -- \\ {{ vars.n }}`;
  const subject = projectOf({ 'a.sql': 'select {{ literal vars.x }} as {{ identifier vars.x }}' });
  await subject.cli(['run', '--var', `x=${text}`]);
  expect(await subject.query('unpivot a on columns(*)')).toEqual([[text, text]]);
});

test.each([
  ['its YAML', { 'a.yml': 'template: false' }],
  ['its group', { '_group.yml': 'template: false' }],
  ['the project', settings('template: false')],
])('%s can turn templates off', async (_, files) => {
  expect(await rendered("'{{1,2}}'", { files })).toBe("'{{1,2}}'");
});

// biome-ignore format: one case a line
describe('errors', () => testDiagnostics('error', [
  ['an undefined variable', withSql('select 1,\n  {{ vars.tabel }}'), 'invalid-template a.sql:2:3', 'Did you mean `table`?'],
  ['one in a condition', withSql('select 1 {{#if vars.missing}}{{/if}}'), 'invalid-template a.sql:1:10', '`vars.missing` is not defined'],
  ['one in the incremental branch', withSql('select 1 {{#if is_incremental}}{{ x }}{{/if}}'), 'invalid-template a.sql:1:32', '`x` is not defined'],
  ['one without `vars.`', withSql('select {{ day }}'), 'invalid-template a.sql:1:8', 'Did you mean `vars.day`?'],
  ['a property of the runtime', withSql('select {{ vars.constructor }}'), 'invalid-template a.sql:1:8', 'not defined'],
  ['one in a macro, once', withSql('select {{> cents}}', { 'b.sql': 'select {{> cents}}' }), 'invalid-template macros/cents.sql:1:1', '`column` is not defined'],
  ['a list', withSql('select {{ vars.list }}'), 'invalid-template a.sql:1:8', '{{ literal vars.list }}'],
  ['an empty list', withSql('select {{ literal vars.none }}'), 'invalid-template a.sql:1:8', 'empty list'],
  ['an unknown helper', withSql('select {{ litral vars.n }}'), 'invalid-template a.sql:1:8', 'Did you mean `literal`?'],
  ['a helper without its argument', withSql('select {{ literal }}'), 'invalid-template a.sql:1:8', 'takes 1 argument'],
  ['an unknown macro', withSql('select {{> cent }}'), 'invalid-template a.sql:1:8', 'Did you mean `cents`?'],
  ['a macro that includes itself', withSql('{{> loop}}', { 'macros/loop.sql': '{{> loop}}' }), 'invalid-template macros/loop.sql:1:1', 'includes itself'],
  ['an unclosed block', withSql('select 1\n{{#if vars.no}}\n{{#if vars.no}}{{/if}}'), 'invalid-template a.sql:2:1', 'never closed'],
  ['a block closed by another', withSql('select 1\n{{#if vars.no}}{{/each}}'), 'invalid-template a.sql:2:4', 'each'],
  ['unclosed braces', withSql('select {{ vars.n\nfrom x'), 'invalid-template a.sql:1:8', 'Handlebars'],
  ['bad braces before good ones', withSql('select {{ 1 + 2 }}, {{ vars.n }}'), 'invalid-template a.sql:1:8', 'Handlebars'],
  ['an array literal', withSql("select '{{1,2},{3,4}}'"), 'invalid-template a.sql:1:9', 'template: false'],
  ["dbt's ref", withSql("select * from {{ ref('x') }}"), 'invalid-template a.sql:1:15', 'dbt'],
  ["dbt's blocks", withSql('select 1\n{% if is_incremental() %} where true {% endif %}'), 'invalid-sql a.sql:2:1', 'dbt'],
  ['a branch on the date', withSql('select 1 {{#if (eq run_date "2026-01-01")}}{{/if}}'), 'invalid-template a.sql:1:10', 'cannot branch'],
]));

// biome-ignore format: one case a line
describe("positions are those of the user's file", () => testDiagnostics('error', [
  ['after a value of another length', withSql('select {{ vars.n }}, {{ literal vars.list }}, ('), 'invalid-sql a.sql:1:47', 'never closed'],
  ['after lines that vanish', withSql('{{! note }}\n{{#if vars.no}}\na\n{{else}}\n  select (\n{{/if}}'), 'invalid-sql a.sql:5:10', 'never closed'],
  ['after lines that repeat', withSql('select\n{{#each vars.list}}\n1,\n{{/each}}\n  )'), 'invalid-sql a.sql:5:3', 'closes nothing'],
  ['after trimmed space', withSql('select {{~ vars.n ~}}  \n  )'), 'invalid-sql a.sql:2:3', 'closes nothing'],
  ['after escaped braces', withSql("select '\\{{a}}', {{ vars.n }} '\\{{b}}' )"), 'invalid-sql a.sql:1:40', 'closes nothing'],
  ['inside a macro', withSql('select {{> bad}}', { 'macros/bad.sql': '1,\n 2)' }), 'invalid-sql macros/bad.sql:2:3', 'closes nothing'],
  ['inside a raw value', withSql('select 1, {{{ vars.who }}}'), 'invalid-sql a.sql:1:11', 'string is never closed'],
]));

test('the manifest holds the SQL unrendered, and links follow the variables', async () => {
  const files = withSql('from {{ vars.table }}', { 'b.sql': 'select 1' });
  expect((await manifestOf(files, ['--var', 'table=b'])).transforms['default.a']).toMatchObject({
    sql: 'from {{ vars.table }}',
    dependencies: [{ transform: 'default.b' }],
  });
});

test("a variable may not change a manifest's tables", async () => {
  const subject = projectOf(withSql('from {{ vars.table }} limit {{ vars.zip }}'));
  await subject.cli('compile');
  const run = (assignment) =>
    subject.cli(`run --dry-run --manifest .etlcraft/manifest.json --var ${assignment}`);
  expect((await run('zip=7')).stdout).toContain('limit 7');
  expect(await run('table=b')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('changes the tables'),
  });
});

describe('a date outside quotes', () => {
  testDiagnostics('warning', [
    ['run_date', withSql('select {{ run_date }}'), 'unquoted-date a.sql:1:8', /subtraction/],
    ['a variable', withSql('select 1 where 2 > {{ vars.day }}'), 'unquoted-date a.sql:1:20', /quotes/],
  ]);
  testClean([
    ['but not inside', withSql("select '{{ run_date }} 12:00', {{ literal vars.day }} -- {{ run_date }}")],
  ]);
});
