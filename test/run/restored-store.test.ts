import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf, statusesOf } from '../support/pipeline.ts';

keepWarehousesOpen();

const APPEND = "create table if not exists ev (d date); insert into ev values ('{{ run_date }}')";

/** Ticks on the 5th, 6th and 7th, and then puts the store back as it was after the first. */
async function restored(sql = APPEND) {
  const project = await pipeline({
    groups: { g: { schedule: { at: '04:00' }, catch_up: 'each' } },
    transforms: { 'g.ev': { sql }, 'g.total': { sql: 'select count(*) as n from ev' }, 'g.other': {} },
  });
  const [store, copy] = ['.etlcraft', '.copy'].map((folder) => join(project.root, folder));
  await project.tick('03:00');
  await project.tick('04:00');
  cpSync(store, copy, { recursive: true });
  await project.tick('2026-01-06 04:00');
  await project.tick('2026-01-07 04:00');
  rmSync(store, { recursive: true });
  cpSync(copy, store, { recursive: true });
  project.clock.set('09:00');
  return project;
}

const days = async (project) => (await project.query('select day(d) from ev order by 1')).flat();

test('markers that the store does not know stop scheduled appends until a person confirms', async () => {
  const project = await restored();
  const stopped = { ev: 'failed', total: 'skipped', other: 'success' };
  expect((await project.tick('09:00')).map(statusesOf)).toEqual([stopped, stopped]);
  const [later] = await project.tick('2026-01-08 04:00');
  expect(resultOf(later, 'ev').reason).toMatch(/2 commits from Tue 2026-01-06 04:00 to Wed 2026-01-07 04:00/);
  expect((await project.cli('retry')).status).toBe(1);
  expect(await days(project)).toEqual([5, 6, 7]);
  expect((await project.cli('status')).status).toBe(1);
  expect((await project.cli('why total')).stdout).toContain('etlcraft confirm');

  const [, command] = /`etlcraft (confirm.*)`/.exec(resultOf(later, 'ev').reason);
  expect((await project.json(command)).confirmed).toMatchObject([{ commits: 2 }]);
  expect((await project.cli(`retry ${later.run}`)).status).toBe(0);
  expect((await project.tick('2026-01-09 04:00'))[0].status).toBe('success');
  expect(await days(project)).toEqual([5, 6, 7, 8, 9]);
  expect((await project.json('confirm')).confirmed).toEqual([]);
  expect((await project.json('history')).interventions.map(({ action }) => action)).toContain('confirm');
});

test('confirming first does not let the ticks that had run append again', async () => {
  const project = await restored();
  await project.cli('confirm');
  await project.tick('2026-01-08 04:00');
  expect(await days(project)).toEqual([5, 6, 7, 8]);
});

test('a manual run in between warns, and does not hide the gap from the next tick', async () => {
  const project = await restored();
  expect((await project.cli('run -s other')).stderr).toMatch(/does not know[\s\S]*etlcraft confirm/);
  await project.tick('10:00');
  expect(await days(project)).toEqual([5, 6, 7]);
});

test('a project that is safe to repeat goes on by itself', async () => {
  const project = await restored(
    APPEND.replace('insert', "delete from ev where d = '{{ run_date }}'; insert"),
  );
  expect((await project.tick('09:00')).map(({ status }) => status)).toEqual(['success', 'success']);
  expect(await days(project)).toEqual([5, 6, 7]);
});

test('history that was pruned is no gap', async () => {
  const project = await pipeline({
    groups: { g: { schedule: { at: '04:00' } } },
    transforms: { 'g.ev': { sql: APPEND } },
  });
  for (const day of ['05 03', '05 04', '06 04', '07 04']) await project.tick(`2026-01-${day}:00`);
  project.clock.set('09:00');
  await project.cli('backfill --from 2026-01-01 --to 2026-01-02 -s ev --allow-append');
  project.clock.set('12:00');
  expect((await project.json('prune --keep 1h')).removed).toBeGreaterThan(0);
  expect((await project.tick('2026-01-08 04:00'))[0].status).toBe('success');
});
