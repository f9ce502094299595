import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { confined, inProduction } from '../support/environment.ts';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { project } from '../support/project.ts';

keepWarehousesOpen();

const rows = (values: string, columns = 'id, amount') =>
  `select * from (values ${values}) as listed (${columns})`;
const NO_COLUMNS = { added: [], removed: [], retyped: [], changed: {} };

/** A project whose files were changed, and then run in the environment `dev`. */
async function changed(files, changes) {
  const made = await inProduction(files);
  made.write(changes);
  await confined(made, 'run -e dev');
  return made;
}

test('each table is compared by its key, or else as whole rows', async () => {
  const made = await changed(
    {
      'transforms/orders.sql': rows('(1, 10), (2, 20), (3, 30)'),
      'transforms/orders.yml': 'tests: [{ unique: id }]',
      'transforms/kept.sql': rows('(1, 10)'),
      'transforms/kept.yml': 'materialize: incremental\nunique_key: id',
      'transforms/twice.sql': rows('(1, 10), (1, 10)'),
      'transforms/twice.yml': 'materialize: view\ntests: [{ unique: id, severity: warn }]',
    },
    {
      'transforms/orders.sql': rows(
        "(1, 10, 'a'), (2, 21, 'b'), (4, null, ''), (5, 0, '')",
        'id, amount, note',
      ),
      'transforms/twice.sql': rows('(1, 10), (1, 10), (1, 10)'),
      'transforms/fresh.sql': 'select 1 as n',
    },
  );
  const none = { added: 0, removed: 0, changed: 0, columns: NO_COLUMNS };
  const { json, stderr } = await confined(made, 'compare -e dev --format json');
  expect(json).toEqual({
    tables: [
      {
        table: 'main.fresh',
        rows: { target: null, environment: 1 },
        ...none,
        added: 1,
        columns: { ...NO_COLUMNS, added: ['n'] },
      },
      { table: 'main.kept', rows: { target: 1, environment: 1 }, ...none },
      {
        table: 'main.orders',
        rows: { target: 3, environment: 4 },
        added: 2,
        removed: 1,
        changed: 1,
        columns: { ...NO_COLUMNS, added: ['note'], changed: { amount: 1 } },
      },
      { table: 'main.twice', rows: { target: 2, environment: 3 }, ...none, added: 1 },
    ],
  });
  expect(stderr).toContain('main.twice: The key id is not unique in the environment');
  expect((await made.cli('compare -e dev -s orders kept')).stdout).toBe(`main.kept: the same; 1 row

main.orders: 3 → 4 rows; 2 added, 1 removed, 1 changed, by id
  Columns added: note.
  Values changed: amount in 1 row.
  + id: 4, amount: NULL
  + id: 5, amount: 0
  ~ id: 2, amount: 20 → 21
  - id: 3, amount: 30

2 tables in the environment dev: 1 different, 1 the same.
`);
});

test('markdown has values only on request, and keeps text as text', async () => {
  const query = (value) =>
    `select 1 as "a|b", '${value}' as "@team", {{ literal (env "TOKEN" "") }} as token`;
  const made = await inProduction({
    'transforms/t.sql': query('old'),
    'transforms/t.yml': `tests: [{ unique: '"a|b"' }]`,
  });
  made.write({ 'transforms/t.sql': query('`<b>\n# new') }).env.TOKEN = 'hunter2-hunter2';
  await confined(made, 'run -e dev');
  const { stdout } = await made.cli('compare -e dev --format markdown');
  expect(stdout).toContain('| `main.t` | 1 | 1 | 0 | 0 | 1 | `a\\|b` |');
  expect(stdout).not.toMatch(/old|new/);
  expect((await made.cli('compare -e dev --format markdown --samples')).stdout).toContain(
    '  - Row changed: `a|b`: `1`, `@team`: `old` → `` `<b>\\n# new ``, `token`: `""` → `***`',
  );
});

test('a table that cannot be read fails the command, and the others are still compared', async () => {
  const made = await changed(
    {
      'transforms/a.sql': "select cast('1' as integer) as n",
      'transforms/a.yml': 'materialize: view',
      'transforms/b.sql': 'select 1 as n',
    },
    { 'transforms/a.sql': "select cast('private' as integer) as n" },
  );
  const { json } = await confined(made, 'compare -e dev --format json', 1);
  expect(json.tables).toMatchObject([
    { error: expect.stringContaining('private') },
    { table: 'main.b', added: 0 },
  ]);
  expect((await made.cli('compare -e dev --format markdown')).stdout).not.toContain('private');
});

test('a change that a collation ignores is a change', async () => {
  const script = (word) =>
    `create or replace table t (word varchar collate nocase); insert into t values ('${word}')`;
  const made = await changed({ 'transforms/t.sql': script('a') }, { 'transforms/t.sql': script('A') });
  expect((await made.json('compare -e dev')).tables).toMatchObject([{ added: 1, removed: 1 }]);
});

test('it needs an environment, and creates nothing for one that does not exist', async () => {
  const made = project({ 'transforms/t.sql': 'select 1 as n' });
  const files = readdirSync(made.root);
  expect((await made.cli('compare')).status).toBe(2);
  const { status, json, stderr } = await made.cli('compare -e dev --format json');
  expect([status, json]).toEqual([0, { tables: [] }]);
  expect(stderr).toContain('there is no environment dev');
  expect(readdirSync(made.root)).toEqual(files);
});
