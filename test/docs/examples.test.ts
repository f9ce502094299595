// What a reader would copy from any page of the manual.
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { type SchemaName, schemaErrors } from '../../src/manifest/schemas.ts';
import { refusalOf } from './command-line.ts';
import { codeBlocksOf, codeIn, MANUAL, proseOf } from './markdown.ts';

const BLOCKS = MANUAL.flatMap(codeBlocksOf);

/** At a prompt, in a crontab or in a unit file. */
const COMMAND = /(?:^ *(?:\$ )?(?:npx (?:--no )?)?|&& |\* |bin\/)etlcraft(?:\.cjs)? (.*)/gm;

/** Where a piece of YAML can stand: the schema of a file, and such a file with the piece in it. */
const PLACES: [SchemaName, (piece: object) => object][] = [
  ['project', (piece) => piece],
  ['project', (piece) => ({ targets: { prod: piece } })],
  ['transform', (piece) => piece],
  ['group', (piece) => piece],
  ['seed', (piece) => piece],
];

/** A piece may leave out what every project and every target has. */
function faultsOf(file: SchemaName, value: object): string[] {
  const isLeftOut = ({ params }) =>
    file === 'project' && ['name', 'warehouse'].includes(params.missingProperty);
  const errors = schemaErrors(file, value).filter((error) => !isLeftOut(error));
  return errors.map(
    ({ instancePath, message, params }) => `${instancePath} ${message} ${JSON.stringify(params)}`,
  );
}

/** In the place that suits it best. Another tool's YAML, such as a workflow or Prometheus's rules, has none. */
function faultsOfYaml(text: string): string[] | undefined {
  const piece = parse(text);
  if (Array.isArray(piece) || ['jobs', 'groups', 'models'].some((key) => key in piece)) return undefined;
  const faults = PLACES.map(([file, holding]) => faultsOf(file, holding(piece)));
  return faults.sort((a, b) => a.length - b.length)[0];
}

test('the YAML passes the schemas', () => {
  const yaml = BLOCKS.filter(({ language }) => /^ya?ml\b/.test(language));
  const placed = yaml
    .map(({ place, text }) => ({ place, faults: faultsOfYaml(text) }))
    .filter(({ faults }) => faults);
  expect(placed.length).toBeGreaterThan(30);
  expect(placed.filter(({ faults }) => faults?.length)).toEqual([]);
});

test.each(['retrys: 2', 'materialize: tabel', 'targets: { prod: { notify: [{ webhok: x }] } }'])(
  'YAML such as `%s` would be caught',
  (text) => expect(faultsOfYaml(text)).toHaveLength(1),
);

test('the command lines in code blocks parse', async () => {
  const lines = BLOCKS.flatMap(({ place, text }) =>
    [...text.replaceAll('\\\n', ' ').matchAll(COMMAND)].map(([, line = '']) => ({ place, line })),
  );
  expect(lines.length).toBeGreaterThan(50);
  for (const { place, line } of lines)
    expect.soft((await refusalOf(line))?.message, `${place}: ${line}`).toBeUndefined();
});

test('a command that the text mentions exists, with those flags', async () => {
  for (const page of MANUAL) {
    const mentions = codeIn(proseOf(page)).filter((code) => /^etlcraft [a-z]/.test(code));
    for (const mention of new Set(mentions)) {
      const refusal = await refusalOf(mention.replace('etlcraft ', ''));
      expect.soft(refusal?.code ?? '', `${page}: ${mention}`).not.toMatch(/unknown/);
    }
  }
});
