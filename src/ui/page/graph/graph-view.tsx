import { useCallback, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Unit } from '../../../manifest/graph.ts';
import { Panel } from '../panel/panel.tsx';
import { type ProjectIndex, useProject } from '../project.ts';
import type { Route } from '../route.ts';
import { groupUnit, transformUnit, unitKey } from '../units.ts';
import { Canvas } from './canvas.tsx';
import { Drawing } from './drawing.tsx';
import { layoutOf } from './layout.ts';
import { sceneOf } from './scene.ts';
import { FOCUSES, type Focus, Legend, Toolbar } from './toolbar.tsx';

/** With more transforms than this to show, groups start closed. */
const MOST_OPEN_AT_FIRST = 60;

export function GraphView({ route }: { route: Route }) {
  const { index } = useProject();
  const transform = route.view === 'transforms' ? index.find(route.key) : undefined;
  const unit = selectedUnit(route, transform?.id);
  const focus = transform && FOCUSES.find((name) => name === route.query.get('focus'));
  return (
    <div class="split">
      <Graph unit={unit} group={transform?.group ?? unit?.name} focus={focus} />
      <Panel key={unit && unitKey(unit)} unit={unit} />
    </div>
  );
}

function selectedUnit({ view, key }: Route, id: string | undefined): Unit | undefined {
  if (key === '' || view === 'graph') return undefined;
  return view === 'groups' ? groupUnit(key) : transformUnit(id ?? key);
}

interface GraphProps {
  unit: Unit | undefined;
  /** The selected group, or that of the selected transform. */
  group: string | undefined;
  focus: Focus | undefined;
}

function Graph({ unit, group, focus }: GraphProps) {
  const { index } = useProject();
  const { groups, transforms } = index.outline;
  const selected = unit && unitKey(unit);
  const focused = focus && unit?.name;
  const only = useMemo(() => focusOn(index, focused, focus), [index, focused, focus]);
  const [showsSources, setShowsSources] = useState(true);
  const [toggled, setToggled] = useState(new Map<string, boolean>());
  const [subject, setSubject] = useState(selected);

  const toggle = useCallback((name: string, isOpen: boolean) => {
    setToggled((before) => new Map(before).set(name, isOpen));
    setSubject(`group:${name}`);
  }, []);
  // A selection opens its group, which then stays open.
  useLayoutEffect(() => {
    if (group !== undefined) toggle(group, true);
    setSubject(selected);
  }, [selected, group, focus, toggle]);

  const startsOpen = (only?.size ?? transforms.length) <= MOST_OPEN_AT_FIRST;
  const open = groups.filter((name) => toggled.get(name) ?? (startsOpen || name === group));
  const layout = useMemo(
    () => layoutOf(sceneOf(index, { only, open: new Set(open), showsSources })),
    [index, only, JSON.stringify(open), showsSources],
  );

  return (
    <section class="graph" aria-label="Graph">
      <Toolbar
        transform={unit?.kind === 'transform' ? unit : undefined}
        focus={focus}
        showsSources={showsSources}
        onShowSources={setShowsSources}
        onOpenAll={(isOpen) => setToggled(new Map(groups.map((name) => [name, isOpen])))}
      />
      <Canvas layout={layout} subject={subject} prefersWhole={subject === undefined || focus !== undefined}>
        <Drawing layout={layout} selected={selected} focus={focus} onToggle={toggle} />
      </Canvas>
      <Legend />
    </section>
  );
}

function focusOn(
  index: ProjectIndex,
  id: string | undefined,
  focus: Focus | undefined,
): Set<string> | undefined {
  if (id === undefined || focus === undefined) return undefined;
  if (focus !== 'both') return index.reach(id, focus);
  return new Set([...index.reach(id, 'upstream'), ...index.reach(id, 'downstream')]);
}
