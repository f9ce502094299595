import type { Project } from '../../app/project/project.ts';
import type { Snapshot } from '../../app/project/snapshots.ts';
import { PROJECT_FILES, SQL_EXTENSION } from '../../compile/load/files.ts';
import { type Diagnostic, reworded } from '../../diagnostics/diagnostic.ts';
import { type LineLookup, lineLookup } from '../../diagnostics/print.ts';
import { type Graph, type Unit, unitKey, upstreamOf } from '../../manifest/graph.ts';
import type { Dependency } from '../../manifest/types.ts';
import { naturalOrder } from '../data/order.ts';
import type { DependencyData, Outline, ProjectData, ShownDiagnostic } from '../data/project.ts';
import { commandOptions } from './commands.ts';

const MOST_DIAGNOSTICS = 100;
const LONGEST_EXCERPT = 300;
const WITHHELD = {
  message: 'a setting is wrong',
  help: 'This file may hold passwords, so only `etlcraft compile` says more.',
  notes: undefined,
  excerpt: undefined,
};

export function projectData(snapshot: Snapshot, project: Project): ProjectData {
  const { root, hideEnv } = project;
  const { compiles, diagnostics, deployed } = snapshot;
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
  const notes = diagnostics.filter(({ severity }) => severity === 'note');
  const shown = [...errors, ...warnings, ...notes].slice(0, MOST_DIAGNOSTICS);
  const lineAt = lineLookup(root);
  return {
    commandOptions: commandOptions(project, deployed?.graph.manifest),
    compiles,
    diagnostics: shown.map((diagnostic) => withoutSecrets(diagnostic, lineAt, hideEnv)),
    diagnosticsLeftOut: diagnostics.length - shown.length,
    outline: deployed && outlineOf(deployed.graph, hideEnv),
  };
}

/** Only SQL is quoted. `etlcraft.yml` may hold passwords, and a complaint about it may repeat part of one. */
function withoutSecrets(
  diagnostic: Diagnostic,
  lineAt: LineLookup,
  hideEnv: Project['hideEnv'],
): ShownDiagnostic {
  const { code, file } = diagnostic;
  if (code === 'invalid-config' && PROJECT_FILES.includes(file)) return { ...diagnostic, ...WITHHELD };
  const line = SQL_EXTENSION.test(file) ? lineAt(diagnostic) : undefined;
  return { ...reworded(diagnostic, hideEnv), excerpt: line?.slice(0, LONGEST_EXCERPT) };
}

function outlineOf(graph: Graph, hideEnv: Project['hideEnv']): Outline {
  const { project, target, environment, timezone } = graph.manifest;
  const written = new Set(graph.nodes.flatMap(({ transform }) => transform.writes));
  const ofTransforms = graph.nodes.flatMap(({ id, transform }) =>
    dependenciesOf({ kind: 'transform', name: id }, transform.dependencies),
  );
  const ofGroups = [...graph.groups].flatMap(([name, { gates }]) =>
    dependenciesOf({ kind: 'group', name }, gates),
  );
  return {
    name: project,
    target: target.name,
    environment: environment?.spelling,
    timezone,
    groups: [...graph.groups.keys()].sort(naturalOrder),
    transforms: graph.nodes.map(({ id, transform: { name, group, reads, writes } }) => ({
      id,
      name,
      group,
      writes: writes.map(hideEnv),
      sources: reads.filter((table) => !written.has(table)).map(hideEnv),
    })),
    dependencies: [...ofTransforms, ...ofGroups],
  };
}

function dependenciesOf(owner: Unit, dependencies: Dependency[]): DependencyData[] {
  return dependencies.map((dependency) => {
    const { kind, type, followed } = dependency;
    return { from: unitKey(upstreamOf(dependency)), to: unitKey(owner), kind, type, followed };
  });
}
