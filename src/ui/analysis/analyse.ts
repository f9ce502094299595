import { describeBinding } from '../../app/text/binding.ts';
import { bindAndTrace } from '../../check/analyse.ts';
import { distinctDiagnostics, sortDiagnostics } from '../../diagnostics/diagnostic.ts';
import { redact } from '../../diagnostics/redact.ts';
import { Graph } from '../../manifest/graph.ts';
import type { Manifest } from '../../manifest/types.ts';
import { type Env, recording } from '../../template/index.ts';
import type { AnalysisData, ColumnsData } from '../data/columns.ts';
import { columnsData } from '../resources/columns.ts';
import { findingsOf } from '../resources/diagnostics.ts';

const STATEMENT_LIMIT_MS = 10_000;

export interface AnalysisRequest {
  manifest: Manifest;
  root: string;
  env: Env;
  /** What must be masked. */
  envValues: Set<string>;
}

export interface Analysed {
  analysis: AnalysisData;
  columns?: ColumnsData;
}

export async function analyse({ manifest, root, env, envValues }: AnalysisRequest): Promise<Analysed> {
  const graph = new Graph(manifest);
  const hideEnv = (text: string) => redact(text, envValues);
  const found = await bindAndTrace(graph, {
    root,
    env: recording(env, envValues),
    limitMs: STATEMENT_LIMIT_MS,
  });
  const unchecked = found.unchecked.map((each) => ({ ...each, reason: hideEnv(each.reason) }));
  return {
    analysis: {
      state: 'done',
      ...findingsOf(sortDiagnostics(distinctDiagnostics(found.diagnostics)), root, hideEnv),
      unchecked: unchecked.map(({ transform, reason }) => ({ transform, reason })),
      coverage: describeBinding({ ...found, transforms: graph.nodes.length, unchecked }),
    },
    columns: columnsData(graph, hideEnv, found.columns),
  };
}
