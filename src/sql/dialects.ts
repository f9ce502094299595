import type { Dialect } from './types.ts';

/** The ways in which engines differ, as far as finding tables is concerned. */
export interface DialectRules {
  dialect: Dialect;
  /** Its grammar descends from PostgreSQL's. */
  fromPostgres: boolean;
  /** `lower` and `upper` fold unquoted names and keep quoted ones as they are. */
  nameCase: 'ignored' | 'lower' | 'upper' | 'kept';
  /** Longer names are cut, not refused. */
  maxNameBytes: number | undefined;
  nestedComments: boolean;
  /** A backslash escapes in every string, or only in E'...'. */
  backslashEscapes: 'always' | 'prefixed' | 'never';
  dollarQuotes: 'tagged' | 'untagged' | 'none';
  /** Where temporary tables live. Without one, they hide the table of the same name in their schema. */
  temporarySchema: string | undefined;
  /** `FROM orders o, o.items` walks into a column of `o`, and names no second table. */
  aliasPaths: boolean;
  /** BEGIN, IF, LOOP and the like may wrap the statements of a script. */
  scripting: boolean;
  selectInto: boolean;
  /** Under WITH RECURSIVE, a common table expression also sees those after it. */
  forwardCtes: boolean;
}

const POSTGRES: DialectRules = {
  dialect: 'postgres',
  fromPostgres: true,
  nameCase: 'lower',
  maxNameBytes: 63,
  nestedComments: true,
  backslashEscapes: 'prefixed',
  dollarQuotes: 'tagged',
  temporarySchema: 'pg_temp',
  aliasPaths: false,
  scripting: false,
  selectInto: true,
  forwardCtes: true,
};

const TRINO: DialectRules = {
  dialect: 'trino',
  fromPostgres: false,
  nameCase: 'ignored',
  maxNameBytes: undefined,
  nestedComments: false,
  backslashEscapes: 'never',
  dollarQuotes: 'untagged',
  temporarySchema: undefined,
  aliasPaths: false,
  scripting: false,
  selectInto: false,
  forwardCtes: false,
};

export const RULES: Record<Dialect, DialectRules> = {
  postgres: POSTGRES,
  trino: TRINO,
  duckdb: {
    ...POSTGRES,
    dialect: 'duckdb',
    nameCase: 'ignored',
    maxNameBytes: undefined,
    temporarySchema: 'temp',
    selectInto: false,
    forwardCtes: false,
  },
  redshift: {
    ...POSTGRES,
    dialect: 'redshift',
    nameCase: 'ignored',
    maxNameBytes: 127,
    backslashEscapes: 'always',
    aliasPaths: true,
    forwardCtes: false,
  },
  snowflake: {
    ...TRINO,
    dialect: 'snowflake',
    nameCase: 'upper',
    backslashEscapes: 'always',
    scripting: true,
  },
  bigquery: {
    ...TRINO,
    dialect: 'bigquery',
    nameCase: 'kept',
    backslashEscapes: 'always',
    dollarQuotes: 'none',
    temporarySchema: '_SESSION',
    aliasPaths: true,
    scripting: true,
    forwardCtes: true,
  },
};
