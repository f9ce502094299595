// Whose intervals limit whose.
import { append, type Graph, type Node, usesIntervals } from '../../manifest/graph.ts';
import { memoize } from '../../manifest/memoize.ts';

interface Index {
  writers: Map<string, Node[]>;
  relays: Set<Node>;
}

const indexOf = memoize((graph: Graph): Index => {
  const writers = new Map<string, Node[]>();
  const hasIntervals = graph.nodes.some(({ transform }) => usesIntervals(transform));
  for (const node of graph.nodes) for (const table of node.transform.writes) append(writers, table, node);
  return { writers, relays: hasIntervals ? findRelays(graph, writers) : new Set() };
});

export function writersOf(graph: Graph, table: string): Node[] {
  return indexOf(graph).writers.get(table) ?? [];
}

/** Whether it uses no intervals, and lies between two transforms that do. */
export function isRelay(graph: Graph, node: Node): boolean {
  return indexOf(graph).relays.has(node);
}

/** The upstreams from which it takes rows. */
export function feedersOf(graph: Graph, node: Node): Node[] {
  return feeders(node, indexOf(graph).writers);
}

function feeders({ index, transform, upstream }: Node, writers: Index['writers']): Node[] {
  const { reads, test_reads = [] } = transform;
  const linked = upstream
    .filter(({ dependency: { type, via = '' } }) => type !== 'failure' && !test_reads.includes(via))
    .map(({ from }) => from);
  // A gate on a group takes the place of the links to its members.
  const read = reads.flatMap((table) => writers.get(table) ?? []).filter((writer) => writer.index < index);
  return [...new Set([...linked, ...read])];
}

function findRelays({ nodes }: Graph, writers: Index['writers']): Set<Node> {
  const fed = new Set<Node>();
  for (const node of nodes) {
    const isFed = feeders(node, writers).some((from) => usesIntervals(from.transform) || fed.has(from));
    if (isFed && !usesIntervals(node.transform)) fed.add(node);
  }
  const relays = new Set<Node>();
  for (const node of nodes.toReversed()) {
    if (!usesIntervals(node.transform) && !relays.has(node)) continue;
    for (const from of feeders(node, writers)) if (fed.has(from)) relays.add(from);
  }
  return relays;
}
