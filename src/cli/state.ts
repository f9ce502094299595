import { readBase } from '../check/diff/base.ts';
import { compareTransforms } from '../check/diff/changes.ts';
import { compile } from '../compile/index.ts';
import { UsageError } from '../diagnostics/failure.ts';
import { Graph } from '../manifest/graph.ts';
import type { Cli } from './cli.ts';
import { type Loaded, type LoadOptions, parseVars, projectAt } from './load.ts';
import type { SelectionOptions } from './selection.ts';

/** The ids behind `state:modified`, which includes what is new, and `state:new`. */
export async function stateFacts(
  cli: Cli,
  loaded: Loaded,
  options: SelectionOptions,
): Promise<Map<string, string[]>> {
  if (options.state === undefined) {
    const help = 'Add --state with a git ref or a manifest, such as --state origin/main.';
    throw new UsageError('a `state:` selector needs something to compare with', help);
  }
  const { base, head } = sidesOf(cli, loaded, options.state, options);
  const { added, changed } = compareTransforms(base, head, cli.io.env);
  return new Map([
    ['state:modified', [...added, ...changed.map(({ id }) => id)]],
    ['state:new', added],
  ]);
}

/** The project at `ref` and as it is now, both for one target. */
export function sidesOf(
  cli: Cli,
  { root, graph }: Loaded,
  ref: string,
  options: LoadOptions,
): { base: Graph; head: Graph } {
  const { cwd, env } = cli.io;
  const vars = parseVars(options.var);
  const base = readBase(ref, { root, cwd, head: graph.manifest, vars, env });
  const target = base.target.name;
  // Against production's manifest, the schema and variables of another target would all look like changes.
  const canMatchTarget =
    target !== graph.manifest.target.name &&
    options.manifest === undefined &&
    projectAt(cli, root, target) !== undefined;
  const matched = canMatchTarget ? compile({ root, target, vars, env }).manifest : undefined;
  return { base: new Graph(base), head: matched ? new Graph(matched) : graph };
}
