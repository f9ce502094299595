import { UsageError } from '../diagnostics/failure.ts';
import { suggest } from '../diagnostics/suggest.ts';
import { listed } from '../diagnostics/words.ts';
import { tableName } from '../sql/index.ts';
import { type Graph, inOrder, type Node, namingOf, reach } from './graph.ts';

export interface Selection {
  select?: string[] | undefined;
  exclude?: string[] | undefined;
}

/** The ids behind `state:` and `result:` terms, by term, which the manifest alone cannot tell. */
export type Facts = ReadonlyMap<string, Iterable<string>>;

interface Term {
  method: string;
  value: string;
  /** `@x`: its descendants, and all that they need. */
  family: boolean;
  up: number;
  down: number;
}

const METHODS = ['group', 'tag', 'path', 'table', 'state', 'result'];
const FACTS = [
  'state:modified',
  'state:new',
  'result:failed',
  'result:skipped',
  'result:success',
  'result:cancelled',
];
const SYNTAX = 'Selectors look like orders, +orders, orders+, 2+orders+1, @orders, ord*, group:x or tag:x.';

/** The selected transforms in dependency order: all of them, if nothing is selected. */
export function select(graph: Graph, selection: Selection, facts: Facts = new Map()): Node[] {
  const chosen = selection.select?.length ? evaluate(graph, selection.select, facts) : graph.nodes;
  const excluded = evaluate(graph, selection.exclude ?? [], facts);
  return inOrder(chosen).filter((node) => !excluded.has(node));
}

/** The `state:` and `result:` terms that a selection uses. */
export function factsNeeded(selection: Selection): string[] {
  const terms = parse([...(selection.select ?? []), ...(selection.exclude ?? [])]).flat();
  const names = terms.map((term) => `${term.method}:${term.value}`);
  return FACTS.filter((fact) => names.includes(fact));
}

/** A union of intersections. */
function parse(selectors: string[]): Term[][] {
  return selectors.flatMap((selector) => {
    // An unset shell variable must not select everything.
    if (selector.trim() === '') throw new UsageError('a selector is empty', SYNTAX);
    return selector
      .trim()
      .split(/\s+/)
      .map((intersection) => intersection.split(',').map((term) => parseTerm(term, intersection)));
  });
}

function parseTerm(text: string, whole: string): Term {
  const family = text.startsWith('@');
  const pieces = text.slice(family ? 1 : 0).split('+');
  const isDepth = (piece: string | undefined) => pieces.length > 1 && /^\d*$/.test(piece ?? '');
  const depthOf = (piece: string | undefined) => (piece ? Number(piece) : Infinity);
  const isBareNumber = pieces.length === 2 && pieces[1] === '';
  const up = isDepth(pieces[0]) && !isBareNumber ? depthOf(pieces.shift()) : 0;
  const down = isDepth(pieces.at(-1)) ? depthOf(pieces.pop()) : 0;
  const [body] = pieces;
  if (!body || pieces.length > 1 || (family && up + down > 0)) {
    const help = whole.includes(',') ? `A comma means "and", and takes no space after it. ${SYNTAX}` : SYNTAX;
    throw new UsageError(`\`${whole}\` is not a selector`, help);
  }
  const colon = body.indexOf(':');
  if (colon < 0) return { method: /\/|\.sql$/i.test(body) ? 'path' : 'name', value: body, family, up, down };
  const method = body.slice(0, colon).toLowerCase();
  if (!METHODS.includes(method)) {
    const help = suggest(method, METHODS, `The methods are ${listed(METHODS)}.`);
    throw new UsageError(`there is no selector method \`${method}:\``, help);
  }
  return { method, value: body.slice(colon + 1), family, up, down };
}

function evaluate(graph: Graph, selectors: string[], facts: Facts): Set<Node> {
  const union = new Set<Node>();
  for (const intersection of parse(selectors)) {
    const [first = [], ...others] = intersection.map((term) => expand(term, matching(graph, term, facts)));
    for (const node of first) {
      if (others.every((set) => set.has(node))) union.add(node);
    }
  }
  return union;
}

function expand(term: Term, nodes: Node[]): Set<Node> {
  if (term.family) return reach(reach(nodes, 'downstream'), 'upstream');
  return new Set([...reach(nodes, 'upstream', term.up), ...reach(nodes, 'downstream', term.down)]);
}

function matching(graph: Graph, { method, value }: Term, facts: Facts): Node[] {
  if (method === 'state' || method === 'result') {
    const ids = facts.get(`${method}:${value}`);
    if (ids) return [...ids].flatMap((id) => graph.find(id) ?? []);
    const known = FACTS.filter((fact) => fact.startsWith(method));
    throw new UsageError(`\`${method}:${value}\` cannot be selected`, `Use one of ${listed(known)}.`);
  }
  if (method === 'name' && !/[*?]/.test(value) && graph.named(value).length > 0) {
    const nodes = graph.named(value);
    if (nodes.length === 1) return nodes;
    throw new UsageError(
      `\`${value}\` is ambiguous`,
      `Write one of ${listed(nodes.map((node) => node.id))}.`,
    );
  }
  const pattern = patternOf(graph, method, value);
  const labels = (node: Node) => labelsOf(node, method, pattern);
  const nodes = graph.nodes.filter((node) => labels(node).some((label) => wildcardMatch(pattern, label)));
  if (nodes.length > 0) return nodes;
  const known = new Set(method === 'name' ? graph.knownNames() : graph.nodes.flatMap(labels));
  const otherwise =
    method === 'table' ? 'It selects the writers of a table.' : 'Run `etlcraft ls` to see them all.';
  const seed = Object.entries(graph.manifest.seeds).find(
    ([table, { file }]) => [table, file].includes(pattern) || table.endsWith(`.${pattern}`),
  );
  const help = seed
    ? `${seed[0]} is a seed. A run of any transform that reads it loads it.`
    : suggest(value, known, otherwise);
  throw new UsageError(`\`${method === 'name' ? '' : `${method}:`}${value}\` matches no transform`, help);
}

function patternOf(graph: Graph, method: string, value: string): string {
  if (method === 'path') return value.replaceAll('\\', '/').replace(/^\.\/|\/$/g, '');
  if (method === 'table') return tableName(value, namingOf(graph.manifest)) ?? value;
  return value;
}

function labelsOf({ id, transform }: Node, method: string, pattern: string): string[] {
  if (method === 'group') return [transform.group];
  if (method === 'tag') return transform.tags ?? [];
  if (method === 'table') return transform.writes;
  if (method === 'path') {
    const parts = transform.file.split('/');
    return [...parts.map((_, index) => parts.slice(0, index + 1).join('/')), ...parts.slice(-1)];
  }
  if (!/[*?]/.test(pattern)) return [transform.group];
  return pattern.includes('.') ? [id] : [transform.name];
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
