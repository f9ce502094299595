import type { Unit } from '../../../manifest/graph.ts';
import { unitHref } from '../route.ts';

export const FOCUSES = ['upstream', 'downstream', 'both'] as const;
export type Focus = (typeof FOCUSES)[number];

const FOCUS_LABELS: [Focus | undefined, string][] = [
  [undefined, 'Everything'],
  ['upstream', 'Upstream'],
  ['downstream', 'Downstream'],
  ['both', 'Both'],
];

interface Props {
  /** The selected transform, on which the graph can focus. */
  transform: Unit | undefined;
  focus: Focus | undefined;
  showsSources: boolean;
  onShowSources(shows: boolean): void;
  onOpenAll(isOpen: boolean): void;
}

export function Toolbar({ transform, focus, showsSources, onShowSources, onOpenAll }: Props) {
  return (
    <div class="toolbar">
      <div class="segmented">
        <button type="button" onClick={() => onOpenAll(true)}>
          Expand all
        </button>
        <button type="button" onClick={() => onOpenAll(false)}>
          Collapse all
        </button>
      </div>
      <label>
        <input type="checkbox" checked={showsSources} onChange={() => onShowSources(!showsSources)} />
        Source tables
      </label>
      {transform && (
        <nav class="segmented focus" aria-label="Focus">
          {FOCUS_LABELS.map(([choice, label]) => (
            <a key={label} href={unitHref(transform, choice)} aria-current={choice === focus}>
              {label}
            </a>
          ))}
        </nav>
      )}
    </div>
  );
}

const LINE_MEANINGS = [
  ['link', 'link'],
  ['unfollowed', 'link that ticks do not follow'],
  ['gate', 'gate'],
  ['source', 'read of a source table'],
];

export function Legend() {
  return (
    <ul class="legend" aria-label="Legend">
      {LINE_MEANINGS.map(([style, meaning]) => (
        <li key={style}>
          <svg width="34" height="12" aria-hidden="true">
            <path class={`line ${style}`} d="M0 6H34" />
          </svg>
          {meaning}
        </li>
      ))}
    </ul>
  );
}
