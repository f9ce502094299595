// The reference pages that list names: each has all that the product has, and no others.
import { expect, test } from 'vitest';
import { DIAGNOSTIC_CODES } from '../../src/diagnostics/diagnostic.ts';
import * as library from '../../src/index.ts';
import { project } from '../support/project.ts';
import { codeIn, filesUnder, proseOf, read, rowsWith } from './markdown.ts';

/** The first word of each piece of code in this column of a page's tables. */
function documented(page: string, column: string): Set<string> {
  const cells = rowsWith(column, proseOf(`docs/${page}.md`)).flatMap((row) => codeIn(row[column]));
  return new Set(cells.map((code) => /[\w-]+/.exec(code)?.[0] ?? code));
}

function matches(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([whole, name]) => name ?? whole);
}

function offeredIn(help: string, list: RegExp): string[] | undefined {
  return list.exec(help)?.[1]?.split(/, | and /);
}

test('diagnostics', () => {
  expect(documented('diagnostics', 'Code')).toEqual(new Set(DIAGNOSTIC_CODES));
});

test("the library's exports and options", () => {
  expect(documented('library', 'Export')).toEqual(new Set(Object.keys(library)));
  const options = matches(read('src/index.ts'), /^export interface \w+Options .*?^\}/gms).join('\n');
  expect(documented('library', 'Option')).toEqual(new Set(matches(options, /^ {2}(\w+)\??:/gm)));
});

test('metrics', () => {
  expect(documented('metrics', 'Gauge')).toEqual(
    new Set(matches(read('src/ui/metrics.ts'), /etlcraft_\w+/g)),
  );
});

test('environment variables', () => {
  const source = filesUnder('src').map(read).join('\n');
  const used = [
    ...matches(source, /\bETLCRAFT_[A-Z_]+/g),
    ...matches(source, /standIn\(['`]([A-Z_]+)/g).map((name) => `ETLCRAFT_${name}`),
    ...matches(source, /\benv\.(?!PATH\b)([A-Z_]+)\b/g),
    ...matches(read('src/run/commands/variables.ts'), /([A-Z_]{4,}):/g),
  ];
  expect(documented('environment-variables', 'Variable')).toEqual(new Set(used));
});

test.each([
  ['Name', '{{ unheard_of }}', /can name (.*?)\./],
  ['Helper', '{{ unheard_of 1 }}', /Helpers: (.*?)\./],
  ['Block', '{{#unheard_of 1}}{{/unheard_of}}', /blocks are (.*?)\./],
])('templates: the column %s has what a refusal offers', async (column, template, offer) => {
  const { diagnostics } = await project({ 'transforms/a.sql': `select ${template}` }).json('compile');
  expect(documented('template-reference', column)).toEqual(new Set(offeredIn(diagnostics[0].help, offer)));
});

test('the methods of selectors', async () => {
  const { error } = await project({ 'transforms/a.sql': 'select 1' }).json('ls -s unheard_of:x');
  const selectors = rowsWith('Selector', proseOf('docs/commands.md')).map((row) => row.Selector);
  expect(new Set(matches(selectors.join(' '), /(\w+):/g))).toEqual(
    new Set(offeredIn(error.help, /methods are (.*?)\./)),
  );
});
