import type { DuckDBConnection } from '@duckdb/node-api';
import type { Seed } from '../../manifest/types.ts';
import type { Column } from '../types.ts';
import { readSeedFile } from './file.ts';
import { readSeed } from './read.ts';

export { SeedProblem } from './problem.ts';

/**
 * The columns that loading the seed would give, with DuckDB's types. Throws the `SeedProblem` that loading
 * would report. The connection must be allowed to read files.
 */
export async function seedColumns(seed: Seed, root: string, duckDb: DuckDBConnection): Promise<Column[]> {
  const bytes = await readSeedFile(seed, root);
  const columns = await readSeed(duckDb, seed, bytes);
  return columns.map(({ name, type }) => ({ name, type }));
}
