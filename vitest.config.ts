import { defineConfig } from 'vitest/config';

const SLOW = [
  // Nearly every test of these starts a process: the command, an engine for `check`, or the page's analysis.
  'test/check/{bind,bind-postgres,confirm,declared-columns,diff-columns,lineage,simulate,unit-tests}.test.ts',
  'test/commands/processes.test.ts',
  'test/tutorial.test.ts',
  'test/ui/**/*.test.ts',
  // Long random histories, sweeps over every fixture, size limits and whole projects.
  'test/check/workflow.test.ts',
  'test/compile/limits.test.ts',
  'test/environment/property.test.ts',
  'test/flights.test.ts',
  'test/import/bakery.test.ts',
  'test/intervals/property.test.ts',
  'test/run/appends-property.test.ts',
  'test/run/written.test.ts',
  'test/store/gate-model.test.ts',
  'test/store/tick-histories.test.ts',
];

const common = {
  maxWorkers: '100%',
  // A worker loads and optimizes the product once, not for each file. So a test must undo what it does to the process.
  isolate: false,
  // Each core has a worker already, and DuckDB's threads spin as they wait. It takes their number from this variable.
  env: { SLURM_CPUS_ON_NODE: '1' },
  // Most of a check by the SQL parser would go on validating and optimizing its 22 MB of WebAssembly.
  execArgv: ['--wasm-lazy-validation', '--wasm-tiering-budget=200000000'],
  testTimeout: 60_000,
};

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts', 'test/support/memory-folder.ts'],
    projects: [
      {
        test: {
          ...common,
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: ['test/servers/**', 'test/browser/**', ...SLOW],
        },
      },
      { test: { ...common, name: 'slow', include: SLOW } },
    ],
  },
});
