import type { Status } from '../../gates/outcome.ts';
import type { Freshness } from '../../gates/source.ts';
import type { Unit } from '../../manifest/graph.ts';
import type { PauseData } from './timetable.ts';
import type { Share } from './unit.ts';

export interface StatusData {
  now: number;
  history: 'some' | 'none' | 'unavailable' | 'left-out';
  /** Of each transform that has been in a run. */
  statuses: Record<string, Status>;
  /** The transforms of which a test warned in that run. */
  warned: string[];
  paused: string[];
  /** Those in force. */
  pauses: PauseData[];
  /** The latest, as `status` has them. */
  missed: { at: number; message: string }[];
  declaredSources: string[];
  groups: { name: string; lastRun: Share | undefined; nextTick: number | undefined }[];
  problems: { unit: Unit | undefined; status: Status | undefined; message: string }[];
  /** What a scheduler last found. */
  sources: { table: string; status: Freshness; message: string; checkedAt: number }[];
  liveRuns: number[];
  /** Recorded as live, but their processes are gone. */
  abandonedRuns: number[];
  unattended: boolean;
}
