import { expect, test } from 'vitest';
import { copyOf, project } from '../support/project.ts';
import { committed } from './support.ts';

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

test('a transform with two upstreams is opened once, and links and gates say their type', async () => {
  const shop = project({
    'transforms/a.sql': 'select 1',
    'transforms/b.sql': 'select 1',
    'transforms/both.sql': 'from a, b',
    'transforms/gated.sql': 'select 1',
    'transforms/gated.yml': { depends_on: [{ transform: 'b', gate: true, type: 'has_data' }] },
    'transforms/rescue.sql': 'select 1',
    'transforms/rescue.yml': { depends_on: [{ transform: 'both', type: 'failure' }] },
  });
  expect((await shop.cli('graph')).stdout.split('\n')).toEqual([
    'default.a',
    '└── default.both',
    '    └── default.rescue (failure)',
    'default.b',
    '├── default.both (see above)',
    '└── default.gated (gate, has_data)',
    '',
  ]);
  expect((await shop.cli('graph --format mermaid')).stdout).toContain('-.->|"gate#44; has_data"|');
  expect((await shop.cli('graph --format dot')).stdout).toContain(
    '"default.b" -> "default.gated" [label="gate, has_data", style=dashed];',
  );
});

test("a group's gate is drawn only if both groups are in the selection", async () => {
  const shop = copyOf();
  expect((await shop.json('graph')).group_gates).toEqual([
    { from: 'group:run_next', to: 'group:weekly', type: 'success' },
  ]);
  expect((await shop.cli('graph --format dot')).stdout).toContain(
    'ltail="cluster_run_next", lhead="cluster_weekly"',
  );
  expect(await shop.json('graph -s group:weekly')).toMatchObject({ links: [], group_gates: [] });
});
