import type { Graph } from '../manifest/graph.ts';
import { hasSandbox } from './bind/engines.ts';
import type { Binding } from './bind/index.ts';
import { type TraceOptions, traceColumns } from './columns/index.ts';
import { checkByParser } from './columns/parsed/check.ts';
import type { Traced } from './columns/types.ts';
import { checkParsedColumns, DeclaredColumns } from './declared/index.ts';

/** One pass that finds the columns of every table, and the faults that `check` finds in binding. */
export async function bindAndTrace(
  graph: Graph,
  settings: Pick<TraceOptions, 'root' | 'env' | 'limitMs'>,
): Promise<Omit<Binding, 'catalog'> & { columns: Traced }> {
  const { dialect, seeds, sources = {} } = graph.manifest;
  const options = { ...settings, tables: [...Object.keys(seeds), ...Object.keys(sources)] };
  if (!hasSandbox(dialect)) {
    const found = await checkByParser(graph, options);
    return { ...found, diagnostics: [...found.diagnostics, ...checkParsedColumns(graph, found.columns)] };
  }
  const declared = new DeclaredColumns();
  const afterTransform = declared.afterTransform.bind(declared);
  const columns = await traceColumns(graph, { ...options, afterTransform });
  return { ...declared.addTo(columns.binding as Binding), columns };
}
