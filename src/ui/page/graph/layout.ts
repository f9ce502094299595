import { append } from '../units.ts';
import { type Arrangement, arrange, ENTRY, EXIT } from './arrange.ts';
import { type Box, type Lane, pathThrough, shifted } from './geometry.ts';
import { place } from './place.ts';
import type { Pair } from './ranks.ts';
import type { End, Line, Scene, SceneGroup, SceneNode } from './scene.ts';
import { stack } from './stack.ts';

// Each open group is arranged by itself, and then the groups as whole boxes. So the work depends on what
// is open, and not on the size of the project.

export interface Layout {
  bounds: Box;
  groups: (SceneGroup & { box: Box })[];
  nodes: (SceneNode & { box: Box })[];
  lines: (Line & { path: string })[];
}

export const GROUP_HEADER = 38;
const GROUP_PADDING = 12;
const CLOSED_GROUP = { width: 184, height: 66 };
const INNER_GAPS = { column: 30, row: 14 };
const OUTER_GAPS = { column: 48, row: 26 };
/** Untangling the lines takes about a millisecond for each node, so it is left out if more are shown. */
const MOST_UNTANGLED = 400;
const NAME_FONT = '600 13px';
const TABLE_FONT = '12px';

const ruler = document.createElement('canvas').getContext('2d');
const { fontFamily } = getComputedStyle(document.body);

export function layoutOf({ groups, lines }: Scene): Layout {
  const { within, between } = pairsOf(lines);
  const nodeCount = groups.reduce((count, { nodes }) => count + nodes.length, 0);
  const placer = nodeCount > MOST_UNTANGLED ? stack : place;
  const insides = new Map<string, Arrangement>();
  for (const { key, nodes } of groups.filter((group) => group.nodes.length > 0)) {
    const items = nodes.map((node) => ({ key: node.key, ...nodeSize(node) }));
    insides.set(key, arrange(items, within.get(key) ?? [], INNER_GAPS, placer));
  }
  const items = groups.map(({ key, label }) => ({ key, ...groupSize(label, insides.get(key)) }));
  const outside = arrange(items, between, OUTER_GAPS);

  const originOf = (group: string) => {
    const { x, y } = boxIn(outside, group);
    return { x: x + GROUP_PADDING, y: y + GROUP_HEADER };
  };
  const lanesInside = (group: string, pair: Pair) =>
    shifted(insides.get(group)?.lanes(pair) ?? [], originOf(group));
  const lanesOf = ({ from, to }: Line): Lane[] => {
    if (from.group === to.group) return lanesInside(from.group, { from: from.key, to: to.key });
    const leaving = isNode(from) ? lanesInside(from.group, { from: from.key, to: EXIT }) : [];
    const entering = isNode(to) ? lanesInside(to.group, { from: ENTRY, to: to.key }) : [];
    return joined(leaving, outside.lanes({ from: from.group, to: to.group }), entering);
  };
  const nodeBox = (group: string, key: string): Box => {
    const box = boxIn(insides.get(group), key);
    const origin = originOf(group);
    return { ...box, x: box.x + origin.x, y: box.y + origin.y };
  };
  return {
    bounds: { x: 0, y: 0, width: outside.width, height: outside.height },
    groups: groups.map((group) => ({ ...group, box: boxIn(outside, group.key) })),
    nodes: groups.flatMap(({ key, nodes }) =>
      nodes.map((node) => ({ ...node, box: nodeBox(key, node.key) })),
    ),
    lines: lines.map((line) => ({ ...line, path: pathThrough(lanesOf(line)) })),
  };
}

/** A line between groups is up to three pairs: out of one group, across, and into the other. */
function pairsOf(lines: Line[]): { within: Map<string, Pair[]>; between: Pair[] } {
  const within = new Map<string, Pair[]>();
  const between: Pair[] = [];
  for (const { from, to } of lines) {
    if (from.group === to.group) {
      append(within, from.group, { from: from.key, to: to.key });
      continue;
    }
    between.push({ from: from.group, to: to.group });
    if (isNode(from)) append(within, from.group, { from: from.key, to: EXIT });
    if (isNode(to)) append(within, to.group, { from: ENTRY, to: to.key });
  }
  for (const [group, pairs] of within) within.set(group, distinct(pairs));
  return { within, between: distinct(between) };
}

function distinct(pairs: Pair[]): Pair[] {
  return [...new Map(pairs.map((pair) => [`${pair.from}\n${pair.to}`, pair])).values()];
}

/** A line crosses a group's border at the height that it has inside the group. */
function joined(leaving: Lane[], across: Lane[], entering: Lane[]): Lane[] {
  const levelled = across.map((lane, index) => {
    if (index === 0) return { ...lane, y: leaving.at(-1)?.y ?? lane.y };
    return index === across.length - 1 ? { ...lane, y: entering[0]?.y ?? lane.y } : lane;
  });
  return [...leaving, ...levelled, ...entering];
}

function isNode({ key, group }: End): boolean {
  return key !== group;
}

function boxIn(arrangement: Arrangement | undefined, key: string): Box {
  return arrangement?.boxes.get(key) ?? { x: 0, y: 0, width: 0, height: 0 };
}

export function widthOf(label: string, font = NAME_FONT): number {
  if (!ruler) return 0;
  ruler.font = `${font} ${fontFamily}`;
  return Math.ceil(ruler.measureText(label).width);
}

function nodeSize({ id, label, schema = '' }: SceneNode): Pick<Box, 'width' | 'height'> {
  if (id !== undefined) return { width: Math.max(widthOf(label) + 44, 112), height: 44 };
  const widths = [schema, label].map((line) => widthOf(line, TABLE_FONT));
  return { width: Math.max(...widths) + 38, height: 34 };
}

function groupSize(label: string, inside: Arrangement | undefined): Pick<Box, 'width' | 'height'> {
  const titleWidth = widthOf(label) + 76;
  if (!inside) return { ...CLOSED_GROUP, width: Math.max(CLOSED_GROUP.width, titleWidth) };
  return {
    width: Math.max(inside.width + 2 * GROUP_PADDING, titleWidth),
    height: GROUP_HEADER + inside.height + GROUP_PADDING,
  };
}
