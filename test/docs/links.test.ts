import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { filesUnder, linksOf, MANUAL, ROOT, read, sectionsOf } from './markdown.ts';

const PAGES = [...MANUAL, ...['dbt', 'flights', 'released'].map((name) => `fixtures/${name}/README.md`)];

function resolves(from: string, link: string): boolean {
  const [path, anchor] = link.split('#');
  const file = path ? join(dirname(from), path) : from;
  if (!existsSync(join(ROOT, file))) return false;
  return !anchor || sectionsOf(file).some((section) => section.anchor === anchor);
}

function relativeLinksOf(page: string): string[] {
  return linksOf(page).filter((link) => !/^[a-z]+:/.test(link));
}

test('every relative link leads to a file, and to a heading in it', () => {
  const links = PAGES.flatMap((page) => relativeLinksOf(page).map((link) => ({ page, link })));
  const broken = links.filter(({ page, link }) => !resolves(page, link));
  expect(links.length).toBeGreaterThan(100);
  expect(broken.map(({ page, link }) => `${page}: ${link}`)).toEqual([]);
});

test('every page of the manual that the code names exists', () => {
  const named = ['src', 'schemas'].flatMap(filesUnder).flatMap((file) => {
    const paths = read(file).match(/\bdocs\/[\w/-]+\.md(#[\w-]+)?/g) ?? [];
    return paths.map((path) => ({ file, path }));
  });
  expect(named).not.toEqual([]);
  expect(named.filter(({ path }) => !resolves('README.md', path))).toEqual([]);
});

test('links lead from the README to every page', () => {
  const reached = new Set(['README.md']);
  for (const page of reached) {
    const files = relativeLinksOf(page).map((link) => join(dirname(page), link.replace(/#.*/, '')));
    for (const file of files) if (MANUAL.includes(file)) reached.add(file);
  }
  expect(MANUAL.filter((page) => page.startsWith('docs/') && !reached.has(page))).toEqual([]);
});
