export type Dialect = 'duckdb' | 'postgres' | 'trino' | 'snowflake' | 'bigquery' | 'redshift';

/** What unqualified names resolve against. `schema` and `catalog` are as a user would type them in SQL. */
export interface Naming {
  dialect: Dialect;
  schema: string;
  /** The target's own catalog, which printed names leave off. */
  catalog?: string | undefined;
  /** Other databases, by their stored names, each with the schema that `database.table` means. */
  attached?: Readonly<Record<string, string>> | undefined;
}

/** UTF-16 offsets into the script; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** A table by its printed name, such as `shop.orders`, and where the script first names it. */
export interface TableUse extends Span {
  table: string;
  /**
   * What an unqualified name means, in order, if `table` does not exist: the later schemas of the search
   * path, which in DuckDB always ends with `main`.
   */
  alternatives?: string[];
}

export type MentionRole =
  /** Read in a FROM clause, or after JOIN or USING. */
  | 'source'
  /** Needed anywhere else, as in `TABLE t`, LIKE, REFERENCES, GRANT and COMMENT. */
  | 'reference'
  | 'create'
  /** Its rows are changed. */
  | 'modify'
  /** Altered, renamed, or given an index or a trigger. */
  | 'alter'
  | 'drop'
  /** After RENAME TO. */
  | 'new-name'
  /** After SET SCHEMA. The span holds only the schema. */
  | 'new-schema';

/** One place at which a statement names a table or a view. */
export interface Mention extends TableUse {
  role: MentionRole;
  /** The script created the table as a temporary one. */
  temporary?: true;
  /** The name is inside a string, such as a function's body. The span is that of the whole string. */
  inString?: true;
}

export interface TableWrite extends TableUse {
  /** Set if the script creates the table, or renames another into its place. */
  creates?: 'table' | 'view';
  /** Every creation says IF NOT EXISTS. */
  ifNotExists: boolean;
  /**
   * What a second execution does to the rows of the first: `append` may add to them, with nothing to keep the
   * same rows out. Otherwise `replace` rebuilds the whole table (a creation without IF NOT EXISTS, TRUNCATE,
   * DELETE without WHERE, INSERT OVERWRITE), and `change` is anything else.
   */
  effect: 'replace' | 'append' | 'change';
  /** False if the script only alters it, or creates it IF NOT EXISTS. */
  changesRows: boolean;
  /** A statement inserts or merges rows into it. */
  inserts: boolean;
}

/** A macro, function or procedure, by its printed name. */
export interface RoutineUse extends Span {
  routine: string;
}

export type StatementKind =
  /** Returns rows and writes nothing. */
  | 'query'
  | 'create-table'
  | 'create-view'
  /** INSERT, UPDATE, DELETE, MERGE, TRUNCATE, COPY FROM. */
  | 'modify'
  | 'drop'
  | 'alter'
  /** BEGIN, START TRANSACTION, COMMIT, END, ROLLBACK, ABORT. */
  | 'transaction'
  /** Lasts as long as the connection: USE, SET search_path, SET schema, SET VARIABLE, SET LOCAL or SESSION. */
  | 'session'
  /** May outlast the connection: any other SET, RESET, PRAGMA, ATTACH, DETACH, LOAD, CREATE SECRET. */
  | 'setting'
  | 'other';

/** `add`, `drop` and `alter` are of a column or a constraint. */
export type Alteration =
  'add' | 'drop' | 'alter' | 'rename-column' | 'rename-table' | 'row-security' | 'owner' | 'other';

/** From the statement's first token to its last, without the semicolon. */
export interface Statement extends Span {
  kind: StatementKind;
  /** Its first word in lower case, such as `create`, `grant` or `install`. A leading FORCE is skipped. */
  verb: string;
  /** What a CREATE, ALTER or DROP is about, in lower case: `table`, `index`, `policy`, `schema`... */
  object?: string;
  /** The words that qualify `object`, such as `materialized`, `recursive` and `foreign`. */
  modifiers?: string[];
  /** The table or view that it creates, modifies, drops or alters (the first of several), and its name's span. */
  target?: Mention;
  /** Every table and view that it names, temporary ones and its targets included; one entry per mention. */
  mentions: Mention[];
  temporary: boolean;
  /** The span of the words OR REPLACE. */
  orReplace?: Span;
  /** Where the query of a CREATE ... AS or an INSERT starts. */
  queryStart?: number;
  /** Where that query ends, if WITH [NO] DATA follows it. */
  queryEnd?: number;
  /** A query stands somewhere in this statement of the kind `session` or `other`. */
  holdsQuery?: true;
  hasPivot?: true;
  /** The rows that it affects are rows of a table that outlives the script, perhaps under a later name. */
  countsRows: boolean;
  /** A query that only calls functions, with no FROM. */
  onlyCalls?: true;
  /** A USE has left the target's own catalog. */
  otherCatalog?: true;
  /** A creation that says IF NOT EXISTS. */
  ifNotExists?: true;
  /** A DROP that says CASCADE. */
  cascade?: true;
  /** A CREATE TABLE that says OF, PARTITION OF, PARTITION BY or INHERITS. */
  inHierarchy?: true;
  /** What an ALTER TABLE or VIEW does, one entry for each of its clauses. */
  alterations?: Alteration[];
  /** What a SET, RESET or PRAGMA names, in lower case: `threads`, `search_path`, `role`, `variable`... */
  setting?: string;
  /** What a LOAD or an INSTALL names, in lower case. */
  extension?: string;
  attaches?: AttachedDatabase;
  /** A BEGIN that says READ ONLY. */
  readOnly?: true;
  /** Set on a statement of the kind `transaction`. */
  boundary?: 'begin' | 'commit' | 'rollback';
  /** Its leading words, if the engine refuses it inside a transaction. */
  needsNoTransaction?: string;
}

/** What an ATTACH names. */
interface AttachedDatabase {
  /** As stored. Empty if we cannot tell. */
  name: string;
  /** The schema that `database.table` means, if its kind of database has a fixed one. */
  schema: string | undefined;
  /** Its string, unless a TYPE says that this is no path. */
  file?: Span & { path: string };
}

/** A query of a script whose rows go into a table that the script does not name. */
export interface QueryOutput {
  /** The offset of the query. */
  start: number;
  table: string;
  action: 'replace' | 'append' | 'upsert';
}

/** SQL whose tables cannot be known. `what` completes "the tables of ... cannot be known". */
export interface OpaqueSql extends Span {
  what: string;
}

/** Text that no engine would accept, or that is past a limit. */
export interface SqlProblem {
  code: 'invalid-sql' | 'limit-exceeded';
  start: number;
  message: string;
  help: string;
}

/** What a script does to a schema of the target's own catalog, which goes by its stored name. */
export interface SchemaChange {
  schema: string;
  /** `ensure` is a CREATE SCHEMA IF NOT EXISTS that says no more, so that anyone may create the schema for it. */
  action: 'ensure' | 'create' | 'drop';
}

export interface Script {
  statements: Statement[];
  /** One entry per table, in order of first mention; likewise `writes`. */
  reads: TableUse[];
  writes: TableWrite[];
  /** The tables of others that it drops, or renames away, and does not put back. */
  drops: TableUse[];
  /** The routines that it creates and that outlive it. */
  routines: RoutineUse[];
  /** The printed names of all that it puts in a schema, also for a while: tables, routines, sequences and types. */
  creations: string[];
  schemas: SchemaChange[];
  opaque: OpaqueSql[];
  /** When set, the other fields are empty. */
  problem?: SqlProblem;
}
