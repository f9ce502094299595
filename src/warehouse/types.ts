import type { Place } from '../diagnostics/diagnostic.ts';
import type { Warning } from '../gates/reason.ts';
import type { Sighting } from '../gates/source.ts';
import type {
  DataTest,
  DeclaredColumn,
  Grant,
  Index,
  Materialization,
  OnSchemaChange,
  Seed,
  SnapshotSettings,
} from '../manifest/types.ts';
import type { Interval } from '../schedule/interval.ts';
import type { Properties } from '../sql/index.ts';
import type { Script } from '../sql/types.ts';
import type { EnvironmentStore, EnvironmentSummary } from './environment/types.ts';
import type { Inspector } from './inspect/types.ts';
import type { Column, Rows } from './rows.ts';
import type { SeedWarning } from './seeds/problem.ts';

export type { Column, Rows };

/** Tables go by their printed names throughout. Methods throw `Unavailable` if the engine is out of reach. */
export interface Warehouse {
  readonly guarantees: Guarantees;
  /** Whether connecting would create it, as it does a database file. */
  isMissing(): boolean;
  /** Throws `WarehouseLocked` at once if another process holds the warehouse: waiting is the caller's choice. */
  connect(): Promise<Connection>;
  /** Resolves once every connection and file is closed. */
  close(): Promise<void>;
}

export interface Guarantees {
  /** A script of any statements, its tests and its marker commit together or not at all. */
  transactions: boolean;
  /** Only one process can have the warehouse open. */
  exclusive: boolean;
}

/** What the target's catalog gives, in the spelling of `debug`'s JSON. Without either, the table is swapped for a new one. */
export interface CatalogGuarantees {
  /** A rebuild is one step, and keeps the table's properties and history. */
  atomic_rebuilds: boolean;
  /** So is an increment, which also costs only what its batch does, and keeps the rows that others write. */
  increments_in_place: boolean;
}

/** Each call borrows a `Session` of its own, so no setting or temporary table carries over to the next. */
export interface Connection {
  /** Never throws for a fault of the SQL, a failed test or an abort: those are outcomes. */
  apply(job: Job, signal: AbortSignal): Promise<Outcome>;
  /**
   * Says whether a job committed, and fences it off: its process, even if still alive, can no longer commit
   * it.
   */
  settle(marker: Marker): Promise<Settlement>;
  /** Removes this store's markers written before the given time, except the named attempts. */
  removeMarkers(store: string, before: number, keep: string[]): Promise<void>;
  /** This store's markers of attempts that may have changed a table, written at or after the given time. */
  markers(store: string, since: number): Promise<Marker[]>;
  /** How far transforms have filled a table. In an environment, `ofTarget` asks for the target's record. */
  lastEnds(table: string, ofTarget?: boolean): Promise<LastEnds>;
  /** Runs tests against what is there. */
  test(tests: DataTest[], signal: AbortSignal): Promise<TestResult[]>;
  /** Loads the seed if its table is missing, or its file or settings have changed. */
  loadSeed(table: string, seed: Seed, signal: AbortSignal, surroundings?: Surroundings): Promise<SeedOutcome>;
  /** The columns of a table or view, or undefined if there is none. */
  columns(table: string): Promise<Column[] | undefined>;
  /** Undefined for a name that nothing has. */
  kindOf(table: string): Promise<'table' | 'view' | undefined>;
  /** Undefined unless it is a table. Its comments count as attachments, unless the caller will write them again. */
  describe(table: string, rewritesComments?: boolean): Promise<TableState | undefined>;
  /** Tells the tables that may have indexes or grants from an earlier job. */
  settingsInUse(): Promise<(table: string) => boolean>;
  /** The views that would not follow this table to a new name. */
  viewsNaming(table: string): Promise<string[]>;
  /** Drops a table or view, and nothing else with it. Gives the engine's error if it refuses. */
  drop(table: string): Promise<EngineError | undefined>;
  /** Tries what a run that writes these tables needs, and leaves nothing behind. */
  diagnose(tables?: string[]): Promise<DebugResult[]>;
  /** Undefined on an engine whose catalogs are all alike. */
  catalogGuarantees(): Promise<CatalogGuarantees | undefined>;
  /** Those of these tables that the user may not read. One that does not exist is not among them. */
  unreadable(tables: string[]): Promise<string[]>;
  /** Whether the user's rights would let it change the target, were it not for an environment's own checks. */
  reach(): Promise<Reach>;
  /** Rows of one query, each value as text. */
  query(sql: string): Promise<Rows>;
  /** The newest time in a column. A table or column that cannot be read is part of the answer. */
  lookAtSource(request: LoadedAtRequest, signal: AbortSignal): Promise<Sighting>;
  /** For `show` and `compare`. The signal cancels whatever it is doing. */
  inspector(signal: AbortSignal): Promise<Inspector>;
  /** Only for a warehouse that was opened with an environment. */
  environment(): Promise<EnvironmentStore>;
  /** All of the target's environments, by name. Like the next, it works whichever the warehouse was opened with. */
  listEnvironments(): Promise<EnvironmentSummary[]>;
  /**
   * Gives the schemas that it dropped, or undefined if there is no such environment. Throws `UsageError`, and
   * drops nothing, if something outside would go with them.
   */
  dropEnvironment(name: string): Promise<string[] | undefined>;
  /**
   * Releases this connection, and keeps the warehouse free for another program until the returned function is
   * called. That takes more than `release` only if the warehouse is `exclusive`.
   */
  lend(): Promise<() => void>;
  release(): Promise<void>;
}

