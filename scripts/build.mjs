// Usage: node scripts/build.mjs [folder]. Bundles src/ into <folder>/dist.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const outdir = join(process.argv[2] ?? '.', 'dist');
rmSync(outdir, { recursive: true, force: true });

// Splitting keeps each command, and each driver, out of the others' start-up.
await build({
  entryPoints: { cli: 'src/cli/process.ts' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  logLevel: 'warning',
});
