// The second stage: finds what each transform reads and writes, from its SQL and its YAML alone.
import { startOf } from '../../diagnostics/diagnostic.ts';
import { isCommand, ownTable } from '../../manifest/graph.ts';
import type { Transform } from '../../manifest/types.ts';
import type { Loaded } from '../load/index.ts';
import type { LoadedTransform } from '../load/settings.ts';
import { readColumns, type TypedTest } from './columns.ts';
import { analyseCommand } from './command.ts';
import { readTests } from './data-tests.ts';
import { overlappingAppends, partialPartitions, readIntervals } from './intervals.ts';
import { readLastingKeys } from './lasting.ts';
import { checkOverwrite, incrementKeys, roleOfQuery } from './output.ts';
import { readProperties } from './properties.ts';
import { repeatEffects } from './repeats.ts';
import { addTableSettings } from './table-settings.ts';
import { namedInYaml, readBranches, usesIn, warnOfOpaqueSql } from './tables.ts';
import { type Analysed, firstOfEach, sortedNames, type Use, writtenTables } from './types.ts';
import { readUnitTests } from './unit-tests.ts';

export function analyse(loaded: Loaded): Analysed[] {
  return loaded.transforms.map((file) => {
    const analysed = isCommand(file.transform)
      ? analyseCommand(file, loaded.project.naming)
      : analyseSql(loaded, file);
    if (analysed.broken || !file.yaml) return analysed;
    if (isCommand(file.transform)) {
      addTableSettings(file, analysed.transform, [], loaded.project.naming);
      const intervals = readIntervals(file.yaml, analysed.transform, false, loaded.project.timezone);
      if (intervals) analysed.transform.intervals = intervals;
      if (file.lasting.full_refresh === false) analysed.transform.full_refresh = false;
    }
    const unitTests = readUnitTests(file.yaml, analysed.transform, loaded.project);
    if (unitTests.length > 0) analysed.transform.unit_tests = unitTests;
    const { columns, tests } = readColumns(file.yaml, analysed.transform, loaded.project.naming);
    if (columns.length > 0) analysed.transform.columns = columns;
    return withTests(loaded, analysed, file, tests);
  });
}

/** A transform whose SQL cannot be read still gives a result, so that others can name it. */
function analyseSql(loaded: Loaded, file: LoadedTransform): Analysed {
  const { id, yaml } = file;
  const { naming } = loaded.project;
  const branches = readBranches(loaded, file);
  if (!branches) return { id, transform: file.transform, yaml, broken: true, ...usesIn([]), testReads: [] };
  warnOfOpaqueSql(loaded, file, branches);
  // Adding keys to a copy made with `...` is slow in V8, which shows with 10,000 transforms.
  const transform: Transform = Object.assign({}, file.transform);
  if (branches.some(({ rendered }) => rendered.names.has('run_date'))) transform.uses_run_date = true;

  let { reads, writes, drops, routines } = usesIn(branches);
  const ignored = namedInYaml(yaml, 'ignore_reads', naming);
  if (ignored.length > 0) transform.ignore_reads = sortedNames(firstOfEach(ignored));
  const isRead = ({ name }: Use) => !transform.ignore_reads?.includes(name);
  if (yaml) reads = [...reads, ...namedInYaml(yaml, 'reads', naming)].filter(isRead);

  const table = ownTable(transform, naming);
  const role = roleOfQuery(loaded, file, branches, table);
  const broken = file.broken || role === 'refused';
  if (role === 'discarded') transform.discards_query = true;
  if (role === 'materialized') {
    const uses = transform.ignore_reads?.includes(table) ? [] : [...reads, ...writes];
    checkOverwrite(loaded, file, branches[0], table, uses);
    transform.materialize = file.materialize;
    const creates = file.materialize === 'view' ? 'view' : 'table';
    writes = [{ name: table, place: startOf(transform.file), creates }, ...writes];
    drops = drops.filter(({ name }) => name !== table);
  }
  if (yaml && !broken) Object.assign(transform, incrementKeys(yaml, transform.materialize));
  const properties = yaml && !broken && readProperties(yaml, transform.materialize);
  if (properties) transform.properties = properties;
  const namesInterval = branches.some(({ rendered }) => rendered.usesInterval);
  const intervals = !broken && readIntervals(yaml, transform, namesInterval, loaded.project.timezone);
  if (intervals) transform.intervals = intervals;
  if (!broken) readLastingKeys(loaded, file, transform);

  const declared = namedInYaml(yaml, 'writes', naming);
  writes = firstOfEach([...writes, ...declared]);
  transform.writes = writtenTables(writes, role === 'materialized');
  reads = firstOfEach(reads, transform.writes);
  transform.reads = sortedNames(reads);
  Object.assign(transform, repeatEffects(transform, branches, naming, sortedNames(declared)));
  if (yaml && intervals)
    loaded.diagnostics.push(
      ...overlappingAppends(yaml, transform, branches),
      ...partialPartitions(yaml, transform, branches),
    );
  const scripts = branches.map(({ script }) => script);
  if (!broken) addTableSettings(file, transform, scripts, naming);

  const renderings = transform.templated && branches.map(({ rendered }) => rendered);
  return { id, transform, yaml, broken, reads, writes, drops, routines, testReads: [], renderings };
}

function withTests(
  loaded: Loaded,
  analysed: Analysed,
  file: LoadedTransform,
  ofColumns: TypedTest[],
): Analysed {
  const found = readTests(loaded, analysed.transform, file, ofColumns);
  if (found.length === 0) return analysed;
  const { transform } = analysed;
  const { reads, writes } = transform;
  const testReads = found.map(({ uses }) => firstOfEach(uses, [...reads, ...writes]));
  const tables = sortedNames(firstOfEach(testReads.flat()));
  transform.tests = found.map(({ test }) => test);
  if (tables.length > 0) transform.test_reads = tables;
  analysed.testReads = testReads;
  return analysed;
}
