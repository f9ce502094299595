import { expect, test } from 'vitest';
import { runOf, withActions } from '../ui/acting.ts';
import { BARRIER, closeBarrier, eventually, onPostgres } from './projects.ts';

test("the page's runs overlap on PostgreSQL, one is cancelled and retried, and no session is kept", async () => {
  const made = await onPostgres({
    'transforms/g/slow.sql': `create table slow as select 1 as n; ${BARRIER}`,
    'transforms/g/quick.sql': 'select 2 as n',
  });
  const barrier = await closeBarrier(made.url);
  const page = await withActions(made);
  await page.start(runOf('g.slow'));
  await barrier.reached();
  await page.start(runOf('g.quick'));
  await page.running.printed(/Run 2 succeeded/);
  expect(await page.start({ kind: 'cancel', run: 1 })).toMatchObject({ message: 'Run 1 was cancelled.' });
  await barrier.open();
  await page.perform({ kind: 'retry', run: 1 });

  expect(await made.query('select slow.n, quick.n from slow, quick')).toEqual([[1, 2]]);
  const others =
    'select 1 from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()';
  await eventually(() => made.query(others)).toEqual([]);
});
