import type { Place } from '../diagnostics/diagnostic.ts';
import type { Unit, Upstream } from '../manifest/graph.ts';
import type { DependencyType } from '../manifest/types.ts';
import type { Finding } from './judge.ts';
import type { Unmet } from './links.ts';
import type { Sighting } from './source.ts';

export interface TestFailure {
  test: string;
  severity: 'error' | 'warn';
  count: number;
  place: Place;
  sample?: { columns: string[]; rows: (string | null)[][] } | undefined;
  error?: string | undefined;
}

/** A test that could not run fails its transform, whatever its severity. */
export function onlyWarns({ severity, error }: Pick<TestFailure, 'severity' | 'error'>): boolean {
  return severity === 'warn' && error === undefined;
}

/** What a gate asked for, and what it found. */
export interface Evidence {
  upstream: Upstream;
  type: DependencyType;
  place: Place;
  finding: Finding;
  run: number | null;
  revision: number | null;
  /** Set instead of `run` if the gate has looked at a source. */
  source?: SourceEvidence | undefined;
}

export interface SourceEvidence extends Sighting {
  /** The newest time that another run has consumed. */
  consumed: { time: number; by: number } | undefined;
  /** The gate says `wait: 0`, so it expects to find nothing new at times. */
  isRoutine?: boolean;
}

export type Interruption = 'signal' | 'cancel' | 'shutdown' | 'crash';

/** What a person should know of a transform, although it did not stop it. */
export type Warning =
  /** `certain` is false if the earlier attempt was cut off outside a transaction. */
  | { kind: 'appended-again'; date: string; run: number; certain: boolean }
  | { kind: 'column-order'; table: string; columns: string[] }
  | { kind: 'dropped-from-environment'; environment: string; objects: string[] }
  | { kind: 'table-gone'; table: string; run: number }
  | { kind: 'nothing-to-rename'; from: string; to: string }
  | { kind: 'views-left-behind'; from: string; to: string; views: string[] }
  | { kind: 'not-granted'; table: string; cause: string }
  /** `statements` would let its roles into its schema. */
  | { kind: 'schema-closed'; table: string; statements: string[] }
  | { kind: 'left-processes' }
  | { kind: 'unreadable-row-count' }
  | { kind: 'not-written'; table: string }
  | { kind: 'stays-empty'; table: string }
  | {
      kind: 'columns-changed';
      table: string;
      added: string[];
      dropped: string[];
      widened: { name: string; from: string; to: string }[];
    }
  | { kind: 'columns-unfilled'; table: string; columns: string[] }
  | { kind: 'went-back'; column: string; keys: number }
  | { kind: 'refresh-refused'; isSnapshot: boolean }
  | { kind: 'rows-outside'; rows: number; column: string }
  | { kind: 'interval-held'; upstream: string; hasRun: boolean }
  | { kind: 'interval-adopted' | 'interval-restarted' | 'not-refreshed' | 'backfill-ahead'; table: string }
  | { kind: 'interval-missed'; table: string }
  | { kind: 'interval-ahead'; upstreams: string[] }
  | { kind: 'interval-repeated'; run: number };

/** The end of what a command printed, with secrets masked and control characters escaped. */
export interface CommandOutput {
  lines: string[];
  /** How many earlier lines were not kept. */
  omitted: number;
}

/** Commits that the warehouse has and the store lacks, and when the first and the last were made. */
export interface UnknownCommits {
  first: number;
  last: number;
  commits: number;
}

/**
 * Why a transform ended as it did. This is stored as JSON, so later releases may add kinds and fields but
 * must read these. `partial` says that it ran outside a transaction and that some of its changes may stand.
 * `fileHash` is of the transform's unrendered SQL, to tell whether `place` still means the same line.
 */
export type Reason = {
  partial?: boolean;
  warnings?: Warning[];
  output?: CommandOutput;
} & (
  | { kind: 'error'; message: string; help?: string | undefined; place: Place; fileHash?: string }
  | { kind: 'tests'; failures: TestFailure[] }
  | { kind: 'timeout'; ms: number }
  | {
      kind: 'link';
      upstream: string;
      type: DependencyType;
      found: Unmet['found'];
      run: number | null;
      place: Place;
    }
  | { kind: 'gate'; owner: Unit; evidence: Evidence }
  | { kind: 'held'; root: string; until: number }
  | { kind: 'interrupted'; by: Interruption }
  | { kind: 'fail-fast'; after: string }
  | { kind: 'unavailable'; message: string; help?: string | undefined }
  | { kind: 'in-doubt' }
  | { kind: 'recovered' }
  /** A success with nothing to tell but its warnings or its output. */
  | { kind: 'warnings' }
  | { kind: 'done-since'; date: string; run: number }
  | ({ kind: 'history-gap'; isConfirmed: boolean; target: string } & UnknownCommits)
  | { kind: 'removed' }
  | { kind: 'marked'; note: string }
);

/** The line of SQL or YAML behind a reason. */
export function placeOf(reason: Reason): Place | undefined {
  if (reason.kind === 'gate') return reason.evidence.place;
  if (reason.kind === 'tests') return reason.failures[0]?.place;
  return 'place' in reason ? reason.place : undefined;
}

export function hasTestWarning(reason: Reason | undefined): boolean {
  return reason?.kind === 'tests' && reason.failures.some(onlyWarns);
}

/** Skipped because a source had nothing new, by a gate that expects that. Nobody is told. */
export function isRoutineSkip(reason: Reason | undefined): boolean {
  return reason?.kind === 'gate' && reason.evidence.source?.isRoutine === true;
}

/** Stopped by a crash or a shutdown, and not by someone's choice, as `cancel` and Ctrl-C are. */
export function wasCutOff(reason: Reason | undefined): boolean {
  return reason?.kind === 'interrupted' && (reason.by === 'crash' || reason.by === 'shutdown');
}

/** Whether nothing is wrong with the transform itself, so that a scheduler may run it again unasked. */
export function isResumable(reason: Reason | undefined): boolean {
  return !reason?.partial && (reason?.kind === 'unavailable' || wasCutOff(reason));
}
