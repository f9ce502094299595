import type { Unit } from '../../../manifest/graph.ts';
import type { ProjectIndex } from '../project.ts';
import { currentRoute, type Route, unitHref } from '../route.ts';
import { groupUnit, transformUnit } from '../units.ts';

// All that a reader has chosen of the graph is in the URL, so it survives a reload, Back and being shared.

const FOCUSES = ['upstream', 'downstream', 'both'] as const;
export type Focus = (typeof FOCUSES)[number];

export interface Choices {
  selected: Unit | undefined;
  /** Only one side of a transform is shown: the selected one, or the last that was before a group. */
  focus: { side: Focus; id: string } | undefined;
  /** Whether groups are open, after "Expand all" or "Collapse all". */
  allOpen: boolean | undefined;
  /** Whether a group is open, for those that were opened or closed one by one. */
  toggled: ReadonlyMap<string, boolean>;
  showsSources: boolean;
}

/** With more transforms than this to show, groups start closed. */
const MOST_OPEN_AT_FIRST = 60;
const GRAPH_VIEWS = ['graph', 'transforms', 'groups'];
const ALL_OPEN = new Map([
  ['all', true],
  ['none', false],
]);

export function choicesOf(index: ProjectIndex, route: Route): Choices {
  const query = GRAPH_VIEWS.includes(route.view) ? route.query : new URLSearchParams();
  const selected = selectedUnit(index, route);
  const side = FOCUSES.find((name) => name === query.get('focus'));
  const focused = selected?.kind === 'transform' ? selected.name : query.get('of');
  const id = focused ? index.find(focused)?.id : undefined;
  const toggled = new Map(query.getAll('open').map((name) => [name, true]));
  const group = groupOf(index, selected);
  if (group !== undefined) toggled.set(group, true);
  for (const name of query.getAll('closed')) toggled.set(name, false);
  return {
    selected,
    focus: side && id !== undefined ? { side, id } : undefined,
    allOpen: ALL_OPEN.get(query.get('expand') ?? ''),
    toggled,
    showsSources: query.get('sources') !== 'hidden',
  };
}

/** The URL of these choices. It leaves out what goes without saying. */
export function hrefOfChoices(index: ProjectIndex, choices: Choices): string {
  const { selected, focus, allOpen, toggled, showsSources } = choices;
  const query = new URLSearchParams();
  if (focus) query.set('focus', focus.side);
  if (focus && selected?.kind !== 'transform') query.set('of', focus.id);
  if (allOpen !== undefined) query.set('expand', allOpen ? 'all' : 'none');
  const isSmall = index.outline.transforms.length <= MOST_OPEN_AT_FIRST;
  // In a large project, whether a group starts open depends on the focus.
  const usually = allOpen ?? (isSmall ? true : undefined);
  const selectedGroup = groupOf(index, selected);
  for (const [name, isOpen] of toggled) {
    if (isOpen !== (name === selectedGroup || usually)) query.append(isOpen ? 'open' : 'closed', name);
  }
  if (!showsSources) query.set('sources', 'hidden');
  const search = String(query);
  return `${selected ? unitHref(selected) : '#/graph'}${search && `?${search}`}`;
}

/** A selection opens its group. The focus moves to a transform, stays for a group, and ends with the selection. */
export function selecting(index: ProjectIndex, choices: Choices, selected: Unit | undefined): Choices {
  const group = groupOf(index, selected);
  const opened = group === undefined ? choices : toggling(choices, group, true);
  const { focus } = choices;
  if (!selected || !focus) return { ...opened, selected, focus: undefined };
  return { ...opened, selected, focus: selected.kind === 'group' ? focus : { ...focus, id: selected.name } };
}

export function toggling(choices: Choices, group: string, isOpen: boolean): Choices {
  return { ...choices, toggled: new Map(choices.toggled).set(group, isOpen) };
}

export function togglingAll(index: ProjectIndex, choices: Choices, allOpen: boolean): Choices {
  const group = groupOf(index, choices.selected);
  return { ...choices, allOpen, toggled: new Map(group === undefined ? [] : [[group, allOpen]]) };
}

/** A link that selects a unit, or nothing, and keeps the rest of the graph as it is. */
export function selectionHref(index: ProjectIndex, unit: Unit | undefined): string {
  return hrefOfChoices(index, selecting(index, choicesOf(index, currentRoute()), unit));
}

/** The groups that are open while this many transforms are shown. */
export function openGroups(index: ProjectIndex, { allOpen, toggled }: Choices, shown: number): string[] {
  return index.outline.groups.filter((name) => toggled.get(name) ?? allOpen ?? shown <= MOST_OPEN_AT_FIRST);
}

function selectedUnit(index: ProjectIndex, { view, key }: Route): Unit | undefined {
  if (key === '') return undefined;
  if (view === 'groups') return groupUnit(key);
  return view === 'transforms' ? transformUnit(index.find(key)?.id ?? key) : undefined;
}

function groupOf(index: ProjectIndex, unit: Unit | undefined): string | undefined {
  return unit?.kind === 'transform' ? index.find(unit.name)?.group : unit?.name;
}
