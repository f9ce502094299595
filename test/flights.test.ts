import { rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { copyOf } from './support/project.ts';

const DATA = resolve('node_modules/vega-datasets/data');
const INCREMENTAL = ['daily.airport_days', 'daily.routes', 'daily.worst_delays'];

function flights() {
  const copy = copyOf('fixtures/flights');
  // The fixture's README has people make this link in place.
  rmSync(join(copy.root, 'data'), { force: true });
  symlinkSync(DATA, join(copy.root, 'data'));
  return copy;
}

async function succeed(copy, command) {
  const { status, stderr } = await copy.cli(command);
  expect(status, stderr).toBe(0);
}

test('check binds all but the two transforms that read files, with no data', async () => {
  const result = await copyOf('fixtures/flights').json('check');
  expect(result).toMatchObject({ ok: true, diagnostics: [], bound: 8 });
  expect(result.unchecked.map(({ transform }) => transform).sort()).toEqual([
    'landing.airports',
    'landing.flights',
  ]);
});

test('the reports agree with queries straight over the files', async () => {
  const copy = flights();
  await succeed(copy, 'run --date 2001-07-01');
  const raw = `'${DATA}/flights-3m.parquet'`;
  const pairs = [
    [
      'select state, flights, late_flights from reports.state_punctuality',
      `select state, count(*), count(case when delay > 14 then 1 end)
       from ${raw}, '${DATA}/airports.csv' where iata = origin group by state`,
    ],
    [
      'select origin, destination, flights from reports.busiest_routes',
      `select origin, destination, count(*) from ${raw} group by 1, 2 order by 3 desc, 1, 2 limit 10`,
    ],
    [
      'select day::varchar, flights, worst_delay from reports.network_days',
      `select strftime(date, '%Y-%m-%d'), count(*), max(delay) from ${raw} group by 1`,
    ],
    ['from reports.weekday_delays', `select isodow(date), round(avg(delay), 2) from ${raw} group by 1`],
  ];
  for (const [built, direct] of pairs) {
    const rows = await copy.query(`from (${built}) order by all`);
    expect(rows, built).toEqual(await copy.query(`from (${direct}) order by all`));
  }
  expect(await copy.query('select sum(flights) from daily.routes')).toEqual([[3_000_000]]);
});

test('incremental tables built day by day equal a full refresh', async () => {
  const copy = flights();
  const contents = async () => {
    const tables = [];
    for (const table of INCREMENTAL) tables.push(await copy.query(`from ${table} order by all`));
    return tables;
  };
  await succeed(copy, 'run --date 2001-01-02');
  await succeed(copy, 'run --date 2001-01-03 -s group:daily');
  // A day that is run twice must not count twice.
  await succeed(copy, 'backfill --from 2001-01-03 --to 2001-01-07 -s group:daily --allow-append');
  const dayByDay = await contents();
  expect(dayByDay[2]).toHaveLength(7);
  await succeed(copy, 'run --date 2001-01-07 -s group:daily --full-refresh');
  expect(await contents()).toEqual(dayByDay);
});
