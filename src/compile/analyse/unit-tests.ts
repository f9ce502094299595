// Reads `unit_tests`. Whether their rows suit the tables is for `check` to say, which knows the columns.
import { listed } from '../../diagnostics/words.ts';
import type { TestRows, Transform, UnitTest } from '../../manifest/types.ts';
import type { Naming } from '../../sql/index.ts';
import type { RowsYaml, TransformYaml, UnitTestYaml } from '../load/config.ts';
import type { Project } from '../load/project.ts';
import { readTableName } from '../load/table-name.ts';
import type { Path, YamlFile } from '../load/yaml/file.ts';
import { readInstant } from './intervals.ts';

type Yaml = YamlFile<TransformYaml>;

export function readUnitTests(yaml: Yaml, transform: Transform, { naming, timezone }: Project): UnitTest[] {
  const names = new Set<string>();
  return (yaml.value.unit_tests ?? []).map((typed, index) => {
    const { name, given = {}, expect, vars, run_date } = typed;
    const path = ['unit_tests', index];
    if (names.has(name)) yaml.report([...path, 'name'], 'two unit tests have this name', 'Rename one.');
    names.add(name);
    const interval_start = readInstant(yaml, [...path, 'interval_start'], typed.interval_start, timezone);
    const interval_end = readInstant(yaml, [...path, 'interval_end'], typed.interval_end, timezone);
    if ((interval_end ?? Infinity) < (interval_start ?? -Infinity))
      yaml.report([...path, 'interval_end'], 'this interval ends before it starts', 'Swap the two times.');
    return {
      name,
      place: yaml.place(path),
      given: rowsByTable(yaml, [...path, 'given'], given, naming),
      expect: expectedRows(yaml, [...path, 'expect'], expect, transform, naming),
      ...(vars && { vars }),
      ...(run_date !== undefined && { run_date }),
      ...(interval_start !== undefined && { interval_start }),
      ...(interval_end !== undefined && { interval_end }),
    };
  });
}

function expectedRows(
  yaml: Yaml,
  path: Path,
  typed: UnitTestYaml['expect'],
  { writes, materialize }: Transform,
  naming: Naming,
): TestRows[] {
  const [first] = writes;
  const help = `Put the rows under the name of their table, which is one of ${listed(writes)}.`;
  if (first === undefined) {
    yaml.report(
      path,
      'this transform writes no table to expect rows in',
      'Remove the test, or set `writes`.',
    );
    return [];
  }
  if (Array.isArray(typed)) {
    if (writes.length > 1 && !materialize) {
      yaml.report(path, `this transform writes ${writes.length} tables, so \`expect\` must name one`, help);
    }
    return [rowsOf(yaml, path, first, typed)];
  }
  if (Object.keys(typed).length === 0) yaml.report(path, '`expect` is empty', 'To expect no rows, write [].');
  const tables = rowsByTable(yaml, path, typed, naming);
  for (const { table, place } of tables) {
    if (!writes.includes(table)) yaml.reportAt(place, `this transform does not write ${table}`, help);
  }
  return tables;
}

function rowsByTable(yaml: Yaml, path: Path, typed: Record<string, RowsYaml>, naming: Naming): TestRows[] {
  const tables = new Map<string, TestRows>();
  for (const [name, rows] of Object.entries(typed)) {
    const at = [...path, name];
    const table = readTableName(yaml, at, name, naming);
    if (table === undefined) continue;
    if (tables.has(table)) yaml.report(at, `${table} is listed twice`, 'Keep one of the two.');
    tables.set(table, rowsOf(yaml, at, table, rows));
  }
  return [...tables.values()];
}

function rowsOf(yaml: Yaml, path: Path, table: string, typed: RowsYaml): TestRows {
  const rows = typed.map((values, index) => ({ values, place: yaml.place([...path, index]) }));
  return { table, place: yaml.place(path, 'key'), rows };
}
