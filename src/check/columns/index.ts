import { type Graph, inOrder, type Node, reach } from '../../manifest/graph.ts';
import type { Manifest } from '../../manifest/types.ts';
import { prepareReachableBranches, type RenderContext } from '../../prepare/index.ts';
import { type Dialect, nameParts } from '../../sql/index.ts';
import type { Env } from '../../template/index.ts';
import type { Catalog } from '../bind/catalog.ts';
import { openSandbox } from '../bind/engines.ts';
import { type BindOptions, type BindResult, bindAll } from '../bind/index.ts';
import type { Sandbox } from '../sandbox.ts';
import { openParsedAnalyser } from './parsed/index.ts';
import { ColumnPass } from './pass.ts';
import { planAnalyser } from './plan/index.ts';
import type { Analyser, ProjectColumns, TableColumn } from './types.ts';

export interface TraceOptions {
  root: string;
  env: Env;
  /** The longest that one statement may take. */
  limitMs: number;
  /** Only these transforms, and those upstream of them. By default, all. */
  nodes?: Iterable<Node> | undefined;
  /** Seeds and sources to describe even if none of those transforms reads them. */
  tables?: string[] | undefined;
  /** By default, the dialect's own. */
  analyse?: Analyser | undefined;
  /** Called only if the dialect has a throwaway engine. */
  afterTransform?: BindOptions['afterTransform'];
}

interface Trace extends TraceOptions {
  nodes: Node[];
  analyse: Analyser;
  context: RenderContext;
}

/** The throwaway engines that tell where a statement's columns come from. */
const PLAN_ANALYSERS: Partial<Record<Dialect, typeof planAnalyser>> = { duckdb: planAnalyser };

/** Goes down the graph, and finds each table's columns and where their values come from. */
export async function traceColumns(graph: Graph, options: TraceOptions): Promise<ProjectColumns> {
  const { manifest } = graph;
  const nodes = options.nodes ? inOrder(reach(options.nodes, 'upstream')) : graph.nodes;
  const sandbox = openSandbox(manifest.dialect, options.limitMs);
  const parsed = openParsedAnalyser(manifest, options.limitMs);
  const trace = {
    ...options,
    nodes,
    analyse: options.analyse ?? parsed.analyse,
    context: { manifest, env: options.env },
  };
  try {
    return await (sandbox ? traceWhileBinding(graph, sandbox, trace) : traceUnbound(manifest, trace));
  } finally {
    sandbox?.close();
    parsed.close();
  }
}

async function traceWhileBinding(graph: Graph, sandbox: Sandbox, trace: Trace): Promise<ProjectColumns> {
  const { manifest } = graph;
  const byPlan = PLAN_ANALYSERS[manifest.dialect]?.(sandbox, manifest, trace.analyse);
  let bound: Catalog | undefined;
  const describe = async (table: string) => bound?.columnsOf(table);
  const pass = new ColumnPass({ manifest, describe, wholeSources: byPlan !== undefined });
  const bindings = new Map<string, BindResult>();
  const binding = await bindAll(graph, trace.context, sandbox, trace.root, {
    nodes: trace.nodes,
    beforeStatement({ catalog, node, prepared, statement, reason }) {
      bound = catalog;
      // The parser can do without a source's columns, and without a function that only the warehouse has.
      const analyse = reason === undefined && byPlan ? byPlan : trace.analyse;
      return pass.follow(node, prepared, statement, analyse, reason === undefined);
    },
    async afterTransform(node, result, catalog) {
      bound = catalog;
      bindings.set(node.id, result);
      await pass.endTransform(node, result.fault && `${node.id} does not bind: ${result.fault.message}`);
      await trace.afterTransform?.(node, result, catalog);
    },
  });
  bound = binding.catalog;
  const columns = await pass.result(trace.tables ?? []);
  for (const [id, transform] of columns.transforms) transform.binding = bindings.get(id);
  return { ...columns, binding };
}

async function traceUnbound(manifest: Manifest, trace: Trace): Promise<ProjectColumns> {
  const { nodes, tables = [], context, analyse } = trace;
  const named = new Set([...tables, ...nodes.flatMap(({ transform }) => transform.reads)]);
  const seeds = await seedColumns(manifest, named, trace.root);
  const pass = new ColumnPass({ manifest, describe: async (table) => seeds.get(table), wholeSources: false });
  for (const node of nodes) {
    for (const prepared of prepareReachableBranches(node.transform, context)) {
      for (const statement of prepared.script.statements)
        await pass.follow(node, prepared, statement, analyse, false);
    }
    await pass.endTransform(node);
  }
  return pass.result(tables);
}

/** The columns of those of these tables that are seeds, and that load. */
async function seedColumns({ seeds, dialect }: Manifest, tables: Set<string>, root: string) {
  const found = new Map<string, TableColumn[]>();
  const wanted = Object.entries(seeds).filter(([table]) => tables.has(table));
  if (wanted.length === 0) return found;
  const { readSeed, readSeedFile, SeedProblem, withScratchDuckDb } = await import(
    '../../warehouse/seeds/index.ts'
  );
  await withScratchDuckDb(async (duckDb) => {
    for (const [table, seed] of wanted) {
      try {
        // Its types are in the warehouse's dialect, which DuckDB may not take.
        const { columns } = await readSeed(duckDb, { ...seed, columns: {} }, await readSeedFile(seed, root));
        found.set(
          table,
          columns.map(({ name }) => ({ name: nameParts(name, dialect).join('.') })),
        );
      } catch (cause) {
        if (!(cause instanceof SeedProblem)) throw cause;
      }
    }
  });
  return found;
}
