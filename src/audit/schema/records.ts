import { type Selectable, sql } from 'kysely';
import type { Result } from '../../gates/outcome.ts';
import type { Reason } from '../../gates/reason.ts';
import { toUnit, type Unit } from '../../manifest/graph.ts';
import type { GatePolicy, Vars } from '../../manifest/types.ts';
import type { Interval } from '../../schedule/interval.ts';
import type { Flag, Tables } from './tables.ts';

/** How a scheduler planned a run, so that a checkout with other transforms can tell what it lacks. */
export interface Planning {
  checkout: string;
  version: string;
  /** The keys of the schedules that fired, and the instant as of which they were planned. */
  schedules: string[];
  at: number;
  /** What was paused by command. */
  paused: string[];
  /** The tables to which the run adds rows. */
  appends: string[];
}

/** What a run was asked with, and is reopened with. */
export interface RunSettings {
  vars?: Vars | undefined;
  gates?: GatePolicy | undefined;
  full_refresh?: boolean | undefined;
  /** A person asked for alerts, when starting it or at its latest retry. */
  notify?: boolean | undefined;
  /** The person who started it, named as the `actor` of an intervention is. Older runs, and a scheduler's, have none. */
  started_by?: string | undefined;
  /** When a scheduler claimed its tick, by that scheduler's time. */
  claimed_at?: number | undefined;
  planned?: Planning | undefined;
  /** For overdue ticks that were merged: how many, the dates left without a run, and what would backfill them, unless intervals have `covered` them. */
  merged?:
    | { ticks: number; dates: string[]; selectors: string[]; excluded: string[]; covered?: true | undefined }
    | undefined;
  /** For one run of a backfill: its `--to`, the flags that select the same again, and with `--step` this run's step. */
  backfill?: { to: string; flags: string[]; step?: Interval | undefined } | undefined;
}

export type Run = Omit<Selectable<Tables['runs']>, 'settings'> & { settings: RunSettings };

/** A transform's or a group's share of a run. */
export interface UnitRun extends Result, Unit {
  group: string;
  reason: Reason | undefined;
  /** Gates judge it. */
  judged: boolean;
  /** Its position among all results, if it is one. */
  resultOrder: number | null;
  queuedAt: number;
  startedAt: number | null;
  finishedAt: number | null;
  /** Without the time in which its run was closed, or dead. Null if it has not executed, or nobody saw it end. */
  worked: number | null;
  /** Of its latest attempt, if it uses intervals. */
  interval?: Interval | undefined;
}

/** A partial index is used only if the query spells out its constant. */
export const SET = sql.lit<Flag>(1);

export function flag(value: unknown): Flag {
  return value ? 1 : 0;
}

export function toRun(row: Selectable<Tables['runs']>): Run {
  return { ...row, settings: JSON.parse(row.settings) };
}

export function toUnitRun(row: Tables['unit_runs']): UnitRun {
  // A spread here would make each of thousands of rows many times slower.
  const { kind, name } = toUnit(row.unit);
  return {
    kind,
    name,
    run: row.run,
    revision: row.revision,
    status: row.status,
    rows: row.row_count,
    failing: row.failing === 1,
    group: row.group_name,
    reason: toReason(row.reason),
    judged: row.judged === 1,
    resultOrder: row.result_order,
    queuedAt: row.queued_at,
    startedAt: row.started_at,
    finishedAt: row.finished_at,
    worked: workedOf(row),
    interval: toInterval(row),
  };
}

export function toInterval(row: Pick<Tables['attempts'], 'interval_start' | 'interval_end'>) {
  const { interval_start: start = null, interval_end: end = null } = row;
  return start === null || end === null ? undefined : { start, end };
}

/** The time worked by a run, or a share of one, that has ended. */
export function workedOf(
  row: Pick<Tables['unit_runs'], 'started_at' | 'finished_at' | 'worked_ms'>,
): number | null {
  const { started_at, finished_at, worked_ms } = row;
  if (started_at === null || finished_at === null || worked_ms === 0) return null;
  return worked_ms ?? finished_at - started_at;
}

export function toReason(json: string | null): Reason | undefined {
  return json === null ? undefined : JSON.parse(json);
}

export function reasonJson(reason: Reason | undefined): string | null {
  return reason ? JSON.stringify(reason) : null;
}
