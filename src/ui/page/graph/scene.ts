import type { DependencyData, TransformOutline } from '../../data/project.ts';
import type { ProjectIndex } from '../project.ts';

/** What the graph shows, before anything has a position. */
export interface Scene {
  groups: SceneGroup[];
  lines: Line[];
}

export interface SceneGroup {
  key: string;
  name: string;
  members: TransformOutline[];
  /** What is drawn inside it: nothing, if it is closed. */
  nodes: SceneNode[];
}

export interface SceneNode {
  key: string;
  label: string;
  /** Undefined for a source table. */
  id: string | undefined;
}

/** Where a line ends: at a node, or at its group if `key` is the group's. */
export interface End {
  key: string;
  group: string;
}

export interface Line {
  from: End;
  to: End;
  style: 'link' | 'unfollowed' | 'gate' | 'source';
}

export interface Filter {
  /** The ids to show; all, if undefined. */
  only: Set<string> | undefined;
  open: Set<string>;
  showsSources: boolean;
}

export function sceneOf(index: ProjectIndex, { only, open, showsSources }: Filter): Scene {
  const groups: SceneGroup[] = [];
  const ends = new Map<string, End>();
  const lines = new Map<string, Line>();
  const addLine = (line: Line) => lines.set(`${line.from.key}\n${line.to.key}\n${line.style}`, line);

  for (const name of index.groups) {
    const members = index.members(name).filter(({ id }) => only?.has(id) ?? true);
    if (members.length === 0) continue;
    const group = `group:${name}`;
    const nodes = new Map<string, SceneNode>();
    ends.set(group, { key: group, group });
    for (const { id, name: label, sources } of members) {
      const key = `transform:${id}`;
      ends.set(key, { key: open.has(name) ? key : group, group });
      if (!open.has(name)) continue;
      nodes.set(key, { key, label, id });
      // Each group has its own copy of a source, which keeps a much-read table from tying all groups together.
      for (const table of showsSources ? sources : []) {
        const source = `source:${name}:${table}`;
        nodes.set(source, { key: source, label: table, id: undefined });
        addLine({ from: { key: source, group }, to: { key, group }, style: 'source' });
      }
    }
    groups.push({ key: group, name, members, nodes: [...nodes.values()] });
  }

  for (const dependency of index.outline.dependencies) {
    const from = ends.get(dependency.from);
    const to = ends.get(dependency.to);
    if (!from || !to || from.key === to.group || to.key === from.group) continue;
    addLine({ from, to, style: styleOf(dependency) });
  }
  return { groups, lines: [...lines.values()] };
}

function styleOf({ kind, followed }: DependencyData): Line['style'] {
  if (kind === 'gate') return 'gate';
  return followed ? 'link' : 'unfollowed';
}
