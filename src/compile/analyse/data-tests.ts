import { listed } from '../../diagnostics/words.ts';
import type { DataTest, SqlTest, Transform } from '../../manifest/types.ts';
import { testBranches, testedByDefault } from '../../prepare/index.ts';
import { readScript, tableName } from '../../sql/index.ts';
import { TemplateError } from '../../template/index.ts';
import type { TestYaml, TransformYaml } from '../load/config.ts';
import type { Loaded } from '../load/index.ts';
import type { LoadedTransform } from '../load/settings.ts';
import { readTableName } from '../load/table-name.ts';
import { asList, type Path, type YamlFile } from '../load/yaml/file.ts';
import type { TypedTest } from './columns.ts';
import type { Use } from './types.ts';

const KINDS = ['unique', 'not_null', 'accepted_values', 'relationships', 'sql'] as const;

/** One entry under `tests`. */
interface Entry {
  loaded: Loaded;
  transform: Transform;
  yaml: YamlFile<TransformYaml>;
  path: Path;
  test: TestYaml;
  /** Collects the tables that it reads. */
  uses: Use[];
}

/** The sound tests of a transform whose `writes` are known, each with the tables that it reads. */
export function readTests(
  loaded: Loaded,
  transform: Transform,
  { yaml, allowsTemplates }: LoadedTransform,
  ofColumns: TypedTest[],
): { test: DataTest; uses: Use[] }[] {
  if (!yaml) return [];
  const listedTests = (yaml.value.tests ?? []).map((test, index) => ({ test, path: ['tests', index] }));
  const sound: { test: DataTest; uses: Use[] }[] = [];
  for (const { test: typed, path } of [...listedTests, ...ofColumns]) {
    const uses: Use[] = [];
    const test = readTest({ loaded, transform, yaml, path, test: typed, uses }, allowsTemplates);
    if (test) sound.push({ test, uses });
  }
  return sound;
}

function readTest(entry: Entry, allowsTemplates: boolean): DataTest | undefined {
  const { loaded, yaml, path, test } = entry;
  if (KINDS.filter((kind) => test[kind] !== undefined).length !== 1) {
    const kinds = KINDS.filter((kind) => kind !== 'sql' || path[0] === 'tests');
    return yaml.report(
      path,
      `a test has exactly one of ${listed(kinds)}`,
      'Start each test with its own `- `.',
    );
  }
  const common = { severity: test.severity ?? 'error', place: yaml.place(path) };
  if (test.sql !== undefined) {
    const templated = allowsTemplates && test.sql.includes('{{');
    const template = templated && { templated, table: tableForThis(entry) };
    const sqlTest: SqlTest = { kind: 'sql', sql: test.sql, ...template, ...common };
    return readQuery(entry, sqlTest) ? sqlTest : undefined;
  }
  const table = testedTable(entry);
  if (table === undefined) return undefined;
  if (test.accepted_values) return { kind: 'accepted_values', table, ...test.accepted_values, ...common };
  if (test.relationships) {
    const toPath = [...path, 'relationships', 'to'];
    const to = readTableName(yaml, toPath, test.relationships.to, loaded.project.naming);
    if (to === undefined) return undefined;
    entry.uses.push({ name: to, place: yaml.place(toPath) });
    return { kind: 'relationships', table, ...test.relationships, to, ...common };
  }
  return {
    kind: test.unique ? 'unique' : 'not_null',
    table,
    columns: asList(test.unique ?? test.not_null),
    ...common,
  };
}

function testedTable({ loaded, transform, yaml, path, test }: Entry): string | undefined {
  const { writes, materialize } = transform;
  const help = writes.length > 0 ? `Set \`table\` to one of ${listed(writes)}.` : 'Use a `sql` test instead.';
  if (test.table === undefined) {
    if (writes.length === 1 || materialize) return writes[0];
    return yaml.report(
      path,
      `this transform writes ${writes.length} tables, so the test must name one`,
      help,
    );
  }
  const table = readTableName(yaml, [...path, 'table'], test.table, loaded.project.naming);
  if (table === undefined || writes.includes(table)) return table;
  return yaml.report([...path, 'table'], `this transform does not write ${table}`, help);
}

/** What `{{ this }}` means in a `sql` test: its `table`, if the transform writes that. */
function tableForThis({ loaded, transform, test }: Entry): string {
  const { naming } = loaded.project;
  const named = test.table === undefined ? undefined : tableName(test.table, naming);
  const isWritten = named !== undefined && transform.writes.includes(named);
  return isWritten ? named : testedByDefault(transform, naming);
}

/** Notes the tables of a `sql` test, and says whether it is one query. */
function readQuery({ loaded, transform, yaml, path, uses }: Entry, test: SqlTest): boolean {
  const { naming } = loaded.project;
  const sqlPath = [...path, 'sql'];
  const place = yaml.place(sqlPath);
  let branches: string[];
  try {
    branches = testBranches(test, transform, loaded.context);
  } catch (cause) {
    if (!(cause instanceof TemplateError)) throw cause;
    yaml.report(sqlPath, cause.message, cause.help ?? '', 'invalid-template');
    return false;
  }
  for (const text of branches) {
    const { problem, statements, reads } = readScript(text, naming);
    if (problem || statements.length !== 1 || statements[0]?.kind !== 'query') {
      const help = problem?.help ?? 'Write one SELECT that returns the offending rows.';
      yaml.report(sqlPath, problem?.message ?? 'a `sql` test must be one query', help, 'invalid-sql');
      return false;
    }
    for (const use of reads) uses.push({ name: use.table, place });
  }
  return true;
}
