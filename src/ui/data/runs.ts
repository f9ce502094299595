import type { Verdict } from '../../gates/judge.ts';
import type { Status } from '../../gates/outcome.ts';
import type { Unit, Upstream } from '../../manifest/graph.ts';
import type { DependencyType } from '../../manifest/types.ts';
import type { OfferedCommand } from './actions.ts';
import type { Cause, WhyData } from './unit.ts';

export interface RunSummary {
  id: number;
  kind: string;
  status: Status;
  /** It is recorded as live, but its process is gone. */
  abandoned: boolean;
  revision: number;
  date: string;
  tickAt: number | null;
  startedAt: number;
  finishedAt: number | null;
  /** So far, if it is live. Null if that is not known. */
  worked: number | null;
  counts: Partial<Record<Status, number>>;
  groups: { name: string; status: Status }[];
}

export interface RunListData {
  runs: RunSummary[];
  hasNewer: boolean;
  hasOlder: boolean;
  /** These two are given with the latest runs, unfiltered, for the time that those span. Newest first. */
  interventions: InterventionData[];
  missed: string[];
}

export interface InterventionData {
  id: number;
  /** Such as "retry run 3". */
  what: string;
  /** What it was done to, if that has a view. */
  subject: Unit | { kind: 'run'; name: string } | undefined;
  isRetry: boolean;
  actor: string;
  note: string | undefined;
  at: number;
}

export interface RunData extends RunSummary {
  now: number;
  gitCommit: string | null;
  startedBy: string | undefined;
  /** Set if it stands for several overdue ticks. */
  merge: { text: string; backfill: OfferedCommand | undefined } | undefined;
  /** For a run of a backfill with `--step`: its span of time, in words. */
  step: string | undefined;
  /** Oldest first. */
  interventions: InterventionData[];
  obstacles: ObstacleData[];
  transforms: RunTransform[];
  /** What its gates have used up, in words. */
  consumed: string[];
  gates: {
    owner: Unit;
    upstream: Upstream;
    type: DependencyType;
    verdict: Verdict;
    found: string;
    at: number;
  }[];
}

/** What a plain retry of the run would not get past. */
export interface ObstacleData {
  /** Ids of the run's transforms. */
  stopped: string[];
  status: Status;
  reason: Cause;
  /** Set if it lies further back than `reason` says. */
  firstCause: (Cause & { unit: Unit; run: number; status: Status }) | undefined;
  remedies: WhyData['remedies'];
}

export interface RunTransform extends Cause {
  id: string;
  status: Status;
  rows: number | null;
  queuedAt: number;
  finishedAt: number | null;
  revision: number;
  /** In words, on the project's clocks. */
  interval: string | undefined;
  attempts: AttemptData[];
}

export interface AttemptData extends Cause {
  status: Status;
  startedAt: number;
  finishedAt: number | null;
  /** Null if it goes on, or nobody saw it end. */
  duration: number | null;
  gitCommit: string | null;
  interval: string | undefined;
}
