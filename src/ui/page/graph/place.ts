import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import { append } from '../units.ts';
import type { Pair } from './ranks.ts';

export interface Item {
  key: string;
  width: number;
  height: number;
}

/** Heights are exact, but `x` only tells the columns apart. */
export interface Placement {
  centres: Map<string, Point>;
  /** Where the line of a pair passes the columns between its ends. */
  waypoints(pair: Pair): Point[];
}

/** Dagre's time grows faster than the items and the columns that lines cross. This many take a moment. */
const MOST_WORK = 700;

/** Places items in the columns that `ranks` gives. Every pair must point forwards. */
export function place(items: Item[], pairs: Pair[], ranks: Map<string, number>, gap: number): Placement {
  const span = ({ from, to }: Pair) => (ranks.get(to) ?? 0) - (ranks.get(from) ?? 0);
  const isAffordable = (some: Pair[]) =>
    some.reduce((work, pair) => work + span(pair), items.length) <= MOST_WORK;
  // In a larger graph, long lines take no part, and pass behind the items.
  const routed = [pairs, pairs.filter((pair) => span(pair) === 1)].find(isAffordable);
  if (!routed) return stack(items, pairs, ranks, gap);

  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: 'LR', ranker: 'tight-tree', nodesep: gap, edgesep: gap / 2 });
  for (const { key, width, height } of items) graph.setNode(key, { width, height });
  for (const pair of routed) graph.setEdge(pair.from, pair.to, { minlen: span(pair) });
  layout(graph);
  const centreOf = ({ x = 0, y = 0 }: NodeLabel) => ({ x, y });
  return {
    centres: new Map(items.map(({ key }) => [key, centreOf(graph.node(key))])),
    waypoints: ({ from, to }) => graph.edge(from, to)?.points?.slice(1, -1) ?? [],
  };
}

/** For graphs beyond dagre: each column is a centred stack, in the order of its items' upstreams. */
function stack(items: Item[], pairs: Pair[], ranks: Map<string, number>, gap: number): Placement {
  const upstream = new Map<string, string[]>();
  for (const { from, to } of pairs) append(upstream, to, from);
  const columns = new Map<number, Item[]>();
  for (const item of items) append(columns, ranks.get(item.key) ?? 0, item);
  const centres = new Map<string, Point>();
  const meanUpstream = ({ key }: Item) => {
    const heights = (upstream.get(key) ?? []).map((from) => centres.get(from)?.y ?? 0);
    return heights.reduce((sum, y) => sum + y, 0) / (heights.length || 1);
  };
  for (const [x, column] of [...columns].sort(([a], [b]) => a - b)) {
    let top = -column.reduce((sum, { height }) => sum + height + gap, 0) / 2;
    for (const { key, height } of column.sort((a, b) => meanUpstream(a) - meanUpstream(b))) {
      centres.set(key, { x, y: top + height / 2 });
      top += height + gap;
    }
  }
  return { centres, waypoints: () => [] };
}
