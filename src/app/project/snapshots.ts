import { basename } from 'node:path';
import { checkoutName } from '../../audit/queries/scheduling/checkouts.ts';
import type { Compiled } from '../../compile/index.ts';
import { projectStamp } from '../../compile/load/stamp.ts';
import { type Diagnostic, error, startOf, withoutNotes } from '../../diagnostics/diagnostic.ts';
import { Failure } from '../../diagnostics/failure.ts';
import { Graph } from '../../manifest/graph.ts';
import { envValuesInSchemas, envValuesInTemplates } from '../../prepare/saved-templates.ts';
import type { Deployed } from '../../run/scheduler/round.ts';
import type { Context } from '../context.ts';
import type { Project } from './project.ts';
import { assignmentsIn } from './vars.ts';

/** The project as its files stood at one moment. */
export interface Snapshot {
  version: string;
  compiles: boolean;
  diagnostics: Diagnostic[];
  /** With the graph of the last version that compiled, if one has. */
  deployed: Deployed | undefined;
}

/**
 * For the page, which also shows a project that has never compiled. Gives a function that compiles again if the
 * files have changed. Throws if the options are wrong from the start, as for an unknown target.
 */
export function snapshotsOf(project: Project, context: Context): () => Snapshot {
  const stamp = () => projectStamp(project.root, project.manifestPath);
  const checkout = checkoutName(project.root);
  const snapshotOf = (version: string, { manifest, diagnostics }: Compiled, lastGood?: Graph): Snapshot => {
    const graph = manifest ? new Graph(manifest) : lastGood;
    const compiles = manifest !== undefined;
    // An error, a loader's output or a suggested command can quote a variable.
    project.hideVars(project.secretVars(assignmentsIn(project.options.var), manifest));
    return { version, compiles, diagnostics, deployed: graph && { graph, checkout, compiles } };
  };
  let snapshot = snapshotOf(stamp(), compileOrRead(project, context));
  return () => {
    const version = stamp();
    if (version !== snapshot.version)
      snapshot = snapshotOf(version, recompile(project, context), snapshot.deployed?.graph);
    return snapshot;
  };
}

function compileOrRead(project: Project, { emit }: Context): Compiled {
  if (project.manifestPath === undefined) {
    const compiled = project.compile();
    emit({ type: 'diagnostics', diagnostics: withoutNotes(compiled.diagnostics) });
    return { ...compiled, manifest: compiled.manifest && project.withEnvironment(compiled.manifest) };
  }
  const manifest = project.readManifest(project.manifestPath);
  // The page must mask what came from the environment. Compiling records exactly that, if the files are at hand.
  const { name } = manifest.target;
  const compiled = project.settings(name) && project.compile({}, name);
  const inSchemas = compiled?.manifest ? [] : envValuesInSchemas(manifest, project.env);
  for (const value of [...envValuesInTemplates(manifest, project.env), ...inSchemas])
    project.envValues.add(value);
  return { manifest: project.withEnvironment(manifest), diagnostics: [] };
}

/** An edit can make the options wrong, as by removing their target. That must not end the server. */
function recompile(project: Project, context: Context): Compiled {
  try {
    return compileOrRead(project, context);
  } catch (cause) {
    if (!(cause instanceof Failure)) throw cause;
    const file = basename(project.manifestPath ?? 'etlcraft.yml');
    const diagnostic = error('invalid-config', startOf(file), cause.message, cause.help ?? '');
    return { manifest: undefined, diagnostics: [diagnostic] };
  }
}
