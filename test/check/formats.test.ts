import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { copyOf, project } from '../support/project.ts';
import { committed } from './support.ts';

const broken = () =>
  committed(
    project({
      'shop/etlcraft.yml': 'name: shop\n',
      'shop/transforms/a.sql': 'select 1 as x',
      'shop/transforms/b, 100%.sql': 'select\n  y from a',
    }),
  );

test('annotations give the path from the top of the repository, on one line each', async () => {
  const { status, stdout } = await broken().cli('check --project-dir shop --format github');
  expect(status).toBe(2);
  expect(stdout.split('\n')[0]).toMatch(
    /^::error file=shop\/transforms\/b%2C 100%25.sql,line=2,col=3,title=invalid-sql::Referenced column "y".*%0Ahelp: /,
  );
});

test("no line of the summary can pass for a workflow's command", async () => {
  const { stdout } = await project({ 'transforms/::error::x/a.sql': 'from elsewhere' }).cli(
    'check --format github',
  );
  expect(stdout).toContain('error::x.a');
  expect(stdout).not.toMatch(/^\s*::/m);
});

test('compile prints annotations and SARIF too', async () => {
  const shop = project({ 'transforms/a.sql': 'from b', 'transforms/b.sql': 'from a' });
  expect((await shop.cli('compile --format github')).stdout).toMatch(
    /^::error file=transforms.*title=cycle::/,
  );
  expect((await shop.cli('compile --format sarif')).json.runs[0].results[0].ruleId).toBe('cycle');
  expect((await copyOf().cli('compile --format sarif')).json.runs[0].results).toEqual([]);
});

test('SARIF locates each result and its notes', async () => {
  const { json } = await broken().cli('check --project-dir shop --format sarif');
  const at = (uri, startLine) => ({ physicalLocation: { artifactLocation: { uri }, region: { startLine } } });
  expect(json.version).toBe('2.1.0');
  expect(json.runs[0].tool.driver.rules).toEqual([{ id: 'invalid-sql' }]);
  expect(json.runs[0].results).toMatchObject([
    {
      level: 'error',
      locations: [at('shop/transforms/b%2C%20100%25.sql', 2)],
      relatedLocations: [at('shop/transforms/a.sql', 1)],
    },
  ]);
});

// SARIF_SCHEMA is the path of a copy of sarif-schema-2.1.0.json, which OASIS publishes.
test.runIf(process.env.SARIF_SCHEMA)('SARIF is valid by its published schema', async () => {
  // It is written in draft 4 of JSON Schema, of which it uses nothing that draft 7 changed but `id`.
  const { $schema: _draft, id: _id, ...schema } = JSON.parse(readFileSync(process.env.SARIF_SCHEMA, 'utf8'));
  const validate = new Ajv({ strict: false, validateFormats: false, unicodeRegExp: false }).compile(schema);
  for (const command of ['check', 'compile']) {
    validate((await broken().cli(`${command} --project-dir shop --format sarif`)).json);
    expect(validate.errors).toBeNull();
  }
});

test('graph draws a selection in each format', async () => {
  const shop = copyOf();
  expect((await shop.cli('graph -s orders+')).stdout).toBe(
    [
      'run_1st.orders',
      '└── run_next.order_shipping',
      '    ├── reports.city_sales',
      '    └── weekly.weekly_summary (not followed)',
      '',
      'group:weekly has a gate on group:run_next (success)\n',
    ].join('\n'),
  );
  expect((await shop.cli('graph -s orders+1 --format mermaid')).stdout).toMatch(
    /^flowchart LR\n.* t\d --> t\d\n$/s,
  );
  expect((await shop.cli('graph --format dot')).stdout).toContain(
    '"run_1st.orders" -> "run_next.order_shipping";',
  );
  expect(await shop.json('graph -s orders+1')).toMatchObject({
    transforms: [{ id: 'run_1st.orders' }, { id: 'run_next.order_shipping' }],
    links: [{ from: 'run_1st.orders', to: 'run_next.order_shipping', via: 'transforms.orders' }],
  });
});

test('the tree of a long chain stays narrow', async () => {
  const chain = Array.from({ length: 100 }, (_, index) => [`transforms/t${index + 1}.sql`, `from t${index}`]);
  const { stdout } = await project(Object.fromEntries(chain)).cli('graph');
  expect(stdout).toContain('default.t100\n');
  expect(Math.max(...stdout.split('\n').map((line) => line.length))).toBeLessThan(100);
});

test('a name stays text in Mermaid, DOT and Markdown', async () => {
  const shop = committed(project({ 'transforms/a.sql': 'select 1' }));
  shop.write({ 'transforms/x"]<b>`@all.sql': 'select 1' });
  expect((await shop.cli('graph --format mermaid')).stdout).toContain('["x#34;#93;#60;b#62;#96;#64;all"]');
  expect((await shop.cli('graph --format dot')).stdout).toContain('[label="x\\"]<b>`@all"]');
  expect((await shop.cli('diff main --format markdown')).stdout).toContain('- `` default.x"]<b>`@all ``');
});

test('what sources prints lets check bind the project', async () => {
  const shop = project({
    'seeds/rates.csv': 'rate\n1\n',
    'transforms/a.sql': 'select id, "unit price", address.City from raw.orders, rates',
    'transforms/b.sql': 'insert into raw.log select id from a',
  });
  expect((await shop.cli('sources')).status).toBe(3);
  expect(existsSync(join(shop.root, 'warehouse.duckdb'))).toBe(false);
  await shop.query(`create schema raw; create table raw.log (id bigint); create table raw.unused (id int);
    create table raw.orders (id bigint, "unit price" decimal(9, 2), address struct(City varchar))`);
  const { stdout } = await shop.cli('sources');
  expect(parse(stdout).sources).toEqual({
    'raw.log': { columns: { id: 'bigint' } },
    'raw.orders': {
      columns: { id: 'bigint', 'unit price': 'decimal(9,2)', address: 'STRUCT(City VARCHAR)' },
    },
  });
  shop.write({ 'etlcraft.yml': `name: test\n${stdout}`, 'transforms/c.sql': 'from raw.gone' });
  expect((await shop.cli('sources')).stderr).toContain('the warehouse has no table raw.gone');
  expect(await shop.json('check')).toMatchObject({ ok: true, bound: 2 });
});

test("the commands of the template's workflow work on a new project", async () => {
  const folder = project().write({ 'etlcraft.yml': null });
  await folder.cli('init');
  committed(folder);
  const { steps } = parse(folder.read('.github/workflows/etlcraft.yml')).jobs.check;
  const commands = steps.flatMap(({ run = '' }) => /^npx --no etlcraft ([^|]+)/.exec(run)?.[1].trim() ?? []);
  expect(commands).toHaveLength(2);
  for (const command of commands) {
    expect((await folder.cli(command.replace('"origin/$GITHUB_BASE_REF"', 'main'))).status).toBe(0);
  }
});
