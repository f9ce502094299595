import type { Verdict } from '../../gates/judge.ts';
import type { Status } from '../../gates/outcome.ts';
import type { Unit, Upstream } from '../../manifest/graph.ts';
import type { DependencyType } from '../../manifest/types.ts';
import type { Cause } from './unit.ts';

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
}

export interface RunListData {
  runs: RunSummary[];
  hasOlder: boolean;
}

export interface RunData extends RunSummary {
  now: number;
  gitCommit: string | null;
  transforms: RunTransform[];
  gates: {
    owner: Unit;
    upstream: Upstream;
    type: DependencyType;
    verdict: Verdict;
    found: string;
    at: number;
  }[];
}

export interface RunTransform extends Cause {
  id: string;
  status: Status;
  rows: number | null;
  queuedAt: number;
  finishedAt: number | null;
  attempts: { status: Status; startedAt: number; finishedAt: number | null }[];
}
