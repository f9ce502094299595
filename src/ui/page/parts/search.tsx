import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { formatCount } from '../../../diagnostics/words.ts';
import { useAnalysis } from '../columns/analysis.tsx';
import { selectionHref } from '../graph/choices.ts';
import { useProject } from '../project.ts';
import { goTo } from '../route.ts';
import { type Match, matchesOf } from './matches.ts';

const MATCHES_AT_A_TIME = 12;

export function Search() {
  const { index } = useProject();
  const { analysis, catalog } = useAnalysis();
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState('');
  const [active, setActive] = useState(0);
  const [limit, setLimit] = useState(MATCHES_AT_A_TIME);
  const [chosen, setChosen] = useState<Match>();
  const found = useMemo(() => matchesOf(index.outline, catalog?.tables ?? [], text), [index, catalog, text]);
  const matches = found.slice(0, limit);
  const hasMore = found.length > limit;
  const isOpen = text.trim() !== '';

  useEffect(() => {
    if (isOpen) document.getElementById(`match-${active}`)?.scrollIntoView({ block: 'nearest' });
  }, [active, isOpen]);

  // The keyboard goes on from what was found, once the graph has drawn it.
  useEffect(() => {
    if (chosen)
      document.querySelector<SVGElement>('.canvas [aria-current="true"]')?.focus({ preventScroll: true });
  }, [chosen]);

  useEffect(() => {
    const onSlash = (event: KeyboardEvent) => {
      if (event.key !== '/' || takesText(event.target)) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', onSlash);
    return () => removeEventListener('keydown', onSlash);
  }, []);

  function type(typed: string) {
    setText(typed);
    setActive(0);
    setLimit(MATCHES_AT_A_TIME);
  }

  function choose(match: Match | undefined) {
    if (!match) return;
    const { target } = match;
    goTo(typeof target === 'string' ? target : selectionHref(index, target));
    input.current?.blur();
    setChosen(match);
  }

  function moveDown() {
    if (active + 1 === limit) showMore();
    if (active + 1 < found.length) setActive(active + 1);
  }

  function showMore() {
    setLimit(limit + MATCHES_AT_A_TIME);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'ArrowDown') moveDown();
    else if (event.key === 'ArrowUp') setActive(Math.max(active - 1, 0));
    else if (event.key === 'Enter') choose(matches[active]);
    else if (event.key === 'Escape') type('');
    else return;
    event.preventDefault();
  }

  return (
    <div class="search">
      <input
        ref={input}
        type="text"
        role="combobox"
        aria-label="Search"
        aria-expanded={isOpen}
        aria-controls="matches"
        aria-activedescendant={matches[active] && `match-${active}`}
        placeholder="Find a transform, table or column"
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onBlur={() => type('')}
      />
      <kbd>/</kbd>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a press in the list must not blur the input, which closes it */}
      <div class="matches" hidden={!isOpen} onMouseDown={(event) => event.preventDefault()}>
        <div id="matches" role="listbox" aria-label="Matches" tabIndex={-1}>
          {matches.map((match, position) => (
            <div
              key={`${match.name} ${match.note}`}
              id={`match-${position}`}
              role="option"
              tabIndex={-1}
              aria-selected={position === active}
              onMouseDown={() => choose(match)}
            >
              {match.name} <span class="muted small">{match.note}</span>
            </div>
          ))}
        </div>
        <p class="muted" aria-live="polite">
          {isOpen && found.length === 0 && 'Nothing matches.'}
          {isOpen && analysis?.state === 'working' && ' Columns are still being worked out. '}
          {hasMore && (
            <button type="button" tabIndex={-1} onClick={showMore}>
              {limit} of {formatCount(found.length)} matches. Show more
            </button>
          )}
        </p>
      </div>
    </div>
  );
}

function takesText(target: EventTarget | null): boolean {
  return (
    target instanceof Element && target.matches('textarea, input:not([type="checkbox"], [type="radio"])')
  );
}
