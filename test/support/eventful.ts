import { pipeline } from './pipeline.ts';

/**
 * A project with a week of everything that the page and the metrics report, from Monday 2026-01-05: ticks that ran,
 * failed, were missed and were passed over, a pause, and sources that are stale, missing and unchecked.
 */
export async function eventfulProject(target = {}) {
  const project = await pipeline({
    target,
    sources: {
      'raw.orders': { loaded_at: 'loaded', warn_after: '6h', error_after: '24h' },
      'raw.absent': { loaded_at: 'loaded', error_after: '24h' },
      'raw.notes': { description: '<b>Typed by hand</b>' },
    },
    groups: {
      nightly: { schedule: { at: '04:00' } },
      noon: {
        schedule: { at: '12:00' },
        catch_up: 'none',
        depends_on: [{ source: 'raw.orders', wait: '30m' }],
      },
    },
    transforms: {
      'nightly.orders': { sql: 'select count(*) as n from raw.orders' },
      'nightly.totals': { from: ['orders'] },
      'noon.report': {},
    },
  });
  project.env.USER = 'ann';
  await project.query(
    "create schema raw; create table raw.orders as select timestamp '2026-01-05' as loaded",
  );
  await project.tick('00:00');
  await project.tick('2026-01-06 04:00');
  await project.cli(['pause', 'group:noon', '--reason', '<i>vendor outage</i>']);
  await project.break('totals').tick('2026-01-07 04:00');
  return project;
}
