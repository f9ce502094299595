import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { buildSync } from 'esbuild';

/** Builds the command for the tests that start real processes, apart from `dist` and from other test runs. */
export default function setup({ provide }) {
  const folder = resolve('.build', String(process.pid));
  execFileSync(process.execPath, ['scripts/build.mjs', folder], { stdio: 'inherit' });
  cpSync('bin', `${folder}/bin`, { recursive: true });
  const outfile = `${folder}/killed-at-step.cjs`;
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  // Bundled as the command is, since loading the libraries file by file takes longer than a run.
  buildSync({
    entryPoints: ['test/support/killed-at-step.ts'],
    outfile,
    bundle: true,
    platform: 'node',
    external: [...Object.keys(dependencies), 'node-sql-parser'],
    minifyWhitespace: true,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__filename' },
  });
  provide('killedAtStep', outfile);
  provide('etlcraft', `${folder}/bin/etlcraft.cjs`);
  return () => rmSync(folder, { recursive: true, force: true });
}
