import type { DuckDBConnection } from '@duckdb/node-api';
import type { Seed } from '../../manifest/types.ts';
import type { Column } from '../types.ts';
import { readSeedFile } from './file.ts';
import { readSeed, readSeedApart } from './read.ts';

export { SeedProblem } from './problem.ts';

/**
 * The columns that loading the seed would give, with DuckDB's types. Throws the `SeedProblem` that loading
 * would report. A connection that is given must be allowed to read files; without one, a throwaway is used.
 */
export async function seedColumns(seed: Seed, root: string, duckDb?: DuckDBConnection): Promise<Column[]> {
  const bytes = await readSeedFile(seed, root);
  const columns = await (duckDb ? readSeed(duckDb, seed, bytes) : readSeedApart(seed, bytes));
  return columns.map(({ name, type }) => ({ name, type }));
}
