import { type Ended, overallStatus, type Result } from './outcome.ts';
import { isResumable, type Reason, wasCutOff } from './reason.ts';

// How the end of a transform, a group or a run counts for the gates, links and schedulers that look at it later.

export type RunKind = 'manual' | 'scheduled' | 'backfill' | 'mark';

/** How a transform ended. */
export interface Ending {
  status: Ended;
  rows?: number | null;
  reason?: Reason | undefined;
  /** It was skipped because of a failure upstream. */
  afterFailure?: boolean;
  /** A gate kept it, or what it depends on, from running. */
  turnedAway?: boolean;
}

interface Counting {
  /** It failed, or was skipped because of a failure upstream. */
  failing: boolean;
  /** Gates judge it. */
  judged: boolean;
  /** Links of other runs judge it. */
  isResult: boolean;
}

interface TransformCounting extends Counting {
  /** Whether the transform now stands failed. Undefined if that stays as it was. */
  standsFailed: boolean | undefined;
  /** The upstream of a link that gave it nothing to do, as a failure handler has on a good day. */
  idleAfter: string | undefined;
}

/** A scheduler gives up on a run that keeps being cut off. */
const MOST_RESUMPTIONS = 3;

export function countTransform(kind: RunKind, ending: Ending): TransformCounting {
  const { status, reason } = ending;
  const failing = status === 'failed' || ending.afterFailure === true;
  const isSeen = kind !== 'backfill';
  // What a run left undone for reasons of its own says nothing about the table.
  const isIncidental = status === 'skipped' && (!failing || reason?.kind === 'fail-fast');
  const isResult = isSeen && !isIncidental;
  return {
    failing,
    isResult,
    judged: isSeen && !(kind === 'manual' && ending.turnedAway),
    standsFailed: isResult && status !== 'cancelled' ? failing : undefined,
    idleAfter: isSeen && !failing && reason?.kind === 'link' ? reason.upstream : undefined,
  };
}

/** A transform's share of a run, once it has ended. */
interface Share extends Result {
  reason: Reason | undefined;
  judged: boolean;
  resultOrder: number | null;
}

export function countGroup(members: Share[]): Counting & { status: Ended } {
  const status = overallStatus(members);
  return {
    status,
    failing: status === 'failed',
    isResult: members.some(({ resultOrder }) => resultOrder !== null),
    judged: members.some(({ judged }) => judged) && members.every((member) => member.status !== 'held'),
  };
}

export function countRun<T extends Share>(
  run: {
    kind: RunKind;
    revision: number;
    reopenings: number;
    isCancelled: boolean;
    settings: { notify?: boolean | undefined };
  },
  transforms: T[],
) {
  const status = overallStatus(transforms);
  const isScheduled = run.kind === 'scheduled';
  const canGoOn = !run.isCancelled && transforms.some(({ reason }) => isResumable(reason));
  const resumable = isScheduled && canGoOn && run.reopenings < MOST_RESUMPTIONS;
  const isLeftUndone = ({ reason }: T) => wasCutOff(reason) && !(resumable && isResumable(reason));
  return {
    status,
    revision: run.revision + (status === 'success' && run.reopenings > 0 ? 1 : 0),
    /** It was cut off, and a person or a scheduler may take it up where it stopped. */
    canGoOn,
    /** A scheduler will. */
    resumable,
    /** What no scheduler will make up for, and so stands failed. */
    undone: isScheduled && !run.isCancelled ? transforms.filter(isLeftUndone) : [],
    /** Notifiers may hear of it. */
    isAnnounced: isScheduled || run.settings.notify === true,
  };
}
