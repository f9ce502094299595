import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { DIAGNOSTIC_CODES } from '../../src/diagnostics/diagnostic.ts';
import { copyOf } from '../support/project.ts';
import { manifestOf, projectOf, settings } from './support.ts';

const MANIFEST = '.etlcraft/manifest.json';
const SCHEMAS = readdirSync('schemas').map((file) => JSON.parse(readFileSync(`schemas/${file}`, 'utf8')));

test('the manifest has the documented fields, and the same bytes wherever and whenever it is made', async () => {
  const [one, other] = [copyOf(), copyOf()];
  other.clock = { ...other.clock, now: () => 0 };
  await one.cli('compile');
  await other.spawn('compile', { TZ: 'Asia/Tokyo', LANG: 'tr_TR.UTF-8' }).done;
  expect(other.read(MANIFEST)).toBe(one.read(MANIFEST));
  expect(JSON.parse(one.read(MANIFEST)).transforms['run_next.order_shipping']).toMatchObject({
    group: 'run_next',
    file: 'transforms/run_next/order_shipping.sql',
    reads: ['transforms.customers', 'transforms.orders'],
    writes: ['transforms.order_shipping'],
    dependencies: expect.arrayContaining([
      expect.objectContaining({ transform: 'run_1st.orders', kind: 'link', type: 'success', followed: true }),
    ]),
  });
});

test('the schemas are sound, and describe every key of a manifest', async () => {
  const manifest = await manifestOf({
    ...settings('sources: { raw.x: { columns: { id: int } } }'),
    'macros/m.sql': '1',
    'seeds/s.csv': 'id\n1\n',
    'g/_group.yml': 'schedule: "0 4 * * *"',
    'g/a.sql': 'from raw.x',
    'g/a.yml': '{ materialize: incremental, partition_by: id }',
    'g/c.sql': 'insert into t.log values (1)',
    'h/_group.yml': 'depends_on: [g]',
    'h/b.sql': "select '{{ run_date }}' from a, s",
    'h/b.yml': `{ description: x, tags: x, schedule: { every: 2h }, ready_by: "08:00", paused: true, needs: any,
      depends_on: [a, { transform: c, gate: true }], ignore_reads: s, retries: 1, retry_delay: 1s, timeout: 1h,
      transaction: false, schema: x, materialize: incremental, unique_key: id,
      tests: [unique: id, accepted_values: { column: id, values: [1] }, sql: "from {{ this }}",
        relationships: { column: id, to: raw.x, field: id }] }`,
  });
  const closed = JSON.stringify(SCHEMAS, (_, schema) =>
    schema?.type === 'object' && schema.properties && !schema.allOf
      ? { additionalProperties: false, ...schema }
      : schema,
  );
  const ajv = new Ajv({ schemas: JSON.parse(closed), allErrors: true, allowUnionTypes: true, logger: false });
  ajv.validate('manifest.json', manifest);
  expect(ajv.errors).toBeNull();
});

const SECRET = 'hunter2secret';
const targetWith = (password) =>
  settings(`targets:
  dev:
    warehouse: { type: trino, url: 'https://me:${password}@127.0.0.1', catalog: lake, password: '${password}' }
    audit: { type: postgres, url: 'postgres://me:${password}@127.0.0.1/db' }
    notify: [{ webhook: 'https://127.0.0.1/${password}' }]`);

test.each([
  ['is not set', targetWith('{{ env "KEY" }}'), {}],
  ['is in the environment', targetWith('{{ env "KEY" }}'), { KEY: SECRET }],
  ['is typed into the YAML', targetWith(SECRET), {}],
  [
    'is typed beside an expression',
    settings(
      `targets: { dev: { warehouse: { type: postgres, url: 'postgres://{{ env "ME" }}:${SECRET}@h/db' } } }`,
    ),
    {},
  ],
  [
    'is used by the SQL',
    {
      ...settings(`vars: { key: '{{ env "KEY" }}' }`),
      'b.sql': 'select {{ literal vars.key }}, {{ env "KEY" }}',
    },
    { KEY: SECRET },
  ],
])('a secret that %s is not in the manifest', async (_, files, env) => {
  const subject = projectOf({ ...files, 'a.sql': 'select 1' });
  Object.assign(subject.env, env);
  expect((await subject.cli('compile')).status).toBe(0);
  expect(subject.read(MANIFEST)).not.toContain(SECRET);
});

test.each([
  `warehouse: { type: postgres, url: "postgres://me:${SECRET}@h/db", x: 1 }`,
  `warehouse: { type: trino, url: h, catalog: c, pasword: ${SECRET} }`,
  `warehouse: { type: trino, url: h, catalog: c, password:${SECRET} }`,
  `warehouse: { type: trino, url: h, catalog: c, password: *${SECRET} }`,
  `warehouse: { type: postgres, "postgres://me:${SECRET}@h/db" }`,
])('nor in the message about %s', async (keys) => {
  const { status, stderr } = await projectOf(settings(`targets: { dev: { ${keys} } }`)).cli('compile');
  expect([status, stderr]).toEqual([2, expect.not.stringContaining(SECRET)]);
});

test.each([
  ['{"version":2}', 'Upgrade etlcraft'],
  ['{"version":1}', 'is not a manifest'],
  ['null', 'is not a manifest'],
])('the manifest %s is refused', async (text, words) => {
  const { status, stderr } = await projectOf({ 'm.json': text }).cli('ls --manifest transforms/m.json');
  expect([status, stderr]).toEqual([2, expect.stringContaining(words)]);
});

test('a manifest serves without the SQL, and only for its own target', async () => {
  const subject = projectOf({ 'a.sql': 'select 1' });
  await subject.cli('compile');
  subject.write({ transforms: null });
  expect((await subject.cli(`ls --manifest ${MANIFEST}`)).stdout).toBe('default.a\n');
  expect((await subject.cli(`ls --manifest ${MANIFEST} -t prod`)).stderr).toContain('for the target dev');
});

test('docs/diagnostics.md lists exactly the codes', () => {
  const rows = readFileSync('docs/diagnostics.md', 'utf8').matchAll(/^\| `([a-z-]+)` \|/gm);
  expect(Array.from(rows, ([, code]) => code).sort()).toEqual([...DIAGNOSTIC_CODES]);
});
