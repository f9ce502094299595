import { type Counts, type Shown, STATUSES } from '../project.ts';

/** Each status has a shape and a word as well as a colour. */
const GLYPHS: Record<Shown, string> = {
  success: 'M5 8.2l2.1 2.1L11 6',
  failed: 'M5.6 5.6l4.8 4.8m0-4.8l-4.8 4.8',
  skipped: 'M5 5.6L7.4 8 5 10.4m3.6-4.8L11 8l-2.4 2.4',
  cancelled: 'M3.6 12.4l8.8-8.8',
  running: 'M6.7 5.7v4.6L10.4 8z',
  queued: 'M5 8h.1M8 8h.1M11 8h.1',
  held: 'M8 4.6V8l2.3 1.5',
  none: '',
};

/** The status whose mark stands for a source's freshness. */
export const FRESHNESS = { error: 'failed', warn: 'held', fresh: 'success' } as const;

export function statusWord(status: Shown): string {
  return status === 'none' ? 'not run' : status;
}

export function StatusIcon({ status, x, y }: { status: Shown; x?: number; y?: number }) {
  return (
    <svg class={`icon ${status}`} x={x} y={y} width="16" height="16" viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="6.8" />
      <path d={GLYPHS[status]} />
    </svg>
  );
}

export function StatusLabel({ status, text }: { status: Shown; text?: string }) {
  return (
    <span class={`status ${status}`}>
      <StatusIcon status={status} />
      {text ?? statusWord(status)}
    </span>
  );
}

/** An icon where there is no room for the word. */
export function StatusMark({ status, label = statusWord(status) }: { status: Shown; label?: string }) {
  return (
    <span class="mark" role="img" aria-label={label} title={label}>
      <StatusIcon status={status} />
    </span>
  );
}

export function StatusCounts({ counts }: { counts: Counts }) {
  return (
    <span class="counts">
      {STATUSES.filter((status) => counts[status]).map((status) => (
        <StatusLabel key={status} status={status} text={countWords(counts, status)} />
      ))}
    </span>
  );
}

export function countWords(counts: Counts, status: Shown): string {
  const word = status === 'success' ? 'succeeded' : statusWord(status);
  return `${counts[status]?.toLocaleString('en-US')} ${word}`;
}
