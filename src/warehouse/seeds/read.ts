import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import type { Seed } from '../../manifest/types.ts';
import { type Cells, readCells, type TextColumn } from './cells.ts';
import { ColumnReader, type TypedColumn } from './column.ts';
import { isLocalDate, startsWithYear } from './dates.ts';
import { MISSING } from './doubts.ts';
import { decodeSeed } from './file.ts';
import { isDressedNumber, NUMBER } from './numbers.ts';
import { putInYaml, SeedProblem, typeYaml } from './problem.ts';

/** Throws `SeedProblem`. The connection must be allowed to read files; nothing is created in it. */
export async function readSeed(duckDb: DuckDBConnection, seed: Seed, bytes: Buffer): Promise<TypedColumn[]> {
  const table = await readCells(duckDb, seed, decodeSeed(seed, bytes));
  refuseMissingHeader(seed, table.columns);
  const declared = declaredTypes(seed, table.columns);
  refuseWideTitle(seed, table, declared);
  const [first] = table.columns;
  if (first && !declared.has(first)) refuseTotals(seed, table, first);
  const typed: TypedColumn[] = [];
  for (const column of table.columns) {
    const reader = new ColumnReader(duckDb, seed, table, column);
    const type = declared.get(column);
    typed.push(await (type === undefined ? reader.detect() : reader.convert(type)));
  }
  return typed;
}

/** Reads in a throwaway database, so that every engine gets the same rows. */
export async function readSeedApart(seed: Seed, bytes: Buffer): Promise<TypedColumn[]> {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const connection = await instance.connect();
  try {
    await connection.run("set timezone = 'UTC'");
    return await readSeed(connection, seed, bytes);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

function declaredTypes(seed: Seed, columns: TextColumn[]): Map<TextColumn, string> {
  const types = new Map<TextColumn, string>();
  for (const [name, type] of Object.entries(seed.columns)) {
    const column = columns.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
    if (!column) {
      const names = columns.map((candidate) => candidate.name).join(', ');
      throw new SeedProblem(
        `${seed.file} has no column ${name}, which its YAML names.`,
        `Its columns are: ${names}.`,
      );
    }
    types.set(column, type.trim());
  }
  return types;
}

/** Later columns may well be named after years, but hardly the first. */
function refuseMissingHeader(seed: Seed, [first]: TextColumn[]): void {
  if (!first || seed.options.header !== undefined || seed.options.names !== undefined) return;
  if (!NUMBER.test(first.name) && !startsWithYear(first.name)) return;
  throw new SeedProblem(
    `The header starts with ${first.name}, so it looks like a row of data.`,
    `Add a line of column names, or ${putInYaml(seed.file, 'options: {header: false, names: [...]}')}. If it is the header, say \`header: true\` there.`,
    1,
  );
}

/** A title with as many fields as the header pushes that into the first row, as words above numbers. */
function refuseWideTitle(seed: Seed, table: Cells, declared: Map<TextColumn, string>): void {
  const { skip, header, all_varchar } = seed.options;
  if (skip !== undefined || header !== undefined || all_varchar) return;
  const isValue = (cell: string) =>
    NUMBER.test(cell) || isDressedNumber(cell) || startsWithYear(cell) || isLocalDate(cell);
  const words = table.columns.map(({ cells }) => cells[0]?.trim() ?? '');
  if (words.some((word) => !/^\p{L}/u.test(word) || MISSING.test(word))) return;
  const holdsValues = (column: TextColumn) => {
    const below = column.cells.slice(1).flatMap((cell) => cell?.trim() || []);
    return !declared.has(column) && below.length > 1 && below.every(isValue);
  };
  const word = words[table.columns.findIndex(holdsValues)];
  if (word === undefined) return;
  const line = table.lineOf(word) ?? 2;
  throw new SeedProblem(
    `The first row has the word ${JSON.stringify(word)} above numbers or dates, so it looks like the header, under a title.`,
    `If it is, ${putInYaml(seed.file, `options: {skip: ${line - 1}}`)}. If it is data, say \`header: true\` there.`,
    line,
  );
}

function refuseTotals(seed: Seed, table: Cells, first: TextColumn): void {
  const label = first.cells.at(-1)?.trim() ?? '';
  if (!/^((grand |sub)?totals?|sum):?$/i.test(label)) return;
  throw new SeedProblem(
    `The last row starts with ${JSON.stringify(label)}, so it looks like a sum of the others.`,
    `Remove it. If it is data, ${putInYaml(seed.file, typeYaml(first.name, 'varchar'))}.`,
    table.lineOf(label),
  );
}
