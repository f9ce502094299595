import { expect, test } from 'vitest';
import { releasedContract, unpack } from './released.ts';
import { copyOf } from './support/project.ts';

releasedContract('duckdb', (project) => {
  unpack(project, 'duckdb/audit.db.gz', '.etlcraft/duckdb.db');
  unpack(project, 'duckdb/warehouse.duckdb.gz', 'warehouse.duckdb');
  return async (table) => (await project.query(`from shop.${table}`)).length;
});

test("a project that the release's init made runs unchanged", async () => {
  const shop = copyOf('fixtures/released/1/init');
  expect(await shop.cli('compile --strict')).toMatchObject({ status: 0 });
  expect((await shop.json('run')).transforms).toMatchObject(Array(9).fill({ status: 'success' }));
  expect(
    await shop.query('select city, orders, revenue::integer from transforms.city_sales order by city'),
  ).toEqual([
    ['Leeds', 3, 210],
    ['Lyon', 1, 40],
    ['Oslo', 1, 120],
  ]);
});
