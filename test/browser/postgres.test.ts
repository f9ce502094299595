import { afterAll, beforeAll, expect, test } from 'vitest';
import { createDatabase, type PostgresServer, startPostgres } from '../servers/postgres-server.ts';
import { queryPostgres } from '../servers/projects.ts';
import { eventfulProject } from '../support/eventful.ts';
import { open } from './support.ts';
import { tour } from './tour.ts';

let server: PostgresServer;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server?.stop());

test('the views and an action work on a PostgreSQL audit store', async () => {
  const url = await createDatabase(server.url);
  await tour(await eventfulProject({ audit: { type: 'postgres', url } }), open);
  const statuses = await queryPostgres(url, 'select status from etlcraft_audit.runs order by id');
  expect(statuses).toEqual([['success'], ['success']]);
});
