import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf, statusesOf } from '../support/pipeline.ts';

keepWarehousesOpen();

const shop = () =>
  pipeline({
    groups: { run_1st: { schedule: { at: ['04:00', '12:00'] } }, run_next: { schedule: { at: '09:00' } } },
    transforms: {
      'run_1st.catalog_items': {},
      'run_1st.orders': { from: ['catalog_items'] },
      'run_next.customers': {},
      'run_next.order_shipping': { from: ['orders', 'customers'] },
    },
  });

describe('a link to a transform outside the plan', () => {
  test('lets a day run in three parts', async () => {
    const project = await shop();
    const ran = async (time) => Object.keys(await project.statuses(`run --at ${time}`)).sort();
    expect(await ran('04:00')).toEqual(['catalog_items', 'orders']);
    expect(await ran('09:00')).toEqual(['customers', 'order_shipping']);
    expect(await ran('12:00')).toEqual(['catalog_items', 'customers', 'order_shipping', 'orders']);
  });

  test('is waited for while it is queued in another run', async () => {
    const project = await shop();
    const early = await project.startHeld('run --at 04:00', 'catalog_items');
    const late = project.start('run --at 09:00 --format json');
    await late.printed(/order_shipping waits for run_1st.orders, which is queued in run 1/);
    await early.release();
    expect(statusesOf((await late.done).json)).toEqual({ customers: 'success', order_shipping: 'success' });
  });

  test('with no result on record, is satisfied if the tables exist', async () => {
    const project = await shop();
    expect(resultOf(await project.json('run --at 09:00'), 'order_shipping').reason).toBe(
      'run_1st.orders has no result on record, and its tables do not exist',
    );
    await project.query('create table orders as select 1 as n');
    expect((await project.statuses('run --at 09:00')).order_shipping).toBe('success');
  });

  test('blocks nothing while it is paused, and is ignored by a manual run', async () => {
    const project = await shop();
    await project.cli('run');
    await project.break('orders').cli('run --at 04:00');
    expect(await project.statuses('run -s order_shipping')).toEqual({ order_shipping: 'success' });
    await project.cli('pause orders');
    expect((await project.statuses('run --at 09:00')).order_shipping).toBe('success');
  });

  test('does not see a backfill', async () => {
    const project = await shop();
    await project.cli('run --at 04:00');
    const backfill = 'backfill --from 2026-01-01 --to 2026-01-01 -s orders';
    await project.break('orders').cli(backfill);
    const live = await project.mend('orders').startHeld(backfill, 'orders');
    expect((await project.statuses('run --at 09:00')).order_shipping).toBe('success');
    await live.release();
  });

  test.each([
    ['success', 'mend', ['success', 'success']],
    ['always', 'break', ['success', 'success']],
    ['has_data', 'mend', ['success', 'skipped']],
    ['has_data', 'empty', ['skipped', 'skipped']],
    ['failure', 'break', ['success', 'skipped']],
    ['failure', 'mend', ['skipped', 'skipped']],
  ])('of type %s, after `%s`, gives %j at two ticks', async (type, change, expected) => {
    const project = await pipeline({
      transforms: { 'g.a': {}, 'g.b': { schedule: { at: '09:00' }, depends_on: [{ transform: 'a', type }] } },
    });
    await project[change]('a').cli('run -s a');
    const atTick = async () => (await project.statuses('run --at 09:00')).b;
    expect([await atTick(), await atTick()]).toEqual(expected);
  });
});

describe('why', () => {
  test('follows a skip back to its first cause, and its commands mend it', async () => {
    const project = await shop();
    await project.break('catalog_items').cli('run --at 04:00');
    expect(await project.statuses('run --at 09:00')).toEqual({
      customers: 'success',
      order_shipping: 'skipped',
    });
    project.clock.set('10:00');
    const { stdout } = await project.cli('why order_shipping');
    expect(stdout).toMatch(
      /order_shipping was skipped .*09:00[\s\S]*select n from orders[\s\S]*because run_1st.orders was skipped .*04:00[\s\S]*because run_1st.catalog_items failed.*is broken[\s\S]*runs next at .*12:00/,
    );
    const { steps, remedies } = await project.json('why order_shipping');
    expect(steps[0]).toMatchObject({ file: 'transforms/run_next/order_shipping.sql', line: 2 });
    project.mend('catalog_items');
    for (const command of remedies[0].commands) await project.cli(command.replace('etlcraft ', ''));
    expect(await project.json('why order_shipping')).toMatchObject({ status: 'success', remedies: [] });
  });

  test('names the root that holds a transform, and a pause', async () => {
    const project = await shop();
    await project.cli('run --at 04:00');
    expect((await project.cli('why order_shipping')).stdout).toMatch(/was held.*run_next.customers.*09:00/);
    await project.cli('pause group:run_next --reason migration');
    const { stdout } = await project.cli('why order_shipping');
    expect(stdout).toMatch(/paused since.*migration[\s\S]*etlcraft resume group:run_next[\s\S]*No tick/);
  });

  test('follows a gate into its upstream group', async () => {
    const project = await shop();
    project.define('weekly.report', {}).setGroup('weekly', { depends_on: [{ group: 'run_1st' }] });
    await project.break('catalog_items').cli('run -s group:run_1st report');
    const { steps } = await project.json('why report');
    expect(steps.map(({ id }) => id)).toEqual(['weekly.report', 'run_1st', 'run_1st.catalog_items']);
    expect(steps[0].file).toBe('transforms/weekly/_group.yml');
  });
});
