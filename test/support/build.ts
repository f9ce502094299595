import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { buildSync } from 'esbuild';

/** Builds the command for the tests that start real processes, apart from `dist` and from other test runs. */
export default function setup({ provide }) {
  const folder = resolve('.build', String(process.pid));
  execFileSync(process.execPath, ['scripts/build.mjs', folder], { stdio: 'inherit' });
  cpSync('bin', `${folder}/bin`, { recursive: true });
  const outfile = `${folder}/killed-at-step.mjs`;
  const bundling = { bundle: true, format: 'esm', platform: 'node', packages: 'external' } as const;
  buildSync({
    entryPoints: ['test/support/killed-at-step.ts'],
    outfile,
    external: ['#validators'],
    ...bundling,
  });
  provide('killedAtStep', outfile);
  provide('etlcraft', `${folder}/bin/etlcraft.cjs`);
  return () => rmSync(folder, { recursive: true, force: true });
}
