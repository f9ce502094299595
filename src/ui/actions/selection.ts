// From the page's exact names to the selectors that the use cases take, and that a backfill records.
import type { Project } from '../../app/project/project.ts';
import { findRun, unitRuns } from '../../audit/queries/history/history.ts';
import { readStore } from '../../audit/store.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import type { Graph } from '../../manifest/graph.ts';
import { writtenName } from '../../manifest/names.ts';
import { select } from '../../manifest/select.ts';
import type { Action, Selected, Subject } from '../data/actions.ts';

/** Without a graph the project has never compiled, which the use case will say. */
export function selectorOf(graph: Graph | undefined, { kind, name }: Subject): string {
  const isKnown = !graph || (kind === 'group' ? graph.groups.has(name) : graph.find(name));
  if (!isKnown)
    throw new UsageError(`there is no ${kind} \`${name}\``, 'It may have been renamed or removed.');
  return `${kind === 'group' ? 'group:' : ''}${writtenName(name)}`;
}

export function selectorsOf(graph: Graph | undefined, ids: string[] = []): string[] | undefined {
  return ids.length > 0 ? ids.map((name) => selectorOf(graph, { kind: 'transform', name })) : undefined;
}

export function selectionOf(graph: Graph | undefined, selected: Selected) {
  const { subject, others = [], with: side, exclude } = selected;
  const before = side === 'upstream' ? '+' : '';
  const after = side === 'downstream' ? '+' : '';
  const selectors = [subject, ...others].map((each) => before + selectorOf(graph, each) + after);
  return { select: selectors, exclude: selectorsOf(graph, exclude) };
}

/** The ids that a person may select or leave out. */
export async function choicesOf(project: Project, graph: Graph, action: Action): Promise<string[]> {
  if (action.kind === 'run' || action.kind === 'backfill')
    return select(graph, selectionOf(graph, { ...action, exclude: [] })).map(({ id }) => id);
  if (action.kind !== 'retry') return [];
  const units = await readStore(graph.manifest, project, async (reader) =>
    reader && (await findRun(reader, action.run)) ? unitRuns(reader, action.run) : [],
  );
  return units
    .filter(({ kind, name, status }) => kind === 'transform' && status !== 'held' && graph.find(name))
    .map(({ name }) => name);
}
