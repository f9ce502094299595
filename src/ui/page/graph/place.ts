import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import type { Placer, Point } from './placement.ts';
import type { Pair } from './ranks.ts';
import { stack } from './stack.ts';

/** Dagre's time grows faster than the items and the columns that lines cross. This many take a moment. */
const MOST_WORK = 700;

/** Takes the time to untangle the lines, if the graph is small enough. */
export const place: Placer = (items, pairs, ranks, gap) => {
  const span = ({ from, to }: Pair) => (ranks.get(to) ?? 0) - (ranks.get(from) ?? 0);
  const work = pairs.reduce((sum, pair) => sum + span(pair), items.length);
  if (work > MOST_WORK) return stack(items, pairs, ranks, gap);

  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: 'LR', ranker: 'tight-tree', nodesep: gap, edgesep: gap / 2 });
  for (const { key, width, height } of items) graph.setNode(key, { width, height });
  // Dagre starts from the order of the edges, which should be that of the items.
  const positions = new Map(items.map(({ key }, position) => [key, position]));
  const positionOf = ({ from, to }: Pair) => (positions.get(from) ?? 0) + (positions.get(to) ?? 0);
  const ordered = [...pairs].sort((a, b) => positionOf(a) - positionOf(b));
  for (const pair of ordered) graph.setEdge(pair.from, pair.to, { minlen: span(pair) });
  layout(graph);
  const side = isUpsideDown(items.map(({ key }) => graph.node(key))) ? -1 : 1;
  const upright = ({ x = 0, y = 0 }: Partial<Point>) => ({ x, y: side * y });
  return {
    centres: new Map(items.map(({ key }) => [key, upright(graph.node(key))])),
    waypoints: ({ from, to }) => graph.edge(from, to)?.points?.slice(1, -1).map(upright) ?? [],
  };
};

/** Where the lines leave the order open, dagre tends to reverse it. A mirror image crosses no more lines. */
function isUpsideDown(centres: Partial<Point>[]): boolean {
  const lastInColumn = new Map<number, number>();
  let balance = 0;
  for (const { x = 0, y = 0 } of centres) {
    balance += Math.sign(y - (lastInColumn.get(x) ?? y));
    lastInColumn.set(x, y);
  }
  return balance < 0;
}
