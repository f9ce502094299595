import { traceColumns } from '../../check/columns/index.ts';
import { type Flow, Lineage, transformsAround } from '../../check/columns/lineage.ts';
import { columnNamed } from '../../check/columns/origins.ts';
import { undeclared } from '../../check/columns/pass.ts';
import type { ColumnRef, TracedTable } from '../../check/columns/types.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { nearest, suggest } from '../../diagnostics/suggest.ts';
import { listed } from '../../diagnostics/words.ts';
import { type Graph, namingOf } from '../../manifest/graph.ts';
import { type Dialect, nameParts, printPart, quoteIdentifier, rulesOf, tableName } from '../../sql/index.ts';
import type { Context } from '../context.ts';
import type { Project } from '../project/project.ts';
import { STATEMENT_LIMIT_MS } from './statement-limit.ts';

const MOST_COLUMNS_LISTED = 12;

/** Columns go by their printed names, such as `shop.orders.amount`. */
export interface Step {
  from: string;
  to: string;
  unchanged: boolean;
}

interface LineageDetails {
  upstream: Step[];
  downstream: Step[];
  /** The columns on the way that are those of a source or a seed. */
  ends: Map<string, 'source' | 'seed'>;
  /** By the id of the transform. */
  reasons: Map<string, string>;
  /** The sources on the way for which `sources` gives no columns. */
  undeclared: string[];
}

export async function lineage(project: Project, request: { column: string }, context: Context) {
  const graph = project.loadTarget(context);
  const { dialect } = graph.manifest;
  const { table, column: typed } = parseColumn(graph, request.column);
  const nodes = transformsAround(graph, table);
  const { root, env, hideEnv } = project;
  const traced = await traceColumns(graph, {
    root,
    env,
    limitMs: STATEMENT_LIMIT_MS,
    nodes,
    tables: [table],
  });
  const column = { table, column: findColumn(table, traced.tables.get(table), typed, dialect) };

  const { upstream, downstream, usedBy, unknown } = new Lineage(graph, traced).of(column);
  const print = (each: ColumnRef) => `${each.table}.${printColumn(each.column, dialect)}`;
  const steps = (flows: Flow[]) =>
    flows.map((flow) => ({ ...flow, from: print(flow.from), to: print(flow.to) }));
  const ends: LineageDetails['ends'] = new Map();
  for (const each of [column, ...upstream.flows.map(({ from }) => from)]) {
    const kind = traced.tables.get(each.table)?.kind;
    if (kind === 'source' || kind === 'seed') ends.set(print(each), kind);
  }
  const details: LineageDetails = {
    upstream: steps(upstream.flows),
    downstream: steps(downstream.flows),
    ends,
    reasons: new Map([...unknown].map(([id, reason]) => [id, hideEnv(reason)])),
    undeclared: [...traced.tables]
      .filter(([name, { kind, unknown }]) => kind === 'source' && unknown === undeclared(name))
      .map(([name]) => name)
      .sort(),
  };
  const others = (names: string[]) => [...new Set(names)].filter((name) => name !== print(column)).sort();
  return {
    column: print(column),
    upstream: others(details.upstream.map(({ from }) => from)),
    downstream: others(details.downstream.map(({ to }) => to)),
    used_by: usedBy,
    unknown: [...details.reasons.keys()].sort(),
    details,
  };
}

export type LineageResult = Awaited<ReturnType<typeof lineage>>;

function parseColumn({ manifest, nodes }: Graph, typed: string): ColumnRef {
  const { dialect, seeds, sources = {} } = manifest;
  const naming = namingOf(manifest);
  const named = nodes.flatMap(({ transform }) => [...transform.writes, ...transform.reads]);
  const tables = new Set([...named, ...Object.keys(seeds), ...Object.keys(sources)]);
  const parts = nameParts(typed, dialect);
  const qualifier = parts.slice(0, -1).map((part) => quoteIdentifier(part, dialect));
  const table = tableName(qualifier.join('.'), naming);
  if (table !== undefined && tables.has(table)) return { table, column: parts.at(-1) ?? '' };

  if (tables.has(tableName(typed, naming) ?? ''))
    throw new UsageError(`\`${typed}\` is a table`, `Name one of its columns, as in ${typed}.id.`);
  if (table === undefined)
    throw new UsageError(
      `\`${typed}\` is not the name of a column`,
      'Write TABLE.COLUMN, as in mart.orders.amount.',
    );
  const inOtherSchema = [...tables].find((each) => nameParts(each, dialect).at(-1) === parts.at(-2));
  const meant = inOtherSchema ?? nearest(table, tables);
  throw new UsageError(
    `the project neither reads nor writes a table \`${table}\``,
    meant ? `Did you mean \`${meant}\`?` : '`etlcraft ls --format json` shows the tables of each transform.',
  );
}

/** A table whose columns are not all known may have any. */
function findColumn(name: string, table: TracedTable | undefined, typed: string, dialect: Dialect): string {
  const { columns = [], unknown } = table ?? {};
  const column = columnNamed(columns, typed);
  if (column) return column.name;
  const known = columns.map((each) => printColumn(each.name, dialect));
  const printed = printColumn(typed, dialect);
  if (unknown === undefined) {
    const help = suggest(printed, known, `It has ${listed(known, MOST_COLUMNS_LISTED)}.`);
    throw new UsageError(`${name} has no column \`${printed}\``, help);
  }
  const meant = nearest(printed, known);
  if (meant === undefined) return typed;
  throw new UsageError(
    `${name} is not known to have a column \`${printed}\`: ${unknown}`,
    `Did you mean \`${meant}\`? If not, list the column under \`sources\`; \`etlcraft sources\` prints them all.`,
  );
}

export function printColumn(name: string, dialect: Dialect): string {
  const rules = rulesOf(dialect);
  const [stored = name] = rules.pathNames ? [name] : nameParts(quoteIdentifier(name, dialect), dialect);
  return printPart(stored, rules);
}
