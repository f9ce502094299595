// Usage: node scripts/build.mjs [folder]. Bundles src/ into <folder>/dist.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, transform } from 'esbuild';
import { writePostgresData } from './postgres-data.mjs';
import { copySqlParser } from './sql-parser.mjs';
import { writeValidators } from './validators.mjs';

const outdir = join(process.argv[2] ?? '.', 'dist');
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/** The licences of the packages inside a bundle, which must travel with it. */
function licencesIn({ metafile }) {
  const folders = Object.keys(metafile.inputs).flatMap(
    (file) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
  );
  return [...new Set(folders)].sort().map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(folder, file), 'utf8')}\n`;
  });
}

/**
 * In Node 20, each object that starts with a spread and adds keys has a hidden class of its own. js-yaml makes its
 * parser's state so, and takes twice as long. A first key, which the spread overwrites, avoids that.
 */
const steadyYamlState = {
  name: 'steady-yaml-state',
  setup(bundler) {
    bundler.onLoad({ filter: /js-yaml\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll('...DEFAULT_PARSER_OPTIONS,', 'filename: "", $&'),
    }));
  },
};

rmSync(outdir, { recursive: true, force: true });
writeValidators();
copySqlParser();
await writePostgresData();

// Splitting keeps each command, and each driver, out of the others' start-up. The libraries that every
// start needs are bundled, since loading them file by file takes longer than compiling a small project.
const command = await build({
  entryPoints: { cli: 'src/cli/process.ts', index: 'src/index.ts', analysis: 'src/ui/analysis/process.ts' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.12',
  external: Object.keys(dependencies),
  plugins: [steadyYamlState],
  outExtension: { '.js': '.cjs' },
  write: false,
  metafile: true,
  logLevel: 'warning',
});

// esbuild splits only ES modules, so each piece is then made CommonJS. Node loads that sooner, and without
// starting its thread pool, which the command sizes once it knows the number of connections.
mkdirSync(outdir, { recursive: true });
for (const { path, text } of command.outputFiles) {
  const { code } = await transform(text, {
    format: 'cjs',
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 120,
    platform: 'node',
    target: 'node20.12',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'moduleUrl' },
    banner: "'use strict';\nconst moduleUrl = require('node:url').pathToFileURL(__filename).href;",
  });
  writeFileSync(path, code);
}
writeFileSync(join(outdir, 'LICENSES.txt'), licencesIn(command).join('\n'));

const page = await build({
  entryPoints: ['src/ui/page/main.tsx'],
  outdir: join(outdir, 'page'),
  bundle: true,
  minify: true,
  target: ['chrome111', 'firefox115', 'safari16.4'],
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
});
// `docs` copies the script into users' files, so it holds its licences itself.
writeFileSync(join(outdir, 'page/main.js'), `/*\n${licencesIn(page).join('\n')}*/\n`, { flag: 'a' });
