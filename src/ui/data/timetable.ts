import type { Unit } from '../../manifest/graph.ts';

export interface WeekData {
  from: string;
  days: { date: string; ticks: TickData[] }[];
  /** Most ticks repeat, so they share their plans. */
  plans: PlanData[];
  /** The transforms, to which plans refer by index. */
  ids: string[];
}

export interface TickData {
  at: number;
  /** An index into `plans`. */
  plan: number;
}

export interface PlanData {
  schedules: Unit[];
  transforms: number[];
  /** `until` is the root's first tick of the day, on the project's clocks. */
  holds: { root: number; until: string; transforms: number[] }[];
}
