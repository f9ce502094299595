import sarifSchema from '@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json' with { type: 'json' };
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

test('SARIF is valid by its published schema', async () => {
  // It is written in draft 4 of JSON Schema, of which it uses nothing that draft 7 changed but `id`.
  const { $schema: _draft, id: _id, ...schema } = sarifSchema;
  const formats = {
    uri: (text) => URL.canParse(text),
    'uri-reference': /^([\w\-.~!$&'()*+,;=:@/?#]|%[\dA-F]{2})*$/,
    'date-time': true,
  };
  const validate = new Ajv({ strict: false, unicodeRegExp: false, formats }).compile(schema);
  const cycle = project({ 'transforms/å.sql': 'from b', 'transforms/b.sql': 'from å' });
  const outputs = [
    await broken().cli('check --project-dir shop --format sarif'),
    await cycle.cli('compile --format sarif'),
    await copyOf().cli('check --format sarif'),
  ];
  expect(outputs.map(({ json }) => json.runs[0].results.length)).toEqual([1, 1, 0]);
  for (const { json } of outputs) {
    validate(json);
    expect(validate.errors).toBeNull();
  }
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
