import {
  type Diagnostic,
  distinctDiagnostics,
  hasErrors,
  sortDiagnostics,
} from '../diagnostics/diagnostic.ts';
import { MANIFEST_VERSION, type Manifest, type Vars } from '../manifest/types.ts';
import type { Env } from '../template/index.ts';
import { analyse } from './analyse/index.ts';
import { type Linked, link } from './link/index.ts';
import { lint } from './lint/index.ts';
import { ProjectFiles } from './load/files.ts';
import { type Loaded, load } from './load/index.ts';

interface CompileOptions {
  /** The folder that holds `etlcraft.yml`. */
  root: string;
  target?: string | undefined;
  /** Values that replace the project's. */
  vars?: Vars | undefined;
  env: Env;
}

export interface Compiled {
  /** Undefined if any diagnostic is an error. */
  manifest: Manifest | undefined;
  diagnostics: Diagnostic[];
}

/**
 * Reads a project's files and nothing else. Each stage reports what is wrong and goes on, so that the user sees
 * every error at once. Throws a `UsageError` only for an unknown target.
 */
export function compile({ root, target, vars, env }: CompileOptions): Compiled {
  const files = new ProjectFiles(root, env);
  const loaded = load(files, target, vars, env);
  if (!loaded) return compiled(undefined, files.diagnostics);
  const analysed = analyse(loaded);
  const linked = link(loaded, analysed);
  const doubts = lint(loaded, linked);
  return compiled(manifestOf(loaded, linked), [...loaded.diagnostics, ...doubts]);
}

function compiled(manifest: Manifest | undefined, found: Diagnostic[]): Compiled {
  const diagnostics = sortDiagnostics(distinctDiagnostics(found));
  return { manifest: hasErrors(diagnostics) ? undefined : manifest, diagnostics };
}

function manifestOf({ project, context, seeds }: Loaded, { groups, ordered }: Linked): Manifest | undefined {
  if (!ordered) return undefined;
  const { vars, macros } = context.manifest;
  const { name, dialect, timezone, target, sources } = project;
  return {
    version: MANIFEST_VERSION,
    appends_complete: true,
    project: name,
    dialect,
    timezone,
    vars,
    target,
    macros,
    ...(sources && { sources }),
    seeds,
    groups: Object.fromEntries(groups),
    transforms: Object.fromEntries(ordered.map(({ id, transform }) => [id, transform])),
  };
}
