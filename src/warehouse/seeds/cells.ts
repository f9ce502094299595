import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Seed } from '../../manifest/types.ts';
import { quoteLiteral } from '../../sql/index.ts';
import { SqlError } from '../errors.ts';
import { type Session, scalar } from '../session.ts';
import { decodeSeed, markedEncoding } from './file.ts';
import { type Layout, layoutOf } from './layout.ts';
import { putInYaml, SeedProblem, type SeedWarning } from './problem.ts';

/** The temporary table in DuckDB that holds the file's rows as text, in the columns c0, c1 and so on. */
export const CELLS = 'temp.main._etlcraft_cells';
export const IS_FIRST_ROW = `rowid = (select min(rowid) from ${CELLS})`;
const SPACE = String.raw`\s\v\pZ\x{feff}`;
/** Around text that was copied from Markdown. The first line end is kept, so that lines keep their numbers. */
const CODE_FENCE = /^```\w*([\r\n].*\n)```\s*$/s;

/** A file that has been split into `CELLS`. Whatever reads it further adds to `assumed` and `warnings`. */
export interface Cells extends Layout {
  duckDb: Session;
  seed: Seed;
  /** By field; empty where the header has no name. */
  names: string[];
  assumed: string[];
  warnings: SeedWarning[];
  /** The first line below the header that has this value as a field. */
  lineOf(value: string): number | undefined;
}

export const literal = (text: string) => quoteLiteral(text, 'duckdb');
export const trimmed = (cell: string) => `regexp_replace(${cell}, '^[${SPACE}]+|[${SPACE}]+$', '', 'g')`;

/** Has DuckDB split the file, and takes out the header, the empty rows and the words for null. */
export async function readCells(duckDb: Session, seed: Seed, bytes: Buffer): Promise<Cells> {
  const decoded = decodeSeed(seed, bytes);
  const fenced = CODE_FENCE.exec(decoded)?.[1];
  const text = (fenced ?? decoded).replace(/\r\n?/g, '\n');
  const layout = layoutOf(seed, text);
  const body = text.replace(new RegExp(`^(?:[^\\n]*\\n){${layout.skip}}`), '');
  const fields = Array.from({ length: layout.width }, (_, index) => `c${index}`);
  // DuckDB passes over an empty line, but not over one of spaces. Quoted values are left alone.
  const { verbatim } = seed.options;
  const hasBlankLines = !verbatim && /\n(?:[ \t]*\n|[ \t]+$)/.test(body);
  await split(duckDb, seed, layout, hasBlankLines ? body.replace(/("[^"]*")|^[ \t]+$/gm, '$1') : body);

  const isEmpty = `if(c0 >= '!' and c0 < '~', false, ${trimmed(`concat(${fields})`)} = '')`;
  const emptyRows = verbatim ? 0 : await duckDb.run(`delete from ${CELLS} where ${isEmpty}`);
  const assumed = [
    markedEncoding(bytes) && `the text is ${markedEncoding(bytes)}, by its byte order mark`,
    decoded.includes('\r') && 'CRLF and CR are line ends',
    fenced && 'the code fence is no data',
    layout.title && `the header is on line ${layout.skip + 1}, under the title ${layout.title}`,
    (emptyRows || hasBlankLines) && 'empty rows are no data',
  ].filter((remark) => typeof remark === 'string');
  const lineOf = (value: string) => {
    const isField = (field: string) => field.trim() === value;
    const holds = (line: string) => line.includes(`"${value}"`) || line.split(layout.delimiter).some(isField);
    const firstRow = seed.options.header === false ? 0 : 1;
    const index = body.split('\n').findIndex((line, at) => at >= firstRow && holds(line));
    return index < 0 ? undefined : layout.skip + index + 1;
  };

  const firstRow = async () => (await duckDb.rows(`from ${CELLS} limit 1`)).rows[0] ?? [];
  const update = (change: (field: string) => string) =>
    duckDb.run(`update ${CELLS} set ${fields.map((field) => `${field} = ${change(field)}`)}`);
  if (!verbatim && fields.length > 1 && (await firstRow()).slice(1).every((name) => name?.startsWith(' '))) {
    await update((field) => `nullif(${trimmed(field)}, '')`);
    assumed.push('spaces around the delimiters are no part of the values');
  }
  const header = seed.options.header === false ? [] : await firstRow();
  if (header.length > 0) await duckDb.run(`delete from ${CELLS} where ${IS_FIRST_ROW}`);
  // In a single column, a value may well equal the name.
  const isHeader = header.map(
    (name, index) => `c${index} ${name === null ? 'is null' : `= ${literal(name)}`}`,
  );
  if (header.length > 1 && (await scalar(duckDb, `select 1 from ${CELLS} where ${isHeader.join(' and ')}`)))
    throw new SeedProblem('The header is repeated among the rows.', 'Remove it.', lineOf(header[0] ?? ''));
  const nulls = [seed.options.nullstr ?? []].flat().map(String).map(literal);
  if (nulls.length > 0) await update((field) => `if(${trimmed(field)} in (${nulls}), null, ${field})`);
  const stated = [seed.options.names ?? []].flat().map(String);
  const names = fields.map((_, index) => stated[index] ?? header[index]?.trim() ?? '');
  return { ...layout, duckDb, seed, names, assumed, warnings: [], lineOf };
}

async function split(duckDb: Session, seed: Seed, layout: Layout, body: string) {
  const { quote = '"', escape: escaping = '"', comment = '' } = seed.options;
  const options = Object.entries({ delim: layout.delimiter, quote, escape: escaping, comment });
  const settings = options.map(([name, value]) => `${name} = ${literal(String(value))}`);
  const columns = Array.from({ length: layout.width }, (_, index) => `c${index}: 'varchar'`);
  try {
    await withScratchFile(async (path) => {
      await writeFile(path, body);
      await duckDb.run(`create or replace temporary table ${CELLS} as from read_csv(${literal(path)},
        columns = {${columns}}, header = false, auto_detect = false, ${settings.join(', ')})`);
    });
  } catch (cause) {
    throw cause instanceof SqlError ? splitProblem(seed, layout, cause.message) : cause;
  }
}

export async function withScratchFile(work: (path: string) => Promise<void>): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'etlcraft-seed-'));
  await work(join(folder, 'seed.csv')).finally(() => rm(folder, { recursive: true, force: true }));
}

function splitProblem({ file }: Seed, layout: Layout, message: string): SeedProblem {
  const lineInBody = /CSV Error on Line: (\d+)/.exec(message)?.[1];
  const line = lineInBody === undefined ? undefined : Number(lineInBody) + layout.skip;
  const [, expected, found] = /Expected Number of Columns: (\d+) Found: (\d+)/.exec(message) ?? [];
  if (expected !== undefined) {
    return new SeedProblem(
      `Line ${line} has ${Number(found) < Number(expected) ? 'fewer' : 'more'} fields than the ${expected} of the header, split at ${JSON.stringify(layout.delimiter)}.`,
      `Quote values that hold the delimiter, and remove notes below the data. For a title above the header or another delimiter, ${putInYaml(file, 'options: {skip: 1, delim: ";"}')}, as fits.`,
      line,
    );
  }
  if (/unterminated quote/i.test(message)) {
    const help = 'Close the quote, and double any quote inside a quoted value.';
    return new SeedProblem(`A quoted value on line ${line} does not end where its field does.`, help, line);
  }
  const reason = message.split(/\n\s*(?:Possible|Candidates)/)[0]?.trim();
  return new SeedProblem(`Cannot read ${file}: ${reason}`, "Check the file, and its YAML's `options`.", line);
}
