import { defineConfig } from 'vitest/config';

/** They need no Trino. The tests of the audit store run here once more, on PostgreSQL. */
const POSTGRES_ONLY = [
  'test/store/**/*.test.ts',
  'test/servers/{postgres-*,*-postgres,pgbouncer}.test.ts',
  'test/servers/{actions,debug,environment-property,outages,schedulers,scripts,secrets,sources,team}.test.ts',
];

/** The files of a project share its servers, with their lists of sessions and environments, so they take turns. */
const SHARED = {
  globalSetup: ['test/servers/setup.ts'],
  fileParallelism: false,
  testTimeout: 180_000,
  hookTimeout: 180_000,
};

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts'],
    // scripts/test-servers.mjs runs them side by side.
    projects: [
      { test: { ...SHARED, name: 'postgres', include: POSTGRES_ONLY } },
      { test: { ...SHARED, name: 'trino', include: ['test/servers/**/*.test.ts'], exclude: POSTGRES_ONLY } },
    ],
  },
});
