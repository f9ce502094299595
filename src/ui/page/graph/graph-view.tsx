import { useCallback, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Unit } from '../../../manifest/graph.ts';
import { Panel } from '../panel/panel.tsx';
import { Legend } from '../parts/legend.tsx';
import { type ProjectIndex, useProject } from '../project.ts';
import { goTo, type Route } from '../route.ts';
import { groupUnit, unitKey } from '../units.ts';
import { Canvas } from './canvas.tsx';
import {
  type Choices,
  choicesOf,
  hrefOfChoices,
  openGroups,
  selecting,
  toggling,
  togglingAll,
} from './choices.ts';
import { Drawing } from './drawing.tsx';
import { layoutOf } from './layout.ts';
import { sceneOf } from './scene.ts';
import { Toolbar } from './toolbar.tsx';

const LINE_MEANINGS: [string, string][] = [
  ['link', 'link'],
  ['unfollowed', 'link that ticks do not follow'],
  ['gate', 'gate'],
  ['source', 'read of a source table'],
];

export function GraphView({ route }: { route: Route }) {
  const { index } = useProject();
  const choices = useMemo(() => choicesOf(index, route), [index, route]);
  const selected = choices.selected && unitKey(choices.selected);
  const split = useRef<HTMLDivElement>(null);

  // A link in the panel replaces the panel, and the keyboard would start again from the top of the page.
  const hadKeyboard = Boolean(document.activeElement?.closest('.panel'));
  useLayoutEffect(() => {
    if (hadKeyboard) split.current?.querySelector<HTMLElement>('.panel')?.focus({ preventScroll: true });
  }, [selected]);

  return (
    <div class="split" ref={split}>
      <Graph choices={choices} />
      <Panel key={selected} unit={choices.selected} />
    </div>
  );
}

function Graph({ choices }: { choices: Choices }) {
  const { index } = useProject();
  const { showsSources } = choices;
  const selected = choices.selected && unitKey(choices.selected);
  const href = hrefOfChoices(index, choices);
  const [lastToggle, setLastToggle] = useState<{ group: string; href: string }>();

  const shown = shownIds(index, choices);
  const open = openGroups(index, choices, shown?.length ?? index.outline.transforms.length);
  const layout = useMemo(
    () => layoutOf(sceneOf(index, { only: shown && new Set(shown), open: new Set(open), showsSources })),
    [index, JSON.stringify([shown, open]), showsSources],
  );

  const change = (changed: Choices) => goTo(hrefOfChoices(index, changed), 'replace');
  const toggle = useCallback(
    (group: string, isOpen: boolean) => {
      const changed = toggling(choices, group, isOpen);
      setLastToggle({ group, href: hrefOfChoices(index, changed) });
      change(changed);
    },
    [index, choices],
  );
  const linkTo = useCallback(
    (unit: Unit) => hrefOfChoices(index, selecting(index, choices, unit)),
    [index, choices],
  );
  const subject = lastToggle?.href === href ? unitKey(groupUnit(lastToggle.group)) : selected;

  return (
    <section class="graph" aria-label="Graph">
      <Toolbar
        choices={choices}
        onShowSources={(shows) => change({ ...choices, showsSources: shows })}
        onOpenAll={(isOpen) => change(togglingAll(index, choices, isOpen))}
      />
      <Canvas layout={layout} subject={subject} request={href}>
        <Drawing layout={layout} selected={selected} linkTo={linkTo} onToggle={toggle} />
      </Canvas>
      <Legend meanings={LINE_MEANINGS} />
    </section>
  );
}

/** The transforms in focus, or undefined for all. A selected group that has none of them is shown too. */
function shownIds(index: ProjectIndex, { focus, selected }: Choices): string[] | undefined {
  if (!focus) return undefined;
  const sides = focus.side === 'both' ? (['upstream', 'downstream'] as const) : [focus.side];
  const ids = new Set(sides.flatMap((side) => [...index.reach(focus.id, side)]));
  const members = selected?.kind === 'group' ? index.members(selected.name).map(({ id }) => id) : [];
  return members.some((id) => ids.has(id)) ? [...ids] : [...ids, ...members];
}
