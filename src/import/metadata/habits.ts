import type { Dialect } from '../../sql/index.ts';

/** What a warehouse's adapter makes of dbt's settings, where adapters differ. */
interface Habits {
  /** We can run on it. Otherwise a project only compiles. */
  hasEngine: boolean;
  /** The `incremental_strategy` of a model that states none. */
  defaultStrategy: string;
  /** A microbatch replaces rows by `unique_key`. */
  mergesBatches: boolean;
  /** The type that `string` stands for in a contract. */
  stringType: string;
  /** `properties` is the table's WITH clause. */
  hasProperties: boolean;
  /** The type of a seed's whole numbers, by DuckDB's name. */
  seedInteger: string;
  /** The engine reads a seed's file itself, so that the word null stays text. */
  copiesSeeds: boolean;
  /** A seed's header keeps its capitals, which we fold by default. */
  keepsHeaderCase: boolean;
}

const USUAL: Habits = {
  hasEngine: true,
  defaultStrategy: 'merge',
  mergesBatches: false,
  stringType: 'text',
  hasProperties: false,
  seedInteger: 'integer',
  copiesSeeds: false,
  keepsHeaderCase: false,
};

export const HABITS: Record<Dialect, Habits> = {
  duckdb: { ...USUAL, copiesSeeds: true },
  postgres: { ...USUAL, mergesBatches: true, keepsHeaderCase: true },
  trino: { ...USUAL, defaultStrategy: 'append', stringType: 'varchar', hasProperties: true },
  snowflake: { ...USUAL, hasEngine: false, seedInteger: 'bigint' },
  bigquery: { ...USUAL, hasEngine: false, stringType: 'string', seedInteger: 'bigint' },
  redshift: { ...USUAL, hasEngine: false },
};
