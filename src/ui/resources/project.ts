import type { Project } from '../../app/project/project.ts';
import type { Snapshot } from '../../app/project/snapshots.ts';
import { lineLookup } from '../../diagnostics/print.ts';
import { type Graph, type Unit, unitKey, upstreamOf } from '../../manifest/graph.ts';
import type { Dependency } from '../../manifest/types.ts';
import { naturalOrder } from '../data/order.ts';
import type { DependencyData, Outline, ProjectData } from '../data/project.ts';
import { commandOptions, type Served } from './commands.ts';
import { shownDiagnostics } from './diagnostics.ts';

const MOST_DIAGNOSTICS = 100;

export function projectData(snapshot: Snapshot, project: Project, served?: Served): ProjectData {
  const { root, hideEnv } = project;
  const { compiles, diagnostics, deployed } = snapshot;
  return {
    commandOptions: commandOptions(project, deployed?.graph.manifest, served),
    compiles,
    diagnostics: shownDiagnostics(diagnostics, lineLookup(root), hideEnv, MOST_DIAGNOSTICS),
    diagnosticsLeftOut: Math.max(0, diagnostics.length - MOST_DIAGNOSTICS),
    outline: deployed && outlineOf(deployed.graph, hideEnv),
  };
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
