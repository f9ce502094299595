import type { Status } from '../../../gates/outcome.ts';
import type { RunTransform } from '../../data/runs.ts';

export interface Span {
  start: number;
  end: number;
}

export interface Stretch extends Span {
  /** An attempt's status, or `waiting` for upstreams, a gate, a connection or the next attempt. */
  kind: Status | 'waiting';
}

/** How a transform spent its time in a run, in order. */
export function stretchesOf({ queuedAt, finishedAt, attempts }: RunTransform, now: number): Stretch[] {
  const stretches: Stretch[] = [];
  // `etlcraft retry` queues a transform anew, so earlier attempts can precede `queuedAt`.
  let waitingSince = queuedAt;
  const waitUntil = (end: number) => {
    if (end > waitingSince) stretches.push({ kind: 'waiting', start: waitingSince, end });
  };
  for (const attempt of attempts) {
    const end = attempt.finishedAt ?? finishedAt ?? now;
    waitUntil(attempt.startedAt);
    stretches.push({ kind: attempt.status, start: attempt.startedAt, end });
    waitingSince = Math.max(waitingSince, end);
  }
  waitUntil(finishedAt ?? now);
  return stretches;
}

/** Nobody knows when the process of an abandoned run died, so its chart ends here. */
export function lastRecorded(transforms: RunTransform[]): number {
  const instants = transforms.flatMap(({ queuedAt, attempts }) => [
    queuedAt,
    ...attempts.map(({ startedAt, finishedAt }) => finishedAt ?? startedAt),
  ]);
  return instants.reduce((latest, instant) => Math.max(latest, instant), 0);
}

export function lengthOf(spans: Span[]): number {
  return spans.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** The time in which anything was under way. Hours between a failure and its retry take no room on it. */
export class Axis {
  readonly length: number;
  readonly #busy: Span[] = [];

  constructor(spans: Span[]) {
    for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
      const last = this.#busy.at(-1);
      if (last && start <= last.end) last.end = Math.max(last.end, end);
      else this.#busy.push({ start, end });
    }
    this.length = Math.max(lengthOf(this.#busy), 1);
  }

  /** Where idle time was left out, each from 0 to 1. */
  get cuts(): number[] {
    return this.#busy.slice(1).map(({ start }) => this.position(start));
  }

  /** From 0 to 1. */
  position(instant: number): number {
    const before = this.#busy.map(({ start, end }) => ({
      start,
      end: Math.max(start, Math.min(end, instant)),
    }));
    return lengthOf(before) / this.length;
  }

  /** Round lengths of time to label. */
  marks(): number[] {
    const step = STEPS.find((candidate) => this.length / candidate <= MOST_MARKS) ?? this.length / MOST_MARKS;
    return Array.from({ length: Math.ceil((this.length * LAST_MARK) / step) }, (_, index) => index * step);
  }
}

const MOST_MARKS = 7;
/** A label further along would run into the next column. */
const LAST_MARK = 0.92;
const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 240, 720].map((minutes) => minutes * 60_000),
];
