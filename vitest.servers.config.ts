import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // The tests of the audit store run here once more, on PostgreSQL.
    include: ['test/servers/**/*.test.ts', 'test/store/**/*.test.ts'],
    globalSetup: ['test/support/build.ts', 'test/servers/setup.ts'],
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
