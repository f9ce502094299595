// Reads as much of the manual's Markdown as its tests need: code blocks, headings, links and tables.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '../..');

export const MANUAL = [
  'README.md',
  'project-template/README.md',
  ...filesUnder('docs').filter((file) => file.endsWith('.md')),
];

export interface CodeBlock {
  language: string;
  text: string;
  /** The file and line of its opening fence. */
  place: string;
}

/** A row of a table, by the headers of its columns. */
export type Row = Record<string, string>;

export interface Section {
  heading: string;
  anchor: string;
  /** Up to the next heading of any level, without code blocks. */
  prose: string;
}

const FENCED = /^( *)(`{3,})(.*)\n([\s\S]*?)^\1\2$/gm;
const CODE = /(`+)(.+?)\1/g;

export function read(file: string): string {
  return readFileSync(join(ROOT, file), 'utf8');
}

export function filesUnder(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name).slice(ROOT.length + 1));
}

export function codeBlocksOf(file: string): CodeBlock[] {
  const page = read(file);
  return [...page.matchAll(FENCED)].map(({ 3: language = '', 4: text = '', index }) => ({
    language: language.trim(),
    text,
    place: `${file}:${page.slice(0, index).split('\n').length}`,
  }));
}

export function sectionsOf(file: string): Section[] {
  const seen = new Map<string, number>();
  const parts = proseOf(file).split(/^#+ /m).slice(1);
  return parts.map((part) => {
    const [heading = '', ...lines] = part.split('\n');
    const slug = slugOf(heading);
    const repeats = seen.get(slug) ?? 0;
    seen.set(slug, repeats + 1);
    return { heading, anchor: repeats ? `${slug}-${repeats}` : slug, prose: lines.join('\n') };
  });
}

export function linksOf(file: string): string[] {
  const links = proseOf(file)
    .replace(CODE, 'code')
    .matchAll(/\]\(([^)\s]+)\)/g);
  return [...links].map(([, target = '']) => target);
}

/** The rows of every table in the text that has this column. */
export function rowsWith(header: string, prose: string): Row[] {
  const tables = prose.match(/(^\|.*\n?)+/gm) ?? [];
  return tables.flatMap((table) => {
    const [headers = [], , ...rows] = table.trim().split('\n').map(cellsOf);
    if (!headers.includes(header)) return [];
    return rows.map((cells) => Object.fromEntries(headers.map((name, at) => [name, cells[at] ?? ''])));
  });
}

/** What stands in backquotes. */
export function codeIn(text = ''): string[] {
  return [...text.matchAll(CODE)].map(([, , code = '']) => code);
}

export function proseOf(file: string): string {
  return read(file).replace(FENCED, '');
}

function cellsOf(line: string): string[] {
  const cells = line.split(/(?<!\\)\|/).slice(1, -1);
  return cells.map((cell) => cell.trim().replaceAll('\\|', '|'));
}

/** As GitHub makes it. */
function slugOf(heading: string): string {
  return heading
    .replace(/\]\([^)]*\)/g, '')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, '')
    .replaceAll(' ', '-');
}
