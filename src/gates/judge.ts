import type { Gate, GatePolicy } from '../manifest/types.ts';
import { type Result, satisfies } from './outcome.ts';

/** A downstream run's hold on an upstream run. It counts as consumed once the downstream has succeeded. */
export interface Reservation {
  run: number;
  upstreamRun: number;
  upstreamRevision: number;
  consumed: boolean;
  /** The transforms that were in that downstream run. */
  transforms: string[];
}

interface GateFacts {
  /** The upstream's latest finished run. */
  latest: Result | undefined;
  /** An unpaused transform of an upstream group whose latest result is a failure. */
  standingFailure: { transform: string; run: number } | undefined;
  reservations: Reservation[];
}

export type Finding =
  | { is: 'new' }
  | { is: 'unchecked' }
  | { is: 'in-progress' }
  /** For a source: it has no rows. */
  | { is: 'never-ran' }
  /** A source's `loaded_at` could not be read. */
  | { is: 'unreadable' }
  | { is: 'wrong-result'; status: Result['status'] }
  | { is: 'standing-failure'; transform: string; run: number }
  | { is: 'consumed' | 'reserved'; by: number };

/** `held` means that the check is waiting for the upstream. */
export type Verdict = 'satisfied' | 'not_satisfied' | 'bypassed' | 'held';

/** Judges a gate for the transforms about to run in `downstream.run`, whose own reservations do not count. */
export function judge(
  gate: Pick<Gate, 'type' | 'consume_repairs'>,
  { latest, standingFailure, reservations }: GateFacts,
  downstream: { run: number; transforms: string[] },
): Finding {
  if (!latest) return { is: 'never-ran' };
  if (!satisfies(gate.type, latest)) return { is: 'wrong-result', status: latest.status };
  const wantsSuccess = gate.type === 'success' || gate.type === 'has_data';
  if (wantsSuccess && standingFailure) return { is: 'standing-failure', ...standingFailure };
  const covers = ({ run, upstreamRun, upstreamRevision }: Reservation) => {
    if (run === downstream.run || upstreamRun < latest.run) return false;
    return upstreamRun > latest.run || !gate.consume_repairs || upstreamRevision >= latest.revision;
  };
  const covering = reservations.filter(covers);
  const served = new Set(covering.flatMap((reservation) => reservation.transforms));
  const reservation = covering.find(({ consumed }) => !consumed) ?? covering.at(-1);
  if (!reservation || downstream.transforms.some((transform) => !served.has(transform))) return { is: 'new' };
  return { is: reservation.consumed ? 'consumed' : 'reserved', by: reservation.run };
}

export function verdictOf(finding: Finding, policy: GatePolicy): Verdict {
  if (finding.is === 'new') return 'satisfied';
  return policy === 'enforce' ? 'not_satisfied' : 'bypassed';
}

/** Whether to check one more gate, with `missing` entries still to be satisfied and `left` gates unchecked. */
export function checksAnother(policy: GatePolicy, missing: number, left: number): boolean {
  if (missing > left) return false;
  return policy !== 'enforce' || missing > 0;
}