export interface LoadedAtRequest {
  table: string;
  /** As typed. */
  column: string;
  /** A date stands for its midnight here. */
  timeZone: string;
  /** See `horizonAt`. */
  horizon: number;
}

/** One attempt at one transform. */
export interface Job extends Surroundings {
  /** Rendered. The offsets of `script` and of errors point into it. */
  sql: string;
  script: Script;
  /** Set if `sql` holds a query that is to become a table or view; `outputQuery` finds it. */
  output?: Output;
  /** What the manifest says it writes; their schemas are created if missing. */
  writes: string[];
  /** In an environment: the tables that it drops there, whose names then no longer mean the target's. */
  drops?: string[] | undefined;
  /** The `sql` of these tests is rendered. */
  tests: DataTest[];
  /** It fails unless those that declare a type have it. */
  columns?: DeclaredColumn[] | undefined;
  /** They are committed with its tables. */
  comments?: Comments[] | undefined;
  /** The indexes and grants that its tables are to have. They are committed with them. */
  settings?: TableSettings[] | undefined;
  /** For a job with no statements, which only gives a table its new name. */
  rename?: Rename | undefined;
  /** False if the YAML says so. A script with its own transaction statements runs as written either way. */
  transaction: boolean;
  marker: Marker;
  /** For a command, whose job has no statements: the rows that it has reported. */
  rows?: number | null;
  /** Committed with the marker. If a record is no longer as it was `before`, the job is `lost`. */
  lastEnds?: LastEndsChange[] | undefined;
  /**
   * The tables that were missing or empty, so that `sql` builds them whole. If another run has filled one
   * since, the job is `lost`.
   */
  unfilled?: string[] | undefined;
  /**
   * Called around the commit, which tests use to stop a process there. Where the marker travels with the
   * commit, `marked` comes after both.
   */
  onStep?: (step: 'executed' | 'marked' | 'committed') => void | Promise<void>;
}

/** How far one transform has filled a table. Later releases must read it; docs/warehouse-records.md describes it. */
export interface LastEnd {
  /** Of its last interval, in epoch milliseconds. Null if it has had none, as when a backfill made the table. */
  end: number | null;
  /** So that a table which someone emptied can be told from one that has had no rows yet. */
  hadRows: boolean;
  /** The transform uses no intervals. This is how far its upstreams had come when it last ran. */
  inherited: boolean;
}

/** By the id of the transform. */
export type LastEnds = Record<string, LastEnd>;

export interface LastEndsChange {
  table: string;
  before: LastEnds;
  after: LastEnds;
  /** The entry whose `hadRows` is set if the job writes any: by its count, or else by a `look` at the table. */
  own?: { transform: string; look: boolean } | undefined;
}

/** Those that an earlier job made, and that are no longer listed, are removed. Undefined leaves them all alone. */
export interface TableSettings {
  table: string;
  indexes?: Index[] | undefined;
  grants?: Grant[] | undefined;
}

export interface Rename {
  from: string;
  to: string;
  place: Place;
  /** Those that the table is to get next. If one of their roles is missing, it is not renamed. */
  grants: Grant[];
}

/** What to say of a table and its columns, which are named as in YAML. Empty text removes a comment. */
export interface Comments {
  table: string;
  description?: string | undefined;
  columns: { name: string; description: string }[];
}

