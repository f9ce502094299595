import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { expect, test } from 'vitest';

const LAYERS =
  'diagnostics sql template manifest schedule compile gates audit explain warehouse run check ui cli index.ts'.split(
    ' ',
  );

const sources = readdirSync('src', { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => ({ file, layer: file.split(sep)[0], text: readFileSync(join('src', file), 'utf8') }));

test('a folder imports only from those before it', () => {
  expect([...new Set(sources.map(({ layer }) => layer))].sort()).toEqual(LAYERS.toSorted());
  const backwards = sources.flatMap(({ file, layer, text }) =>
    [...text.matchAll(/(?:from |import\()'(\.[^']+)'/g)]
      .map(([, path]) => join(dirname(file), path))
      .filter((imported) => LAYERS.indexOf(imported.split(sep)[0]) > LAYERS.indexOf(layer))
      .map((imported) => `${file} imports ${imported}`),
  );
  expect(backwards).toEqual([]);
});

test('only the entry points print, read the environment or exit', () => {
  const offenders = sources.filter(({ text }) =>
    /console\.\w+\(|process\.(env|exit|stdout|stderr|argv)/.test(text),
  );
  expect(offenders.map(({ file }) => file).sort()).toEqual([join('cli', 'process.ts'), 'index.ts']);
});
