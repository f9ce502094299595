import { tableInEnvironment } from '../../manifest/environment.ts';
import { type Graph, isCommand, type Node, usesIntervals } from '../../manifest/graph.ts';
import type { Connection, LastEnd, LastEnds, LastEndsChange, TableState } from '../../warehouse/index.ts';
import { columnNamed } from '../../warehouse/materialize/columns.ts';
import { timeKindOf } from '../../warehouse/materialize/time-range.ts';
import { feedersOf, isRelay, writersOf } from './feeders.ts';

/** The time that a transform may not pass, and the upstream that sets it. */
interface Limit {
  /** Null if that upstream has completed no interval. */
  end: number | null;
  upstream: Node;
}

export interface ProgressSource {
  graph: Graph;
  /** Without one, the warehouse counts as empty. */
  connection: Connection | undefined;
  /** The table in the warehouse that a name means, which differs only in an environment. */
  resolve?: ((table: string) => string) | undefined;
}

/** How far transforms have come, as the warehouse's records say. Each record is read once. */
export class Progress {
  readonly graph: Graph;
  readonly #connection: Connection | undefined;
  readonly #resolve: (table: string) => string;
  readonly #records = new Map<string, LastEnds>();
  readonly #assumed = new Map<Node, LastEnd>();

  constructor({ graph, connection, resolve = (table) => table }: ProgressSource) {
    this.graph = graph;
    this.#connection = connection;
    this.#resolve = resolve;
  }

  /** For a dry run, in which the transform's downstreams are to find it done. */
  assume(node: Node, entry: LastEnd): void {
    this.#assumed.set(node, entry);
  }

  async stateOf(table: string): Promise<TableState | 'view' | undefined> {
    const actual = this.#resolve(table);
    const state = await this.#connection?.describe(actual);
    return state ?? ((await this.#connection?.kindOf(actual)) && 'view');
  }

  async holdsDates(table: string, typed: string): Promise<boolean> {
    const columns = (await this.#connection?.columns(this.#resolve(table))) ?? [];
    return timeKindOf(columnNamed(columns, typed, this.graph.manifest.dialect)?.type ?? '') === 'date';
  }

  /** Its tables are recorded together, so they differ only if it has not always written them all. */
  async lastEndOf(node: Node): Promise<LastEnd | undefined> {
    const entries: LastEnd[] = [];
    for (const key of recordKeys(this.graph, node)) {
      const ends = await this.#visibleRecord(node, key);
      const entry = ends[this.#ownerIn(ends, node, key)];
      if (entry && entry.inherited !== usesIntervals(node.transform)) entries.push(entry);
    }
    return this.#assumed.get(node) ?? entries.sort((a, b) => (b.end ?? -1) - (a.end ?? -1))[0];
  }

  /**
   * The earliest last end upstream. A table in between counts as far as its upstreams had come when it was built;
   * a view is looked through.
   */
  async limitOf(node: Node): Promise<Limit | undefined> {
    let limit: Limit | undefined;
    const upstreams = new Set(feedersOf(this.graph, node));
    for (const upstream of upstreams) {
      const isUser = usesIntervals(upstream.transform);
      if (!isUser && !isRelay(this.graph, upstream)) continue;
      const entry = isUser || storesRows(upstream) ? await this.lastEndOf(upstream) : undefined;
      // A command cannot run in an environment, so nothing there could lift its limit.
      if (!entry && isCommand(upstream.transform) && this.graph.manifest.environment) continue;
      if (!entry && !isUser) {
        for (const further of feedersOf(this.graph, upstream)) upstreams.add(further);
        continue;
      }
      const end = entry?.end ?? upstream.transform.intervals?.start ?? null;
      if (!limit || (end ?? -Infinity) < (limit.end ?? -Infinity)) limit = { end, upstream };
    }
    return limit;
  }

  /** What puts this entry, or none, in the place of the transform's in each of its records. */
  async changesFor(node: Node, entry: LastEnd | undefined, look = false): Promise<LastEndsChange[]> {
    const changes: LastEndsChange[] = [];
    for (const key of recordKeys(this.graph, node)) {
      const table = this.#sentName(node, key);
      const before = await this.#read(table, false);
      const { [this.#ownerIn(before, node, key)]: _replaced, ...others } = before;
      const after = entry ? { ...others, [node.id]: entry } : others;
      changes.push({ table, before, after, own: { transform: node.id, look: look && !hasNoTable(node) } });
    }
    return changes;
  }

  /** A transform that was renamed or moved takes over the entry of its old id, if there is no doubt which that is. */
  #ownerIn(ends: LastEnds, node: Node, key: string): string {
    if (Object.hasOwn(ends, node.id)) return node.id;
    const writers = writersOf(this.graph, key).map(({ id }) => id);
    const isAlike = (id: string) => ends[id]?.inherited !== usesIntervals(node.transform);
    const [orphan, another] = Object.keys(ends).filter((id) => !writers.includes(id) && isAlike(id));
    const unrecorded = writers.filter(
      (id) => !Object.hasOwn(ends, id) && usesIntervals(this.graph.node(id).transform),
    );
    return orphan !== undefined && another === undefined && unrecorded.length < 2 ? orphan : node.id;
  }

  /** In an environment, the record goes with the table that would be read. */
  async #visibleRecord(node: Node, key: string): Promise<LastEnds> {
    if (!this.graph.manifest.environment) return this.#read(key, false);
    if (!hasNoTable(node)) return this.#read(this.#resolve(key), this.#resolve(key) === key);
    const own = await this.#read(key, false);
    return Object.keys(own).length > 0 ? own : this.#read(key, true);
  }

  #sentName(node: Node, key: string): string {
    const { environment, dialect } = this.graph.manifest;
    return environment && !hasNoTable(node) ? tableInEnvironment(key, environment, dialect) : key;
  }

  async #read(table: string, ofTarget: boolean): Promise<LastEnds> {
    const key = `${ofTarget} ${table}`;
    const ends = this.#records.get(key) ?? (await this.#connection?.lastEnds(table, ofTarget)) ?? {};
    this.#records.set(key, ends);
    return ends;
  }
}

function hasNoTable({ transform }: Node): boolean {
  return transform.writes.length === 0;
}

export function storesRows(node: Node): boolean {
  return !hasNoTable(node) && node.transform.materialize !== 'view';
}

/** The names under which its last end is recorded: those of its tables, or else one that no table can have. */
export function recordKeys({ manifest }: Graph, node: Node): string[] {
  return hasNoTable(node) ? [`transform ${node.id} of ${manifest.project}`] : node.transform.writes;
}
