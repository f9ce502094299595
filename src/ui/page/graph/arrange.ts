import type { Box, Lane } from './geometry.ts';
import { place } from './place.ts';
import type { Item } from './placement.ts';
import { type Pair, ranksOf } from './ranks.ts';

/** In a pair, these stand for the left and the right side of the arrangement. */
export const ENTRY = 'entry';
export const EXIT = 'exit';

export interface Arrangement {
  width: number;
  height: number;
  boxes: Map<string, Box>;
  /** From the right side of one item to the left side of the other. */
  lanes(pair: Pair): Lane[];
}

export interface Gaps {
  column: number;
  row: number;
}

interface Column {
  left: number;
  right: number;
}

/** Arranges items in columns, from upstream on the left, and finds lanes between them for the lines. */
export function arrange(items: Item[], pairs: Pair[], gaps: Gaps, placer = place): Arrangement {
  const inner = pairs.filter(({ from, to }) => from !== ENTRY && to !== EXIT);
  const ranks = ranksOf(
    items.map(({ key }) => key),
    inner,
  );
  const lastRank = [...ranks.values()].reduce((last, rank) => Math.max(last, rank), 0);
  ranks.set(ENTRY, -1).set(EXIT, lastRank + 1);
  const isForward = ({ from, to }: Pair) => (ranks.get(from) ?? 0) < (ranks.get(to) ?? 0);
  const sides = [ENTRY, EXIT].map((key) => ({ key, width: 1, height: 1 }));
  const usedSides = sides.filter(({ key }) => pairs.some(({ from, to }) => from === key || to === key));
  const placement = placer([...items, ...usedSides], pairs.filter(isForward), ranks, gaps.row);
  const centreOf = (key: string) => placement.centres.get(key) ?? { x: 0, y: 0 };

  const columns = columnsOf(items, (key) => centreOf(key).x, gaps.column);
  const passesOf = (pair: Pair) => placement.waypoints(pair).filter(({ x }) => columns.has(x));
  const heights = [
    ...items.flatMap(({ key, height }) => [centreOf(key).y - height / 2, centreOf(key).y + height / 2]),
    ...pairs.flatMap((pair) => passesOf(pair).map(({ y }) => y)),
  ].sort((a, b) => a - b);
  const top = heights[0] ?? 0;
  const height = (heights.at(-1) ?? 0) - top + (pairs.every(isForward) ? 0 : gaps.row);

  const columnAt = (x: number) => columns.get(x) ?? { left: 0, right: 0 };
  const columnOf = (key: string) => columnAt(centreOf(key).x);
  const boxes = new Map<string, Box>();
  for (const { key, ...size } of items) {
    boxes.set(key, { ...size, x: columnOf(key).left, y: centreOf(key).y - size.height / 2 - top });
  }

  function lanes(pair: Pair): Lane[] {
    const tail = boxes.get(pair.from);
    const head = boxes.get(pair.to);
    const found: Lane[] = [];
    if (tail) found.push({ from: tail.x + tail.width, to: columnOf(pair.from).right, y: middleOf(tail) });
    for (const { x, y } of passesOf(pair))
      found.push({ from: columnAt(x).left, to: columnAt(x).right, y: y - top });
    // A line that points backwards goes round underneath everything.
    if (!isForward(pair))
      found.push({ from: columnOf(pair.from).right, to: columnOf(pair.to).left, y: height });
    if (head) found.push({ from: head.x, to: head.x, y: middleOf(head) });
    return found;
  }

  return { width: [...columns.values()].at(-1)?.right ?? 0, height, boxes, lanes };
}

/** From left to right, by the `x` that the placement gives their items. */
function columnsOf(items: Item[], xOf: (key: string) => number, gap: number): Map<number, Column> {
  const widths = new Map<number, number>();
  for (const { key, width } of items) widths.set(xOf(key), Math.max(widths.get(xOf(key)) ?? 0, width));
  const columns = new Map<number, Column>();
  let left = 0;
  for (const [x, width] of [...widths].sort(([a], [b]) => a - b)) {
    columns.set(x, { left, right: left + width });
    left += width + gap;
  }
  return columns;
}

function middleOf({ y, height }: Box): number {
  return y + height / 2;
}
