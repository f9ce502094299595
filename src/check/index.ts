import { type Diagnostic, distinctDiagnostics } from '../diagnostics/diagnostic.ts';
import type { Graph } from '../manifest/graph.ts';
import type { Env } from '../template/index.ts';
import { openSandbox } from './bind/engines.ts';
import { type BindOptions, bindAll, type Unchecked } from './bind/index.ts';
import { checkByParser } from './columns/parsed/check.ts';
import { confirmLinks } from './confirm/index.ts';
import { checkParsedColumns, DeclaredColumns } from './declared/index.ts';
import { checkLoadedAt } from './declared/loaded-at.ts';
import { simulate } from './simulate/index.ts';
import { checkTransactions } from './transactions.ts';
import { type UnitTestCoverage, UnitTests } from './unit-tests/index.ts';

interface CheckOptions {
  root: string;
  env: Env;
  /** The local date from which the calendar is simulated. */
  today: string;
  /** The longest that the throwaway engine may take over one statement. */
  limitMs: number;
}

/** What was checked, and what could not be. */
export interface Coverage {
  transforms: number;
  bound: number;
  failed: number;
  unchecked: Unchecked[];
  unit_tests: UnitTestCoverage;
  statements: { confirmed: number; rejected: number };
  simulated: { from: string; days: number; complete: boolean };
}

/** Binds, confirms and simulates a compiled project, with no warehouse. */
export async function check(
  graph: Graph,
  { root, env, today, limitMs }: CheckOptions,
): Promise<{ diagnostics: Diagnostic[]; coverage: Coverage }> {
  const context = { manifest: graph.manifest, env };
  const sandbox = openSandbox(graph.manifest.dialect, limitMs);
  try {
    const simulation = simulate(graph, today);
    const { diagnostics: unconfirmed, ...statements } = await confirmLinks(
      graph,
      context,
      sandbox?.program.givesTrees ? sandbox : undefined,
    );
    const unitTests = new UnitTests(graph, { ...context, runDate: today });
    const declared = new DeclaredColumns();
    const hooks: BindOptions = {
      beforeTransform: (node, catalog) => unitTests.beforeTransform(node, catalog),
      async afterTransform(node, result, catalog) {
        await unitTests.afterTransform(node, result);
        await declared.afterTransform(node, result, catalog);
      },
    };
    const binding = sandbox
      ? declared.addTo(await bindAll(graph, context, sandbox, root, hooks))
      : await checkByParser(graph, { root, env, limitMs });
    if ('columns' in binding) binding.diagnostics.push(...checkParsedColumns(graph, binding.columns));
    const { diagnostics: faults, bound, failed, unchecked } = binding;
    const { diagnostics: failures, coverage: unit_tests } = unitTests.report();
    const all = [
      ...faults,
      ...failures,
      ...checkTransactions(graph, context),
      ...checkLoadedAt(graph.manifest),
      ...unconfirmed,
      ...simulation.diagnostics,
    ];
    const simulated = { from: today, days: simulation.days, complete: simulation.complete };
    return {
      diagnostics: distinctDiagnostics(all),
      coverage: {
        transforms: graph.nodes.length,
        bound,
        failed,
        unchecked,
        unit_tests,
        statements,
        simulated,
      },
    };
  } finally {
    sandbox?.close();
  }
}
