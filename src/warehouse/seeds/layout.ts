import type { Seed } from '../../manifest/types.ts';
import { putInYaml, SeedProblem } from './problem.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const LINES_SAMPLED = 50;

export interface Layout {
  delimiter: string;
  /** How many lines come before the header. */
  skip: number;
  /** How many fields the header has. */
  width: number;
}

/** Finds the header and its delimiter. DuckDB's sniffer would do so too, but drops lines without a word. */
export function layoutOf(seed: Seed, text: string): Layout {
  const { options } = seed;
  const lines = text.split('\n');
  const isFiller = (line: string) =>
    /^[\s,;|]*$/.test(line) || (Boolean(options.comment) && line.startsWith(String(options.comment)));
  const skip = lines.findIndex((line, index) => index >= Number(options.skip ?? 0) && !isFiller(line));
  if (skip < 0)
    throw new SeedProblem(`${seed.file} is empty.`, 'Give it a line of column names, or remove it.');

  const records = maskQuoted(lines.slice(skip).join('\n'), String(options.quote ?? '"')).split(
    '\n',
    LINES_SAMPLED,
  );
  const filled = records.filter((record) => !isFiller(record));
  const stated = (options.delim ?? options.sep)?.toString().replace('\\t', '\t');
  const delimiter = stated ?? likeliestDelimiter(filled);
  const fieldsOf = (record: string) => record.split(delimiter);
  const named = (record: string) => fieldsOf(record).filter((field) => field.trim() !== '').length;

  const [first = ''] = records;
  const widest = Math.max(...filled.map(named));
  const isNarrow = named(first) === 1 || fieldsOf(first).length < usualWidth(filled, delimiter);
  const headerAt = records.findIndex((record) => named(record) === widest);
  if (options.skip === undefined && options.header !== false && isNarrow && headerAt > 0) {
    throw titleProblem(seed, lines, skip, skip + headerAt, named(first) === 1);
  }
  return { delimiter, skip, width: fieldsOf(first).length };
}

/** Hides quoted fields, so that delimiters and line ends inside them do not count. */
function maskQuoted(text: string, quote: string): string {
  if (quote === '') return text;
  return text
    .split(quote)
    .filter((_, index) => index % 2 === 0)
    .join('q');
}

/** The one that splits most lines into the same number of fields; the header breaks a tie. */
function likeliestDelimiter(records: string[]): string {
  const scored = DELIMITERS.map((delimiter) => {
    const width = usualWidth(records, delimiter);
    const agreeing = records.filter((record) => record.split(delimiter).length === width).length;
    const headerWidth = records[0]?.split(delimiter).length ?? 1;
    return { delimiter, agreeing: width > 1 ? agreeing : 0, headerWidth };
  });
  const inHeader = scored.filter((candidate) => candidate.headerWidth > 1);
  const ranked = (inHeader.length > 0 ? inHeader : scored).toSorted(
    (a, b) => b.agreeing - a.agreeing || b.headerWidth - a.headerWidth,
  );
  return ranked[0]?.delimiter ?? ',';
}

function usualWidth(records: string[], delimiter: string): number {
  const counts = new Map<number, number>();
  for (const record of records) {
    const width = record.split(delimiter).length;
    counts.set(width, (counts.get(width) ?? 0) + 1);
  }
  return [...counts].toSorted((a, b) => b[1] - a[1])[0]?.[0] ?? 1;
}

function titleProblem(
  seed: Seed,
  lines: string[],
  at: number,
  headerAt: number,
  single: boolean,
): SeedProblem {
  const otherwise = single
    ? 'If the file has one column, quote the values that hold a delimiter.'
    : 'Otherwise quote the values that hold a delimiter.';
  return new SeedProblem(
    `Line ${at + 1} (${JSON.stringify(lines[at]?.slice(0, 60))}) has fewer names than line ${headerAt + 1} has fields, so it looks like a title above the header.`,
    `If it is, ${putInYaml(seed.file, `options: {skip: ${headerAt}}`)}. ${otherwise}`,
    at + 1,
  );
}
