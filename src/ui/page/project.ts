import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Status } from '../../gates/outcome.ts';
import type { DependencyData, Outline, TransformOutline } from '../data/project.ts';
import type { StatusData } from '../data/status.ts';
import { append, toUnit } from './units.ts';

/** The latest status of a transform, or `none` before its first run. */
export type Shown = Status | 'none';

/** What matters most comes first. */
export const STATUSES: Shown[] = [
  'failed',
  'running',
  'queued',
  'cancelled',
  'skipped',
  'held',
  'success',
  'none',
];

export type Direction = 'upstream' | 'downstream';

/** An outline, indexed for walking. */
export class ProjectIndex {
  readonly outline: Outline;
  readonly #byId = new Map<string, TransformOutline>();
  readonly #members = new Map<string, TransformOutline[]>();
  readonly #into = new Map<string, DependencyData[]>();
  readonly #outOf = new Map<string, DependencyData[]>();

  constructor(outline: Outline) {
    this.outline = outline;
    for (const transform of outline.transforms) {
      this.#byId.set(transform.id, transform);
      append(this.#members, transform.group, transform);
    }
    for (const dependency of outline.dependencies) {
      append(this.#into, dependency.to, dependency);
      append(this.#outOf, dependency.from, dependency);
    }
  }

  /** By id, or by its name alone if no other transform has that name. */
  find(name: string): TransformOutline | undefined {
    const exact = this.#byId.get(name);
    if (exact) return exact;
    const named = this.outline.transforms.filter((transform) => transform.name === name);
    return named.length === 1 ? named[0] : undefined;
  }

  members(group: string): TransformOutline[] {
    return this.#members.get(group) ?? [];
  }

  /** The links and gates on one side of the unit with this key. */
  dependencies(key: string, direction: Direction): DependencyData[] {
    return (direction === 'upstream' ? this.#into : this.#outOf).get(key) ?? [];
  }

  /** The ids that `+id` or `id+` selects. */
  reach(id: string, direction: Direction): Set<string> {
    const found = new Set([id]);
    for (const reached of found) {
      for (const { from, to } of this.dependencies(`transform:${reached}`, direction)) {
        const neighbour = toUnit(direction === 'upstream' ? from : to);
        if (neighbour.kind === 'transform') found.add(neighbour.name);
      }
    }
    return found;
  }
}

export interface Project {
  index: ProjectIndex;
  status: StatusData;
  timezone: string;
}

export const ProjectContext = createContext<Project | undefined>(undefined);

export function useProject(): Project {
  const project = useContext(ProjectContext);
  if (!project) throw new Error('a view was shown without a project');
  return project;
}

export function statusOf({ statuses }: StatusData, id: string): Shown {
  return statuses[id] ?? 'none';
}

/** How many of these transforms have each status. */
export function countStatuses(status: StatusData, transforms: TransformOutline[]): Counts {
  const counts: Counts = {};
  for (const { id } of transforms) {
    const shown = statusOf(status, id);
    counts[shown] = (counts[shown] ?? 0) + 1;
  }
  return counts;
}

export type Counts = Partial<Record<Shown, number>>;

export function leadingStatus(counts: Counts): Shown {
  return STATUSES.find((status) => counts[status]) ?? 'none';
}
