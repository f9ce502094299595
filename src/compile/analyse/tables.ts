import { error, note, startOf, warning } from '../../diagnostics/diagnostic.ts';
import { type Branches, type Prepared, prepareAllBranches } from '../../prepare/index.ts';
import type { Naming, TableUse } from '../../sql/index.ts';
import { TemplateError } from '../../template/index.ts';
import type { Loaded } from '../load/index.ts';
import type { LoadedTransform } from '../load/settings.ts';
import { readTableName } from '../load/table-name.ts';
import { asList } from '../load/yaml/file.ts';
import type { Use, Uses } from './types.ts';

/** Undefined if its SQL cannot be read, which is then reported. */
export function readBranches({ context, diagnostics }: Loaded, file: LoadedTransform): Branches | undefined {
  const { transform, broken, hasSql } = file;
  // The YAML that could not be read may be the one that says `template: false`.
  if (!hasSql || (broken && transform.templated)) return undefined;
  const path = transform.file;
  let branches: Branches;
  try {
    branches = prepareAllBranches(transform, context);
  } catch (cause) {
    if (!(cause instanceof TemplateError)) throw cause;
    const notes =
      cause.place.file === path ? undefined : [note(startOf(path), 'in a macro that this file includes')];
    diagnostics.push(error('invalid-template', cause.place, cause.message, cause.help ?? '', notes));
    return undefined;
  }
  for (const { script, placeAt } of branches) {
    if (!script.problem) continue;
    const { code, start, message, help } = script.problem;
    diagnostics.push(error(code, placeAt(start), message, help));
    return undefined;
  }
  if (branches.some(({ script }) => script.statements.length > 0)) return branches;
  const help = 'Write a query in it, delete it, or list it under `exclude` in etlcraft.yml.';
  diagnostics.push(error('empty-transform', startOf(path), 'this file holds no SQL statement', help));
  return undefined;
}

/** Names that are built from the date are left out, because links must be the same on every day. */
export function usesIn(branches: Prepared[]): Uses {
  const uses: Uses = { reads: [], writes: [], drops: [], routines: [] };
  for (const { rendered, script, placeAt } of branches) {
    const isKnown = (use: TableUse) => !rendered.dependsOnDate(use);
    for (const { table, start, alternatives } of script.reads.filter(isKnown)) {
      uses.reads.push({ name: table, place: placeAt(start), alternatives });
    }
    for (const { table, start, alternatives } of script.drops.filter(isKnown)) {
      uses.drops.push({ name: table, place: placeAt(start), alternatives });
    }
    for (const { table, start, alternatives, creates, ifNotExists } of script.writes.filter(isKnown)) {
      uses.writes.push({ name: table, place: placeAt(start), alternatives, creates, ifNotExists });
    }
    for (const { routine, start } of script.routines)
      uses.routines.push({ name: routine, place: placeAt(start) });
  }
  return uses;
}

export function warnOfOpaqueSql(
  { diagnostics }: Loaded,
  { yaml, broken }: LoadedTransform,
  branches: Branches,
): void {
  if (broken || yaml?.value.reads !== undefined || yaml?.value.writes !== undefined) return;
  for (const { rendered, script, placeAt } of branches) {
    if (script.opaque.length === 0 && !rendered.names.has('run_date') && !rendered.usesInterval) continue;
    const time = rendered.usesInterval ? "the run's date or interval" : '`run_date`';
    const dated = [...script.reads, ...script.writes].filter((use) => rendered.dependsOnDate(use));
    const opaque = [
      ...script.opaque,
      ...dated.map(({ start }) => ({ start, what: `a name built from ${time}` })),
    ];
    for (const { start, what } of opaque) {
      const help =
        'State `reads` and `writes` in the YAML beside this file; an empty list says there are no more.';
      diagnostics.push(warning('opaque-sql', placeAt(start), `the tables of ${what} cannot be known`, help));
    }
  }
}

export function namedInYaml(
  yaml: LoadedTransform['yaml'],
  key: 'reads' | 'writes' | 'ignore_reads',
  naming: Naming,
): Use[] {
  if (yaml?.value[key] === undefined) return [];
  return asList(yaml.value[key]).flatMap((typed, index) => {
    const name = readTableName(yaml, [key, index], typed, naming);
    return name === undefined ? [] : { name, place: yaml.place([key, index]) };
  });
}
