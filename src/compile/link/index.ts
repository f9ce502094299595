// The third stage: finds which transforms wait for which, and puts them in that order.
import { type Diagnostic, error, note, startOf } from '../../diagnostics/diagnostic.ts';
import type { Group } from '../../manifest/types.ts';
import type { Analysed } from '../analyse/types.ts';
import { isGiven, type Loaded } from '../load/index.ts';
import { addDependencies, Names, withGates } from './declared.ts';
import { moveDownstreamTests } from './downstream-tests.ts';
import { leaveGrantsToCreators } from './grants.ts';
import { indexRoutines, indexWriters, inferLinks, type TableWriters } from './links.ts';
import { inDependencyOrder } from './order.ts';
import { resolveSearchPaths } from './search-path.ts';
import { addLoaders } from './source-gates.ts';

export interface Linked {
  /** With their dependencies, in the order of their files. */
  transforms: Analysed[];
  /** The same in dependency order. Undefined if there is a cycle. */
  ordered: Analysed[] | undefined;
  groups: Map<string, Group>;
  writers: TableWriters;
}

export function link(loaded: Loaded, analysed: Analysed[]): Linked {
  const { diagnostics } = loaded;
  const distinct = withoutNamesakes(analysed, diagnostics);
  const transforms = resolveSearchPaths(distinct, (table) => isGiven(loaded, table));
  const writers = indexWriters(transforms, loaded.seeds, diagnostics);
  const routines = indexRoutines(transforms);
  const names = new Names(transforms, loaded.groups, loaded.project);
  const groups = withGates(loaded.groups, names);
  for (const each of transforms) {
    const inferred = inferLinks(each, writers, routines, loaded.project.naming);
    addDependencies(each, inferred, groups, names);
  }
  leaveGrantsToCreators(transforms, writers);
  moveDownstreamTests(transforms, groups, writers);
  addLoaders(transforms, groups, writers, diagnostics);
  return { transforms, ordered: inDependencyOrder(transforms, groups, diagnostics), groups, writers };
}

/** The first transform of each id. The others are reported. */
function withoutNamesakes(transforms: Analysed[], diagnostics: Diagnostic[]): Analysed[] {
  const byId = new Map<string, Analysed>();
  for (const each of transforms) {
    const other = byId.get(each.id);
    if (!other) {
      byId.set(each.id, each);
      continue;
    }
    const message = `two transforms are named ${each.id}`;
    const help =
      'Rename one file, or give it a `name` in its YAML. Deeper folders make a name distinct only with `names: path` in etlcraft.yml.';
    const notes = [note(startOf(other.transform.file), 'the other one')];
    diagnostics.push(error('duplicate-name', startOf(each.transform.file), message, help, notes));
  }
  return [...byId.values()];
}
