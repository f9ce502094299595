import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import type { Placer } from './placement.ts';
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
  for (const pair of pairs) graph.setEdge(pair.from, pair.to, { minlen: span(pair) });
  layout(graph);
  const centreOf = ({ x = 0, y = 0 }: NodeLabel) => ({ x, y });
  return {
    centres: new Map(items.map(({ key }) => [key, centreOf(graph.node(key))])),
    waypoints: ({ from, to }) => graph.edge(from, to)?.points?.slice(1, -1) ?? [],
  };
};
