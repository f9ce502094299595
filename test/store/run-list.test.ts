import { expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline } from '../support/pipeline.ts';
import { serve } from '../ui/support.ts';

keepWarehousesOpen();

// What the page is told of runs. It is here so that it runs on both kinds of store.

const CHAIN = { 'raw.a': {}, 'mart.b': { from: ['a'] }, 'mart.c': { from: ['b'] } };
const commandsOf = ({ remedies }) => remedies.map(({ commands }) => commands.map(({ words }) => words));

test('runs are filtered, by dates of the project’s zone, and paged within a filter', async () => {
  const project = await pipeline({ transforms: CHAIN, timezone: 'Asia/Tokyo' });
  await project.cli('run');
  project.break('a').clock.set('2026-01-05 14:59');
  await project.cli('run -s a');
  project.clock.set('2026-01-05 15:00');
  await project.cli('mark group:mart --status success --reason checked');
  await project.mend('a').cli('backfill -s a --from 2025-01-01 --to 2025-02-21');
  const { data, ask } = await serve(project);
  const ids = async (key) => (await data('runs', key)).runs.map(({ id }) => id);

  expect(await ids('group=mart')).toEqual([3, 1]);
  expect(await ids('status=failed')).toEqual([2]);
  expect(await ids('kind=manual')).toEqual([2, 1]);
  expect(await ids('to=2026-01-05')).toEqual([2, 1]);
  expect(await ids('from=2026-01-06&group=mart')).toEqual([3]);
  expect(await ids('group=raw&status=success&kind=manual')).toEqual([1]);
  expect(await ids(`group=${encodeURIComponent("%' or ''='")}`)).toEqual([]);

  expect(await data('runs', 'kind=backfill')).toMatchObject({ hasNewer: false, hasOlder: true });
  const last = await data('runs', 'kind=backfill&before=6');
  expect(last).toMatchObject({ runs: [{ id: 5 }, { id: 4 }], hasNewer: true, hasOlder: false });
  expect(await ids('kind=backfill&after=5')).toEqual(await ids('kind=backfill'));
  const middle = await data('runs', 'group=raw&after=2');
  expect([middle.runs[0].id, middle.runs.at(-1).id, middle.hasNewer, middle.hasOlder]).toEqual([
    53,
    4,
    true,
    true,
  ]);
  expect(await data('runs', 'group=mart&before=999999999999999')).toMatchObject({ hasNewer: false });

  for (const key of ['status=good', 'from=2026-02-30', 'group=%00', 'before=1&after=1', 'colour=red'])
    expect((await ask(`/data/runs?key=${encodeURIComponent(key)}`)).status, key).toBe(404);
  expect((await data('run', '3')).interventions).toMatchObject([
    { what: 'mark group mart', note: 'checked' },
  ]);
});

test('a run that failed through an earlier one names it, until another run has built the cause', async () => {
  const project = await pipeline({
    transforms: { ...CHAIN, 'mart.b': { from: ['a'], schedule: '0 2 * * *' } },
  });
  await project.break('a').cli('run -s a');
  await project.tick('01:00');
  expect(await project.tick('02:00')).toMatchObject([{ run: 2, status: 'failed' }]);
  const { data } = await serve(project);
  expect((await data('run', '1')).obstacles).toEqual([]);
  const [obstacle, ...others] = (await data('run', '2')).obstacles;
  expect(others).toEqual([]);
  expect(obstacle).toMatchObject({
    stopped: ['mart.b'],
    firstCause: { unit: { name: 'raw.a' }, run: 1, because: expect.stringContaining('a is broken') },
  });
  expect(commandsOf(obstacle)).toEqual([['retry 1', 'retry 2']]);

  await project.mend('a').cli('run -s a');
  expect((await data('run', '2')).obstacles.map(commandsOf)).toEqual([[['retry 2']]]);
  expect(await project.json('retry 2')).toMatchObject({ status: 'success' });
  expect((await data('run', '2')).obstacles).toEqual([]);
});

test('`history` names the groups of each run, and who started and retried one', async () => {
  const project = await pipeline({ transforms: CHAIN });
  project.env.USER = 'ada';
  await project.break('b').cli('run');
  project.env.USER = 'bob';
  await project.cli('retry 1');
  expect((await project.json('history')).runs[0].groups).toEqual([
    { id: 'raw', status: 'success' },
    { id: 'mart', status: 'failed' },
  ]);
  expect((await project.json('history --run 1')).interventions).toMatchObject([{ action: 'retry' }]);
  expect((await project.cli('history --run 1')).stdout).toMatch(
    /by ada@.*Stepped in:\n.*bob@\S+ +retry run 1/s,
  );
});
