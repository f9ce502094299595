import { describe, expect, onTestFinished, test } from 'vitest';
import { BARRIER, closeBarrier, onPostgres, statuses } from './projects.ts';
import { proxyTo } from './proxy.ts';
import { countingProxy } from './round-trips.ts';

const CHAIN = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const START = /insert into attempts.*commit/s;
const END = /update attempts set status.*commit/s;

/** The median number of trips from one table's CREATE to the next. The heartbeat adds one now and then. */
function tripsPerTransform(trips: string[]): number {
  const creations = CHAIN.map((n) => trips.findIndex((sent) => sent.includes(`"t${n}" as select`)));
  expect(creations).not.toContain(-1);
  const counts = creations.slice(1).map((at, index) => at - creations[index]);
  return counts.toSorted((a, b) => a - b)[counts.length / 2 - 1];
}

test.each([
  ['a bare query', (n) => `select id from t${n - 1}`],
  ['a script', (n) => `drop table if exists t${n}; create table t${n} as select id from t${n - 1}`],
])('%s gets five more round trips in its first build, and six in a rebuild', async (_, sqlOf) => {
  const project = await onPostgres(
    Object.fromEntries(CHAIN.map((n) => [`transforms/g/t${n}.sql`, sqlOf(n)])),
  );
  await project.query('create table t0 as select 1 as id');
  const proxy = await countingProxy(project.url);
  onTestFinished(proxy.close);
  Object.assign(project.env, { WAREHOUSE_URL: proxy.url, AUDIT_URL: proxy.url });
  for (const added of [5, 6]) {
    expect(await project.json('run')).toMatchObject({ status: 'success' });
    expect(tripsPerTransform(proxy.takeTrips())).toBe(1 + added);
  }
});

describe('a write that is sent to the store all at once', () => {
  /** `second` waits at the barrier, if that is closed. */
  async function twoTables() {
    const project = await onPostgres({
      'transforms/g/first.sql': 'select 1 as id',
      'transforms/g/second.sql': `create table second as select id from first; ${BARRIER}`,
    });
    const proxy = await proxyTo(project.url);
    project.env.AUDIT_URL = proxy.url;
    const attempts = () =>
      project.query('select unit, status from etlcraft_audit.attempts order by sequence');
    return { project, proxy, attempts };
  }

  test.each([
    ['start', 'lose-request', START],
    ['start', 'lose-answer', START],
    ['end', 'lose-request', END],
    ['end', 'lose-answer', END],
  ] as const)("an attempt's %s, with %s, is recorded once", async (_, fault, pattern) => {
    const { project, proxy, attempts } = await twoTables();
    const [, report] = await Promise.all([proxy.at(pattern, fault), project.json('run')]);
    expect(statuses(report)).toEqual({ first: 'success', second: 'success' });
    expect(await attempts()).toEqual([
      ['transform:g.first', 'success'],
      ['transform:g.second', 'success'],
    ]);
  });

  test('changes nothing if it arrives after it was repeated', async () => {
    const { project, proxy } = await twoTables();
    const barrier = await closeBarrier(project.url);
    void proxy.at(START, 'hold-up');
    const running = project.json('run');
    await barrier.reached();
    await proxy.deliver();
    const leases = await project.query('select table_name from etlcraft_audit.table_leases');
    await barrier.open();
    expect(statuses(await running)).toEqual({ first: 'success', second: 'success' });
    expect(leases).toEqual([['public.second']]);
  });

  test.each([
    ["update etlcraft_audit.runs set owner = 'another'", /has taken over run 1/],
    ["update etlcraft_audit.store set id = 'another'", /deleted or replaced/],
    ['update etlcraft_audit.scopes set sequence = 1', /deleted or replaced/],
  ])('records nothing after: %s', async (change, message) => {
    const { project, attempts } = await twoTables();
    const barrier = await closeBarrier(project.url);
    const running = project.cli('run');
    await barrier.reached();
    await project.query(change);
    await barrier.open();
    expect(await running).toMatchObject({ status: 3, stderr: expect.stringMatching(message) });
    expect((await attempts()).at(-1)).toEqual(['transform:g.second', 'running']);
  });
});
