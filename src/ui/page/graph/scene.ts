import { naturalOrder } from '../../data/order.ts';
import type { DependencyData, TransformOutline } from '../../data/project.ts';
import type { ProjectIndex } from '../project.ts';
import { labelsOf, linesOfTable } from './labels.ts';

/** What the graph shows, before anything has a position. */
export interface Scene {
  groups: SceneGroup[];
  lines: Line[];
}

export interface SceneGroup {
  key: string;
  name: string;
  label: string;
  members: TransformOutline[];
  /** What is drawn inside it: nothing, if it is closed. */
  nodes: SceneNode[];
}

export interface SceneNode {
  key: string;
  /** The name as it is drawn, which may be shortened. */
  label: string;
  /** Of a transform. */
  id?: string;
  /** Of a source table: its whole name, and the schema as it is drawn. */
  table?: string;
  schema?: string;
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

  const groupLabels = labelsOf(index.outline.groups);
  for (const name of index.outline.groups) {
    const members = index.members(name).filter(({ id }) => only?.has(id) ?? true);
    if (members.length === 0) continue;
    if (open.has(name)) members.sort((a, b) => naturalOrder(a.name, b.name));
    const group = `group:${name}`;
    const nodes = new Map<string, SceneNode>();
    ends.set(group, { key: group, group });
    const labelling = open.has(name) ? labellingOf(members) : undefined;
    for (const { id, name: ownName, sources } of members) {
      const key = `transform:${id}`;
      ends.set(key, { key: labelling ? key : group, group });
      if (!labelling) continue;
      nodes.set(key, { key, id, label: labelling.transform(ownName) });
      // Each group has its own copy of a source, which keeps a much-read table from tying all groups together.
      for (const table of showsSources ? sources : []) {
        const source = `source:${name}:${table}`;
        nodes.set(source, { key: source, table, ...labelling.table(table) });
        addLine({ from: { key: source, group }, to: { key, group }, style: 'source' });
      }
    }
    groups.push({
      key: group,
      name,
      label: groupLabels.get(name) ?? name,
      members,
      nodes: [...nodes.values()],
    });
  }

  for (const dependency of index.outline.dependencies) {
    const from = ends.get(dependency.from);
    const to = ends.get(dependency.to);
    if (!from || !to || from.key === to.group || to.key === from.group) continue;
    addLine({ from, to, style: styleOf(dependency) });
  }
  return { groups, lines: [...lines.values()] };
}

/** Shortens the names in one group. */
function labellingOf(members: TransformOutline[]) {
  const tableParts = members.flatMap(({ sources }) => sources.flatMap(linesOfTable));
  const ofTransforms = labelsOf(members.map(({ name }) => name));
  const ofTables = labelsOf(tableParts);
  return {
    transform: (name: string) => ofTransforms.get(name) ?? name,
    table(name: string) {
      const [schema, table] = linesOfTable(name);
      return { schema: ofTables.get(schema) ?? schema, label: ofTables.get(table) ?? table };
    },
  };
}

function styleOf({ kind, followed }: DependencyData): Line['style'] {
  if (kind === 'gate') return 'gate';
  return followed ? 'link' : 'unfollowed';
}
