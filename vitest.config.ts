import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/servers/**', 'test/browser/**'],
    globalSetup: ['test/support/build.ts'],
    maxWorkers: '100%',
    testTimeout: 60_000,
  },
});
