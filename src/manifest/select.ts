import { UsageError } from '../diagnostics/failure.ts';
import { suggest } from '../diagnostics/suggest.ts';
import { listed } from '../diagnostics/words.ts';
import { tableName } from '../sql/index.ts';
import { type Graph, inOrder, type Node, namingOf, reach } from './graph.ts';
import { writtenName } from './names.ts';
import { namesTable, readingsOf, type Term } from './selector.ts';

export interface Selection {
  select?: string[] | undefined;
  exclude?: string[] | undefined;
}

/** The ids behind `state:` and `result:` terms, by term, which the manifest alone cannot tell. */
type Facts = ReadonlyMap<string, Iterable<string>>;

const FACTS = [
  'state:modified',
  'state:new',
  'result:failed',
  'result:skipped',
  'result:success',
  'result:cancelled',
];

const HINTS: Record<string, string> = {
  table: 'It selects the writers of a table.',
  source:
    'It selects the readers of a table, such as source:raw.orders, or of a schema, as source:raw.* does.',
};

/** The selected transforms in dependency order: all of them, if nothing is selected. */
export function select(graph: Graph, selection: Selection, facts: Facts = new Map()): Node[] {
  const chosen = selection.select?.length ? evaluate(graph, selection.select, facts) : graph.nodes;
  const excluded = evaluate(graph, selection.exclude ?? [], facts);
  return inOrder(chosen).filter((node) => !excluded.has(node));
}

/** The `state:` and `result:` terms that a selection uses. */
export function factsNeeded(selection: Selection): string[] {
  const selectors = [...(selection.select ?? []), ...(selection.exclude ?? [])];
  const terms = selectors.flatMap((selector) => selector.split(/[\s,+@]/));
  const names = terms.map((term) => term.replace(/^\w+:/, (method) => method.toLowerCase()));
  return FACTS.filter((fact) => names.includes(fact));
}

function evaluate(graph: Graph, selectors: string[], facts: Facts): Set<Node> {
  return new Set(selectors.flatMap((selector) => evaluateOne(graph, selector, facts)));
}

/** The first reading counts in which every term matches. */
function evaluateOne(graph: Graph, selector: string, facts: Facts): Node[] {
  const refusals: UsageError[] = [];
  for (const read of readingsOf(selector)) {
    try {
      return read().flatMap((terms) => intersect(graph, terms, facts));
    } catch (cause) {
      if (!(cause instanceof UsageError)) throw cause;
      refusals.push(cause);
    }
  }
  // Without quotes, the first two readings are the same.
  throw refusals[1];
}

function intersect(graph: Graph, terms: Term[], facts: Facts): Node[] {
  const [first = [], ...others] = terms.map((term) => expand(term, matching(graph, term, facts)));
  return [...first].filter((node) => others.every((set) => set.has(node)));
}

function expand(term: Term, nodes: Node[]): Set<Node> {
  if (term.family) return reach(reach(nodes, 'downstream'), 'upstream');
  return new Set([...reach(nodes, 'upstream', term.up), ...reach(nodes, 'downstream', term.down)]);
}

function matching(graph: Graph, term: Term, facts: Facts): Node[] {
  const { method, value, isExact } = term;
  if (method === 'state' || method === 'result') {
    const ids = facts.get(`${method}:${value}`);
    if (ids) return [...ids].flatMap((id) => graph.find(id) ?? []);
    const known = FACTS.filter((fact) => fact.startsWith(method));
    throw new UsageError(`\`${method}:${value}\` cannot be selected`, `Use one of ${listed(known)}.`);
  }
  const hasWildcards = !isExact && /[*?]/.test(value);
  if (method === 'name' && !hasWildcards && graph.named(value).length > 0) {
    const nodes = graph.named(value);
    if (nodes.length === 1) return nodes;
    throw new UsageError(
      `\`${value}\` is ambiguous`,
      `Write one of ${listed(nodes.map((node) => writtenName(node.id)))}.`,
    );
  }
  const pattern = patternOf(graph, method, value);
  const built = new Set(method === 'source' && hasWildcards ? builtTables(graph) : []);
  const labels = (node: Node) =>
    labelsOf(node, method, hasWildcards ? pattern : undefined).filter((label) => !built.has(label));
  const matches = (label: string) => (hasWildcards ? wildcardMatch(pattern, label) : label === pattern);
  const nodes = graph.nodes.filter((node) => labels(node).some(matches));
  if (nodes.length > 0) return nodes;
  // With `names: path`, a name holds slashes, and so reads as a path.
  if (method === 'path' && value.includes('/') && graph.nodes.some(({ transform }) => transform.table_name))
    return matching(graph, { ...term, method: 'name' }, facts);
  const known = new Set(method === 'name' ? graph.knownNames() : graph.nodes.flatMap(labels));
  const otherwise = HINTS[method] ?? 'Run `etlcraft ls` to see them all.';
  const seed = Object.entries(graph.manifest.seeds).find(
    ([table, { file }]) => [table, file].includes(pattern) || table.endsWith(`.${pattern}`),
  );
  const help = seed
    ? `${seed[0]} is a seed. A run of any transform that reads it loads it.`
    : suggest(value, known, otherwise);
  throw new UsageError(`\`${method === 'name' ? '' : `${method}:`}${value}\` matches no transform`, help);
}

/** What the project makes itself, which `source:*` does not mean. */
function builtTables({ nodes, manifest: { seeds, sources = {} } }: Graph): string[] {
  const made = [...nodes.flatMap(({ transform }) => transform.writes), ...Object.keys(seeds)];
  return made.filter((table) => !Object.hasOwn(sources, table));
}

function patternOf(graph: Graph, method: string, value: string): string {
  if (method === 'path') return value.replaceAll('\\', '/').replace(/^\.\/|\/$/g, '');
  if (namesTable(method)) return tableName(value, namingOf(graph.manifest)) ?? value;
  return value;
}

function labelsOf({ id, transform }: Node, method: string, wildcard: string | undefined): string[] {
  if (method === 'group') return [transform.group];
  if (method === 'tag') return transform.tags ?? [];
  if (method === 'table') return transform.writes;
  if (method === 'source') return transform.reads;
  if (method === 'path') {
    const parts = transform.file.split('/');
    return [...parts.map((_, index) => parts.slice(0, index + 1).join('/')), ...parts.slice(-1)];
  }
  if (wildcard === undefined) return [transform.group];
  return wildcard.includes('.') ? [id] : [transform.name];
}

/** `*` and `?`, without the backtracking that makes a regular expression of many stars slow. */
function wildcardMatch(pattern: string, text: string): boolean {
  let at = 0;
  let star = -1;
  let resume = 0;
  for (let index = 0; index < text.length; ) {
    if (pattern[at] === '*') {
      star = ++at;
      resume = index;
    } else if (pattern[at] === '?' || pattern[at] === text[index]) {
      at++;
      index++;
    } else if (star < 0) {
      return false;
    } else {
      at = star;
      index = ++resume;
    }
  }
  while (pattern[at] === '*') at++;
  return at === pattern.length;
}
