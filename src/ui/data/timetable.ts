import type { Status } from '../../gates/outcome.ts';
import type { Unit } from '../../manifest/graph.ts';
import type { OfferedCommand } from './actions.ts';
import type { InterventionData } from './runs.ts';

export interface WeekData {
  from: string;
  days: { date: string; ticks: TickData[] }[];
  /** Most ticks repeat, so they share their plans. */
  plans: PlanData[];
  /** The transforms, to which plans refer by index. */
  ids: string[];
  /** The owners of schedules, to which outcomes refer by index. Some may have left the project. */
  schedules: Unit[];
  /** Whether the project has schedules, and all that they fire is paused. */
  isAllPaused: boolean;
  /** In words, as `history` has them. */
  missed: string[];
  /** Newest first. */
  interventions: InterventionData[];
}

export interface TickData {
  at: number;
  /** An index into `plans`. Undefined if nothing fires then, as the project stands. */
  plan: number | undefined;
  /** Schedules that share an instant may have fared differently. */
  outcomes: OutcomeData[];
}

export interface PlanData {
  schedules: Unit[];
  transforms: number[];
  /** `until` is the root's first tick of the day, on the project's clocks. */
  holds: { root: number; until: string; transforms: number[] }[];
}

export interface OutcomeData {
  is:
    | 'ran'
    | 'merged'
    | 'passed-over'
    | 'missed'
    | 'paused'
    | 'overdue'
    | 'due'
    | 'unattended'
    | 'unrecorded';
  /** Empty for a run that claimed no tick, as one of `run --at`. */
  schedules: number[];
  run?: { id: number; status: Status; abandoned: boolean };
  message?: string | undefined;
  /** The backfill for the dates that the run passed over. */
  command?: OfferedCommand | undefined;
  pauses?: PauseData[];
}

/** Without `since`, it is `paused: true` in YAML. Without `until`, it is in force. */
export interface PauseData {
  unit: Unit;
  since?: number;
  until?: number;
  actor?: string | undefined;
  note?: string | undefined;
}
