import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { expect, test } from 'vitest';

/** `ui`, `cli` and the library are peers above `app`. The command starts the page's server, so it comes after. */
const LAYERS = [
  'diagnostics',
  'sql',
  'template',
  'manifest',
  'schedule',
  'prepare',
  'gates',
  'compile',
  'postgres',
  'audit',
  'warehouse',
  'explain',
  'run',
  'check',
  'import',
  'app',
  'index.ts',
  'ui',
  'cli',
];
const MOST_FILES_IN_A_FOLDER = 16;

const sources = readdirSync('src', { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => {
    const text = readFileSync(join('src', file), 'utf8');
    const paths = [...text.matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, path]) => path);
    return { file, text, imports: paths.map((path) => join(dirname(file), path)) };
  });

const layerOf = (file) => file.split(sep)[0];

function importsWhere(isWrong) {
  return sources.flatMap(({ file, imports }) =>
    imports.filter((imported) => isWrong(file, imported)).map((imported) => `${file} imports ${imported}`),
  );
}

test('a folder imports only from those before it', () => {
  expect([...new Set(sources.map(({ file }) => layerOf(file)))].sort()).toEqual(LAYERS.toSorted());
  const position = (file) => LAYERS.indexOf(layerOf(file));
  expect(importsWhere((file, imported) => position(imported) > position(file))).toEqual([]);
});

test('no files import each other in a circle', () => {
  const left = new Map(sources.map(({ file, imports }) => [file, imports]));
  const isImported = (file) => [...left.values()].some((imports) => imports.includes(file));
  for (let before = Infinity; left.size < before; ) {
    before = left.size;
    for (const [file, imports] of left) {
      if (!imports.some((imported) => left.has(imported)) || !isImported(file)) left.delete(file);
    }
  }
  expect([...left.keys()]).toEqual([]);
});

test('no folder is a heap of files', () => {
  const folders = sources.map(({ file }) => dirname(file));
  const isHeap = (folder) => folders.filter((other) => other === folder).length > MOST_FILES_IN_A_FOLDER;
  expect([...new Set(folders)].filter(isHeap)).toEqual([]);
});

test('the command line and the library leave the store and the warehouse to the use cases', () => {
  const offenders = importsWhere(
    (file, imported) =>
      ['cli', 'index.ts'].includes(layerOf(file)) &&
      [join('audit', 'store.ts'), join('warehouse', 'index.ts')].includes(imported),
  );
  expect(offenders).toEqual([]);
});

test('only its own folder and the registry know an engine', () => {
  const engineOf = (file) => /^warehouse.engines.(\w+)[\\/]/.exec(file)?.[1];
  const isRegistry = (file) => dirname(file) === join('warehouse', 'engines');
  expect(
    importsWhere(
      (file, imported) => engineOf(imported) && engineOf(imported) !== engineOf(file) && !isRegistry(file),
    ),
  ).toEqual([]);

  const name = "'(duckdb|postgres|trino|snowflake|bigquery|redshift)'";
  const comparesName = new RegExp(
    [
      String.raw`([!=]==\s+|case |\.(includes|has|startsWith|endsWith)\()${name}`,
      String.raw`${name}\s+([!=]==|in )`,
      String.raw`${name}[^[\]]*\]\)?\.(includes|has)\(`,
    ].join('|'),
  );
  const mayCompare = (file) => /^(warehouse.engines|sql.dialects)/.test(file);
  const offenders = sources.filter(({ file, text }) => !mayCompare(file) && comparesName.test(text));
  expect(offenders.map(({ file }) => file)).toEqual([]);
});

test('only the entry points print, read the environment or exit', () => {
  const offenders = sources.filter(({ text }) =>
    /console\.\w+\(|process\.(env|exit|stdout|stderr|argv)/.test(text),
  );
  expect(offenders.map(({ file }) => file).sort()).toEqual([join('cli', 'process.ts'), 'index.ts']);
});

test('only its use case knows the importer', () => {
  const outsiders = importsWhere(
    (file, imported) => layerOf(imported) === 'import' && layerOf(file) !== 'import',
  );
  expect(outsiders).toEqual([`${join('app', 'setup', 'import.ts')} imports ${join('import', 'index.ts')}`]);
});