/** What an engine may need to know of the run, when it replaces a table that others use. */
export interface Surroundings {
  /** How long it may wait for other sessions to let go of a table. */
  lockWaitMs?: number;
  /** Told what the job is waiting for, in words that can follow "waits". */
  onWait?: (cause: string) => void;
  /** Told of a table that keeps its columns in this order, which is not its query's. It may be told twice. */
  onOtherColumnOrder?: (table: string, columns: string[]) => void;
  /** Told of an environment's view or the like, as in `view a__b.c`, that was in the way. It may be told twice. */
  onDroppedFromEnvironment?: (environment: string, object: string) => void;
  /** Told how many rows of a query were left out because they lie outside its `timeRange`. */
  onRowsOutside?: (rows: number) => void;
  /** Told of what is amiss with a table's settings, and does not fail the job. It may be told twice. */
  onWarning?: (warning: Warning) => void;
  /** The transform that makes a view or table, by its printed name. Undefined if it is not the project's. */
  creatorOf?: (view: string) => Creator | undefined;
}

export interface Creator {
  /** The transform's id, as a word for `--select`. */
  selector: string;
  /** It is in the same run, and has yet to execute. */
  runsLater: boolean;
}

export interface TableState {
  isEmpty: boolean;
  /** Building it anew might drop something that hangs on it, such as an index or a comment. */
  hasAttachments: boolean;
}

export interface Output {
  table: string;
  materialize: Materialization;
  /** An incremental table that exists and is to be added to; otherwise it is built anew. */
  increment: boolean;
  uniqueKey?: string[] | undefined;
  partitionBy?: string | undefined;
  /** For an engine whose tables have properties. */
  properties?: Properties | undefined;
  timeRange?: TimeRange | undefined;
  /** `seenAt`, in epoch milliseconds, dates the changes that no column does. */
  snapshot?: (SnapshotSettings & { seenAt: number }) | undefined;
  onSchemaChange?: OnSchemaChange | undefined;
  /** False if --full-refresh would not rebuild it, so that no help may suggest that. */
  fullRefresh?: false | undefined;
  /** Told what a person should know of the table, if the job commits. */
  warn?: ((warning: Warning) => void) | undefined;
  onRowsOutside?: Surroundings['onRowsOutside'] | undefined;
}

/** The rows of an incremental table that a job replaces, which are also all that it keeps of its query's. */
export interface TimeRange extends Interval {
  /** As typed. */
  column: { name: string; place: Place };
  /** In which a column of dates is read. */
  timeZone: string;
}

/** Identifies a job in the warehouse. It is stored with the commit, so that recovery can tell what happened. */
export interface Marker {
  /** The audit store's random id. */
  store: string;
  /** Unique within that store; letters, digits and underscores only. */
  attempt: string;
  /** Epoch milliseconds. */
  at: number;
}

export type Outcome =
  /** `rows` is null if no statement counts rows, as for a view. `tests` may hold failed warnings. */
  | { status: 'committed'; rows: number | null; tests: TestResult[] }
  /** `partial` says that some of its changes may stand, because it ran outside a transaction. */
  | { status: 'failed'; error: EngineError; partial: boolean }
  | { status: 'tests-failed'; tests: TestResult[]; partial: boolean }
  | { status: 'aborted'; partial: boolean }
  /** The connection broke, or another run filled an `unfilled` table first. Ask `settle` if it committed. */
  | { status: 'lost'; message: string };

export interface EngineError {
  /** The engine's words, without its own excerpt of the SQL. */
  message: string;
  /** UTF-16 offset into the job's SQL: of the error if the engine gives it, else of the statement. */
  offset?: number | undefined;
  /** Set instead if the fault is against something that the YAML says. */
  place?: Place | undefined;
  help?: string | undefined;
}

export type Settlement =
  | { status: 'committed'; rows: number | null }
  | { status: 'not-committed' }
  /** It began outside a transaction and did not finish: some of its changes may stand. */
  | { status: 'unknown' };

export interface TestResult {
  test: DataTest;
  /** How many rows offend; 0 if it passed. */
  count: number;
  /** A few of them. */
  sample?: Rows;
  /** Set if the test itself could not run, which counts as a failure whatever its severity. */
  error?: string;
}

export type SeedOutcome =
  | { status: 'current' }
  | { status: 'loaded'; rows: number; assumed: string[]; warnings: SeedWarning[] }
  | { status: 'failed'; message: string; help: string; line?: number | undefined };

export interface Reach {
  /** Null if the engine does not tell. */
  writesOutside: boolean | null;
  /** Each is a clause, such as "it owns mart.orders". */
  reasons: string[];
}

export interface DebugResult {
  /** What was tried, such as "create a table in schema main". */
  check: string;
  problem?: string;
  help?: string | undefined;
}
