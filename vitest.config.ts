import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/servers/**', 'test/browser/**'],
    globalSetup: ['test/support/build.ts', 'test/support/memory-folder.ts'],
    maxWorkers: '100%',
    // A worker loads and optimizes the product once, not for each file. So a test must undo what it does to the process.
    isolate: false,
    // Each core has a worker already, and DuckDB's threads spin as they wait. It takes their number from this variable.
    env: { SLURM_CPUS_ON_NODE: '1' },
    // Most of a check by the SQL parser would go on validating the 22 MB of it.
    execArgv: ['--wasm-lazy-validation'],
    testTimeout: 60_000,
  },
});
