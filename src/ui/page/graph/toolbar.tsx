import { useProject } from '../project.ts';
import { type Choices, type Focus, hrefOfChoices } from './choices.ts';

const FOCUS_LABELS: [Focus | undefined, string][] = [
  [undefined, 'Everything'],
  ['upstream', 'Upstream'],
  ['downstream', 'Downstream'],
  ['both', 'Both'],
];

interface Props {
  choices: Choices;
  onShowSources(shows: boolean): void;
  onOpenAll(isOpen: boolean): void;
}

export function Toolbar({ choices, onShowSources, onOpenAll }: Props) {
  const { index } = useProject();
  const { selected, focus, showsSources } = choices;
  const id = selected?.kind === 'transform' ? selected.name : focus?.id;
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
      {id !== undefined && (
        <nav class="segmented focus" aria-label="Focus">
          {FOCUS_LABELS.map(([choice, label]) => (
            <a
              key={label}
              href={hrefOfChoices(index, { ...choices, focus: choice && { side: choice, id } })}
              title={choice && `${label}, from ${id}`}
              aria-current={choice === focus?.side}
            >
              {label}
            </a>
          ))}
        </nav>
      )}
    </div>
  );
}
