// Usage: node scripts/build.mjs [folder]. Bundles src/ into <folder>/dist.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const outdir = join(process.argv[2] ?? '.', 'dist');
rmSync(outdir, { recursive: true, force: true });

// Splitting keeps each command, and each driver, out of the others' start-up.
await build({
  entryPoints: { cli: 'src/cli/process.ts', index: 'src/index.ts' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  logLevel: 'warning',
});

// The page carries its libraries inside it, and so their licences too.
const PAGE_LIBRARIES = ['preact', '@dagrejs/dagre', 'croner', 'fastest-levenshtein'];
const licences = PAGE_LIBRARIES.map((name) => {
  const file = name === 'fastest-levenshtein' ? 'LICENSE.md' : 'LICENSE';
  return `/* ${name}\n\n${readFileSync(join('node_modules', name, file), 'utf8')}*/`;
});

await build({
  entryPoints: ['src/ui/page/main.tsx'],
  outdir: join(outdir, 'page'),
  bundle: true,
  minify: true,
  target: ['chrome111', 'firefox115', 'safari16.4'],
  legalComments: 'none',
  footer: { js: licences.join('\n') },
  logLevel: 'warning',
});
