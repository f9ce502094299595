import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { found } from './support.ts';

/** Checks on Monday 2026-01-05. The dialect spares these tests a throwaway engine. */
async function check(files, settings = {}) {
  const shop = project({ 'etlcraft.yml': { name: 'test', dialect: 'redshift', ...settings }, ...files });
  shop.clock = { ...shop.clock, now: () => Date.parse('2026-01-05T12:00Z') };
  return shop.json('check');
}

const twoGroups = (early, other, more = {}) => ({
  'transforms/early/_group.yml': { schedule: early },
  'transforms/early/orders.sql': 'select 1 as id',
  'transforms/other/_group.yml': other,
  'transforms/other/customers.sql': 'select 1 as id',
  ...more,
});
const JOINED = {
  'transforms/early/shipping.sql': 'select id\nfrom orders\njoin customers using (id)',
  'transforms/early/report.sql': 'select id from shipping',
  'transforms/early/report.yml': { ready_by: '08:00' },
};

test('a join that waits for a late root is an error that names both', async () => {
  const result = await check(twoGroups({ at: '04:00' }, { schedule: { at: '09:00' } }, JOINED));
  expect(result.ok).toBe(false);
  expect(found(result)).toEqual(['late transforms/early/shipping.sql:3']);
  expect(result.diagnostics[0].message).toContain(
    'Mon 2026-01-05 it waits until 09:00 for the root other.customers',
  );
});

test.each([
  [{ at: '07:00' }, undefined],
  [{ at: ['07:00', '15:00'] }, undefined],
  [{ at: '09:00', days: ['saturday'] }, 'Sat 2026-01-10'],
  ['0 9 1 * *', 'Sun 2026-02-01'],
  ['0 9 29 2 *', 'Tue 2028-02-29'],
])('with a root at %j, the first late day is %s', async (schedule, day) => {
  const { diagnostics } = await check(twoGroups({ at: '04:00' }, { schedule }, JOINED), {
    timezone: 'Europe/Oslo',
  });
  expect(diagnostics.map(({ message }) => /on (\w+ [\d-]+)/.exec(message)[1])).toEqual(day ? [day] : []);
});

test('a root that is itself scheduled too late is reported at its promise', async () => {
  const yaml = { schedule: { at: '09:00' }, ready_by: '08:00' };
  const result = await check({ 'transforms/a.sql': 'select 1', 'transforms/a.yml': yaml });
  expect(found(result)).toEqual(['late transforms/a.yml:3']);
});

test('a transform that no tick reaches is a warning, unless it is paused or nothing is scheduled', async () => {
  const result = await check(
    twoGroups({ at: '04:00' }, {}, { 'transforms/other/next.sql': 'select id from customers' }),
  );
  expect(found(result)).toEqual([
    'never-runs transforms/other/customers.sql:1',
    'never-runs transforms/other/next.sql:1',
  ]);
  expect(result.diagnostics[1].message).toContain('the root other.customers has no schedule');
  expect(found(await check(twoGroups({ at: '04:00' }, { paused: true })))).toEqual([]);
  expect(found(await check({ 'transforms/a.sql': 'select 1' }))).toEqual([]);
});

test('a timetable too dense to follow is cut short, and what it did not reach is not blamed', async () => {
  const files = { 'transforms/busy/_group.yml': { schedule: { every: '1m' } } };
  for (let day = 1; day <= 28; day++) {
    files[`transforms/busy/t${day}.sql`] = 'select 1';
    files[`transforms/monthly/m${day}.sql`] = 'select 1';
    files[`transforms/monthly/m${day}.yml`] = { schedule: `0 4 ${day} * *` };
  }
  const { diagnostics, simulated } = await check(files, { min_schedule_minutes: 1 });
  expect(simulated.complete).toBe(false);
  expect(simulated.days).toBeLessThan(28);
  expect(diagnostics).toEqual([]);
});

test.each([
  [{ at: '04:00' }, { at: '09:00' }, undefined],
  [{ at: '09:00' }, { at: '04:00' }, undefined],
  [{ at: '04:00' }, { at: '04:00' }, undefined],
  [{ at: '04:00' }, { at: '09:00', days: ['saturday'] }, undefined],
  [{ at: '04:00' }, { at: ['09:00', '15:00'] }, 'Mon 2026-01-05 15:00'],
  [{ at: '04:00', days: ['monday'] }, { at: '09:00' }, 'Tue 2026-01-06 09:00'],
  ['0 4 * * 1-5', { at: '09:00' }, 'Sat 2026-01-10 09:00'],
])('a gate on %j from %j first starves on %s', async (upstream, schedule, when) => {
  const onGroup = twoGroups(upstream, { schedule, depends_on: [{ group: 'early' }] });
  const onTransform = twoGroups(
    upstream,
    { schedule },
    { 'transforms/other/customers.yml': { depends_on: [{ transform: 'orders', gate: true }] } },
  );
  for (const files of [onGroup, onTransform]) {
    const { diagnostics } = await check(files);
    const starved = { code: 'starved-gate', message: expect.stringContaining(`on ${when} it is skipped`) };
    expect(diagnostics).toMatchObject(when ? [starved] : []);
  }
});

test('a starved gate says when it last ran', async () => {
  const gated = { schedule: '0 9 1 * *', depends_on: [{ group: 'early' }] };
  const { diagnostics } = await check(twoGroups('0 4 1 1,2,3 *', gated));
  expect(diagnostics[0].message).toContain(
    'on Wed 2026-04-01 09:00 it is skipped, as there has been none since it ran on Sun 2026-03-01 09:00',
  );
});
