import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Unit } from '../../../manifest/graph.ts';
import type { Outline } from '../../data/project.ts';
import { useProject } from '../project.ts';
import { unitHref } from '../route.ts';
import { groupUnit, transformUnit, unitKey } from '../units.ts';

const MOST_MATCHES = 12;

interface Match {
  unit: Unit;
  /** Why it matches, if not by its name. */
  note: string;
}

export function Search() {
  const { outline } = useProject().index;
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState('');
  const [active, setActive] = useState(0);
  const matches = useMemo(() => search(outline, text.trim().toLowerCase()), [outline, text]);
  const isOpen = text.trim() !== '';

  useEffect(() => {
    const onSlash = (event: KeyboardEvent) => {
      if (event.key !== '/' || event.target === input.current) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', onSlash);
    return () => removeEventListener('keydown', onSlash);
  }, []);

  function type(typed: string) {
    setText(typed);
    setActive(0);
  }

  function choose(match: Match | undefined) {
    if (!match) return;
    location.hash = unitHref(match.unit);
    type('');
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'ArrowDown') setActive(Math.min(active + 1, matches.length - 1));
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
        placeholder="Find a transform, group or table"
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onBlur={() => type('')}
      />
      <kbd>/</kbd>
      <div id="matches" role="listbox" aria-label="Matches" hidden={!isOpen}>
        {matches.map((match, index) => (
          <div
            key={unitKey(match.unit)}
            id={`match-${index}`}
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onMouseDown={() => choose(match)}
          >
            {match.unit.name} <span class="muted small">{match.note}</span>
          </div>
        ))}
        {matches.length === 0 && <p class="muted">Nothing matches.</p>}
      </div>
    </div>
  );
}

/** Whole names come first, then parts of names, then tables. */
function search({ groups, transforms }: Outline, text: string): Match[] {
  if (text === '') return [];
  const has = (name: string) => name.toLowerCase().includes(text);
  const exact: Match[] = [];
  const partial: Match[] = [];
  const byTable: Match[] = [];
  const addNamed = (name: string, match: Match) =>
    (name.toLowerCase() === text ? exact : partial).push(match);
  for (const name of groups.filter(has)) addNamed(name, { unit: groupUnit(name), note: 'group' });
  for (const { id, name, writes, sources } of transforms) {
    const unit = transformUnit(id);
    const written = writes.find(has);
    const read = sources.find(has);
    if (has(id)) addNamed(name, { unit, note: '' });
    else if (written) byTable.push({ unit, note: `writes ${written}` });
    else if (read) byTable.push({ unit, note: `reads ${read}` });
  }
  return [...exact, ...partial, ...byTable].slice(0, MOST_MATCHES);
}
