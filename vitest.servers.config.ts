import { defineConfig } from 'vitest/config';
import embedded from './vitest.config.ts';

const POSTGRES_ONLY = [
  'test/servers/{postgres-*,*-postgres,pgbouncer}.test.ts',
  'test/servers/{actions,debug,environment-property,outages,schedulers,scripts,secrets,sources,team}.test.ts',
];

/** They share a cluster with `trino`. They never use its catalog `memory`, and `trino` writes to no other. */
const LAKES = ['test/servers/trino-{catalogs,iceberg,iceberg-contract,settings,snapshots}.test.ts'];

/** The files of a project share its servers, with their lists of sessions and environments, so they take turns. */
const SHARED = {
  globalSetup: ['test/servers/setup.ts'],
  fileParallelism: false,
  env: embedded.test?.env,
  execArgv: embedded.test?.execArgv,
  testTimeout: 180_000,
  hookTimeout: 180_000,
};

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts'],
    // scripts/test-servers.mjs runs them side by side.
    projects: [
      // The tests of the audit store run here once more, on PostgreSQL.
      { test: { ...SHARED, name: 'store', include: ['test/store/**/*.test.ts'], isolate: false } },
      { test: { ...SHARED, name: 'postgres', include: POSTGRES_ONLY } },
      { test: { ...SHARED, name: 'lakes', include: LAKES } },
      {
        test: {
          ...SHARED,
          name: 'trino',
          include: ['test/servers/**/*.test.ts'],
          exclude: [...POSTGRES_ONLY, ...LAKES],
        },
      },
    ],
  },
});
