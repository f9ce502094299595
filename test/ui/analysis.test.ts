import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { Catalog } from '../../src/ui/page/columns/catalog.ts';
import { copyOf, project } from '../support/project.ts';
import { serve } from './support.ts';

const PATIENCE = { timeout: 40_000 };
/** The analysis would end by itself after ten seconds of one statement. */
const BEFORE_IT_GIVES_UP = { timeout: 5000 };

/** DuckDB takes many seconds to fold this constant. */
const SLOW_SQL = "select * from range(levenshtein(repeat('a', 200000), repeat('b', 200000)))";

async function analysed({ data }) {
  await expect.poll(async () => (await data('analysis')).state, PATIENCE).not.toBe('working');
  return { analysis: await data('analysis'), catalog: new Catalog(await data('columns')) };
}

function liveProcesses() {
  const rows = execFileSync('ps', ['-eo', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  const processes = rows.map((row) => row.trim().split(/\s+/)).filter(([, , state]) => state[0] !== 'Z');
  return processes.map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

function descendantsOf(root: number) {
  const processes = liveProcesses();
  const found = [root];
  for (const each of found)
    found.push(...processes.filter(({ parent }) => parent === each).map(({ pid }) => pid));
  return found.slice(1);
}

const stillAlive = (pids: number[]) => liveProcesses().filter(({ pid }) => pids.includes(pid));

describe.each(['duckdb', 'postgres', 'snowflake'])('in %s', (dialect) => {
  test('the findings are those of check, and a lineage is that of the command', async () => {
    const sources = { 'raw.sales': { columns: { id: 'integer', price: 'integer' } } };
    const shop = project({
      'etlcraft.yml': { name: 'shop', dialect, sources },
      'transforms/typo.sql': 'selct a form t',
      'transforms/orders.sql': 'select id, price * 2 as amount from raw.sales',
      'transforms/report.sql': 'select amount from orders',
      'transforms/large.sql': 'select id from orders where amount > 9',
      'transforms/broken.sql': 'select amount, nope from orders',
    });
    const { analysis, catalog } = await analysed(await serve(shop));
    const checked = await shop.cli('check');
    expect(analysis.diagnostics.map(({ file }) => file)).toEqual([
      'transforms/broken.sql',
      'transforms/typo.sql',
    ]);
    for (const { message, excerpt } of analysis.diagnostics) {
      expect(checked.stderr).toContain(message);
      expect(checked.stderr).toContain(excerpt);
      expect(excerpt).toMatch(/\^$/);
    }
    expect(checked.stdout).toContain(analysis.coverage.join('\n'));

    const [amount] = catalog.writtenBy('default.orders')[0].columns.slice(-1);
    const { upstream, downstream, usedBy, unknown } = catalog.lineageOf(amount);
    const names = (refs) => [...new Set(refs.map((ref) => catalog.column(ref).fullName))].sort();
    const { json } = await shop.cli(['lineage', amount.fullName, '--format', 'json']);
    expect(json).toMatchObject({
      upstream: names(upstream.flows.map(({ from }) => from)),
      downstream: names(downstream.flows.map(({ to }) => to)),
      used_by: usedBy,
      unknown: [...unknown.keys()].sort(),
    });
    expect(json).toMatchObject({ upstream: [expect.stringMatching(/price/i)], used_by: ['default.large'] });
  });
});

test('the server answers while it works, a saved file abandons it, and it ends with the server', async () => {
  const shop = project({
    'transforms/a.sql': SLOW_SQL,
    'transforms/a.yml': { columns: { range: { type: 'bigint' } } },
  });
  const server = await serve(shop);
  const working = async () => {
    expect(await server.data('analysis')).toEqual({ state: 'working' });
    await expect.poll(() => descendantsOf(server.running.pid), PATIENCE).toHaveLength(2);
    return descendantsOf(server.running.pid);
  };
  const first = await working();
  expect(await server.data('columns')).toMatchObject({
    isTraced: false,
    tables: [{ name: 'main.a', columns: [{ name: 'range', type: 'bigint' }] }],
  });

  shop.write({ 'transforms/a.sql': `${SLOW_SQL} -- edited` });
  await server.ask('/data/versions');
  await expect.poll(() => stillAlive(first), BEFORE_IT_GIVES_UP).toEqual([]);

  const second = await working();
  process.kill(server.running.pid, 'SIGTERM');
  expect((await server.running.done).status).toBe(0);
  await expect.poll(() => stillAlive(second), BEFORE_IT_GIVES_UP).toEqual([]);
});

test('what came from the environment is masked in tables, columns and findings', async () => {
  const shop = project({
    'transforms/a.sql': 'select 1 as "{{ env "TOKEN" }}"',
    'transforms/b.sql': 'select "{{ env "TOKEN" }}", "{{ env "OTHER" }}" from a',
    'transforms/c.sql': 'select x from {{ env "TOKEN" }}.t join {{ env "OTHER" }}.t using (x)',
  });
  Object.assign(shop.env, { TOKEN: 'Hunter2_sesame', OTHER: 'Swordfish_77' });
  const server = await serve(shop);
  const { analysis, catalog } = await analysed(server);
  expect(catalog.tables.map(({ name }) => name)).toEqual(expect.arrayContaining(['***.t', '***.t (2)']));
  expect(analysis.diagnostics).toHaveLength(1);
  expect(JSON.stringify([analysis, await server.data('columns')])).not.toMatch(/hunter2|swordfish/i);
});

test('after an edit, neither the page nor `why` points at a line', async () => {
  const shop = project({ 'transforms/a.sql': 'select 1,\n  nope' });
  await shop.cli('run');
  const { data } = await serve(shop);
  expect(await data('transform', 'default.a')).toMatchObject({ faultyLine: 2, isEditedSinceFault: false });
  expect((await shop.cli('why a')).stdout).toContain('2 |   nope');

  shop.write({ 'transforms/a.sql': 'select 1,\n  2 as innocent,\n  nope' });
  const { faultyLine, isEditedSinceFault } = await data('transform', 'default.a');
  expect([faultyLine, isEditedSinceFault]).toEqual([undefined, true]);
  const { stdout } = await shop.cli('why a');
  expect(stdout).toContain('the file has changed since');
  expect(stdout).not.toContain('innocent');
});

test('docs --no-columns says that it left the analysis out', async () => {
  const shop = copyOf();
  await shop.spawn('docs --no-columns').done;
  expect(shop.read('.etlcraft/docs.html')).toMatch(/"state":"left-out".*"isTraced":false/);
});
