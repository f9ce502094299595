import { defineConfig } from 'vitest/config';
import embedded from './vitest.config.ts';

export default defineConfig({
  test: {
    include: ['test/browser/**/*.test.ts'],
    globalSetup: ['test/support/build.ts'],
    fileParallelism: false,
    env: embedded.test?.env,
    execArgv: embedded.test?.execArgv,
    testTimeout: 90_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
