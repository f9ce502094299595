import { type Diagnostic, error } from '../../diagnostics/diagnostic.ts';
import type { Seed } from '../../manifest/types.ts';
import { firstLine } from '../sandbox.ts';
import type { Catalog } from './catalog.ts';

/** Seeds are read outside the sandbox, so only types that can be nothing but a type are tried there. */
const PLAIN_TYPE = /^[\w ]+(\([\d, ]+\))?(\[\d*\])*$/;

/** Creates an empty table for each seed, and reports the seeds that would not load. */
export async function createSeeds(catalog: Catalog, root: string): Promise<Diagnostic[]> {
  const seeds = Object.entries(catalog.manifest.seeds);
  if (seeds.length === 0) return [];
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const { SeedProblem, seedColumns } = await import('../../warehouse/seeds/index.ts');
  const instance = await DuckDBInstance.create(':memory:', {
    threads: '1',
    temp_directory: '',
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
  });
  const connection = await instance.connect();
  const diagnostics: Diagnostic[] = [];
  try {
    for (const [table, seed] of seeds) {
      catalog.unknown.set(table, `the seed ${seed.file} does not load`);
      const report = (message: string, help: string, line = 1) =>
        diagnostics.push(error('invalid-seed', { file: seed.file, line, column: 1 }, message, help));
      try {
        const found = await seedColumns(withPlainTypes(seed), root, connection);
        const declared = new Map(
          Object.entries(seed.columns).map(([name, type]) => [name.toLowerCase(), type]),
        );
        const columns = found.map(({ name, type }) => ({
          name,
          type: declared.get(name.toLowerCase()) ?? type,
        }));
        const refusal = await catalog.createTable(table, columns);
        if (refusal) report(firstLine(refusal.message), "Check the types in the seed's YAML.");
      } catch (cause) {
        if (!(cause instanceof SeedProblem)) throw cause;
        report(cause.message, cause.help, cause.line);
      }
    }
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
  return diagnostics;
}

function withPlainTypes(seed: Seed): Seed {
  const types = Object.entries(seed.columns).map(([name, type]) => [
    name,
    PLAIN_TYPE.test(type) ? type : 'text',
  ]);
  return { ...seed, columns: Object.fromEntries(types) };
}
