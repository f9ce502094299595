import { STATEMENT_LIMIT_MS } from '../../app/review/statement-limit.ts';
import { describeBinding } from '../../app/text/binding.ts';
import { bindAndTrace } from '../../check/analyse.ts';
import { distinctDiagnostics, sortDiagnostics } from '../../diagnostics/diagnostic.ts';
import type { LineLookup } from '../../diagnostics/print.ts';
import { redact } from '../../diagnostics/redact.ts';
import { Graph } from '../../manifest/graph.ts';
import type { Manifest } from '../../manifest/types.ts';
import { type Env, recording } from '../../template/index.ts';
import type { AnalysisData, ColumnsData } from '../data/columns.ts';
import { columnsData } from '../resources/columns.ts';
import { shownDiagnostics } from '../resources/diagnostics.ts';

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
  const diagnostics = sortDiagnostics(distinctDiagnostics(found.diagnostics));
  const unchecked = found.unchecked.map((each) => ({ ...each, reason: hideEnv(each.reason) }));
  return {
    analysis: {
      state: 'done',
      diagnostics: shownDiagnostics(diagnostics, linesIn(manifest), hideEnv),
      unchecked: unchecked.map(({ transform, reason }) => ({ transform, reason })),
      coverage: describeBinding({ ...found, transforms: graph.nodes.length, unchecked }),
    },
    columns: columnsData(graph, hideEnv, found.columns),
  };
}

/** The files may differ from the SQL that was analysed, as with `--manifest`. */
function linesIn({ transforms, macros }: Manifest): LineLookup {
  const files = [...Object.values(transforms), ...Object.values(macros)];
  const texts = new Map(files.map(({ file, sql }) => [file, sql]));
  return ({ file, line }) => texts.get(file)?.split('\n')[line - 1];
}
