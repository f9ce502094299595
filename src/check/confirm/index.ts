import { type Diagnostic, warning } from '../../diagnostics/diagnostic.ts';
import { type Graph, type Node, namingOf } from '../../manifest/graph.ts';
import { type Prepared, prepareReachableBranches, type RenderContext } from '../../prepare/index.ts';
import {
  nameParts,
  queryOf,
  quoteIdentifier,
  type Span,
  type Statement,
  tableName,
} from '../../sql/index.ts';
import type { Sandbox } from '../sandbox.ts';
import { duckDbTables, GrammarParser, type Named } from './parsers.ts';

interface Confirmation {
  diagnostics: Diagnostic[];
  /** How many statements a full parser read, and how many it rejected. */
  confirmed: number;
  rejected: number;
}

/** A statement that may read tables, and the span of it to parse. */
interface Excerpt extends Span {
  node: Node;
  prepared: Prepared;
  statement: Statement;
}

const QUERIES_PER_BATCH = 100;

/** Asks a full parser for each statement's tables, and warns if compiling missed one that a transform writes. */
export async function confirmLinks(
  graph: Graph,
  context: RenderContext,
  sandbox: Sandbox | undefined,
): Promise<Confirmation> {
  const writers = new Map(graph.nodes.flatMap((node) => node.transform.writes.map((table) => [table, node])));
  const grammar = new GrammarParser(graph.manifest.dialect);
  const result: Confirmation = { diagnostics: [], confirmed: 0, rejected: 0 };
  for (const batch of batches(graph, context, sandbox !== undefined)) {
    const texts = batch.map(({ prepared, start, end }) => prepared.sql.slice(start, end));
    const own = sandbox ? await duckDbTables(sandbox, texts) : [];
    for (const [index, excerpt] of batch.entries()) {
      const { prepared, statement } = excerpt;
      const whole = prepared.sql.slice(statement.start, statement.end);
      const names =
        own[index] ?? (sandbox && statement.kind !== 'modify' ? undefined : await grammar.tables(whole));
      result[names ? 'confirmed' : 'rejected']++;
      for (const name of names ?? []) {
        const missed = missedLink(graph, writers, excerpt, name);
        if (missed) result.diagnostics.push(missed);
      }
    }
  }
  return result;
}

/** DuckDB's parser gives a tree only for a query, so for it the query is cut out of its statement. */
function* batches(graph: Graph, context: RenderContext, onlyQueries: boolean): Generator<Excerpt[]> {
  let batch: Excerpt[] = [];
  for (const node of graph.nodes) {
    for (const prepared of prepareReachableBranches(node.transform, context)) {
      for (const statement of prepared.script.statements) {
        const query = queryOf(statement);
        if (!query && statement.kind !== 'modify') continue;
        const { start, end } = (onlyQueries && query) || statement;
        batch.push({ node, prepared, statement, start, end });
      }
    }
    if (batch.length < QUERIES_PER_BATCH) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

function missedLink(
  { manifest }: Graph,
  writers: Map<string, Node>,
  { node, prepared, statement, start }: Excerpt,
  { parts, offset }: Named,
): Diagnostic | undefined {
  const { dialect } = manifest;
  // We compare only the last part, because a full parser knows nothing of search paths or temporary tables.
  const last = parts.at(-1)?.split('.').at(-1)?.toLowerCase();
  const isSeen = statement.mentions.some(
    ({ table }) => nameParts(table, dialect).at(-1)?.toLowerCase() === last,
  );
  if (isSeen) return undefined;
  const typed = parts.map((part) => (/^\w+$/.test(part) ? part : quoteIdentifier(part, dialect))).join('.');
  const table = tableName(typed, namingOf(manifest)) ?? '';
  const writer = writers.get(table);
  const { reads, writes, ignore_reads: ignored = [] } = node.transform;
  if (!writer || [reads, writes, ignored].some((tables) => tables.includes(table))) return undefined;
  return warning(
    'unconfirmed-link',
    prepared.placeAt(offset === undefined ? statement.start : start + offset),
    `a full parser finds that this reads ${table}, which ${writer.id} writes, but no link was inferred`,
    `In the YAML beside this file, add \`reads: [${table}]\` if it does, or \`ignore_reads: [${table}]\` if not.`,
  );
}
