// A standing problem is told once, again after the target's `remind`, and when it is over.
import { findProblem, type Problem, saveProblem } from '../../audit/queries/scheduling/notices.ts';
import type { Writer } from '../../audit/store.ts';
import { formatInstant, MINUTE } from '../../schedule/time.ts';
import type { Notice, Occasion, ProblemEvent } from './notice.ts';

interface Sighting {
  event: ProblemEvent;
  /** Tells it from other problems of that event. */
  subject: string;
  /** Those whose success ends it. */
  transforms?: string[];
  /** By the store's clock. */
  at?: number | null;
  /** The checkout that has the problem. */
  seenBy?: string;
}

export interface Raised {
  /** `known` is not to be told. */
  is: 'new' | 'due' | 'known';
  firstAt: number;
}

export function problemName(event: ProblemEvent, subject: string): string {
  return `${event} ${subject}`;
}

export function subjectOf({ event, name }: Problem): string {
  return name.slice(event.length + 1);
}

/** Records that a problem stands. Unless it is `known`, it counts as told from now on. */
export async function raise(writer: Writer, occasion: Occasion, sighting: Sighting): Promise<Raised> {
  const { event, subject, transforms = [], seenBy = null } = sighting;
  const name = problemName(event, subject);
  const open = await findProblem(writer, name);
  const isKnown = open !== undefined && !isReminderDue(open, occasion);
  const firstAt = open?.firstAt ?? occasion.now;
  await saveProblem(writer, {
    name,
    event,
    transforms: [...new Set([...(open?.transforms ?? []), ...transforms])],
    since: sighting.at ?? writer.now,
    firstAt,
    toldAt: isKnown ? open.toldAt : occasion.now,
    seenBy,
  });
  if (!open) return { is: 'new', firstAt };
  return { is: isKnown ? 'known' : 'due', firstAt };
}

/** In whole minutes, as ticks are. A time in the future was a wrong clock's, and must not silence a problem. */
export function isReminderDue({ toldAt }: Problem, { setup, now }: Occasion): boolean {
  const { remind_ms: remind = Infinity } = setup.target;
  return Math.abs(Math.floor(now / MINUTE) - Math.floor(toldAt / MINUTE)) * MINUTE >= remind;
}

/** The notice as it is, or as a reminder if none of the problems that it tells of is new. */
export function asTold(notice: Notice, raised: Raised[], { setup }: Occasion): Notice {
  if (raised.some(({ is }) => is === 'new')) return notice;
  const since = raised.reduce((first, { firstAt }) => Math.min(first, firstAt), Infinity);
  const text = `reminder (first told ${formatInstant(since, setup.timezone)}): ${notice.text}`;
  return { ...notice, text, reminder: true, since: new Date(since).toISOString() };
}
