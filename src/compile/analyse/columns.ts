// Reads a transform's `columns`. Whether they exist is for `check` and runs to say.
import { listed } from '../../diagnostics/words.ts';
import type { DeclaredColumn, Transform } from '../../manifest/types.ts';
import { isTypeName, type Naming, quoteColumn, tableName } from '../../sql/index.ts';
import type { ColumnYaml, TestYaml, TransformYaml } from '../load/config.ts';
import type { Path, YamlFile } from '../load/yaml/file.ts';

type Yaml = YamlFile<TransformYaml>;

/** A data test as it would stand under `tests`, and where it does stand. */
export interface TypedTest {
  test: TestYaml;
  path: Path;
}

/** Splits at the last dot that is outside quotes. */
const QUALIFIED = /^(.+)\.("(?:[^"]|"")+"|`[^`]+`|[^."`]+)$/s;

export function readColumns(yaml: Yaml, transform: Transform, naming: Naming) {
  const columns = new Map<string, DeclaredColumn>();
  const tests: TypedTest[] = [];
  for (const [key, typed] of Object.entries(yaml.value.columns ?? {})) {
    const path = ['columns', key];
    const column = columnNamed(yaml, key, transform, naming);
    if (!column) continue;
    const identity = `${column.table}.${quoteColumn(column.name, naming.dialect)}`;
    if (columns.has(identity))
      yaml.reportAt(column.place, 'this column is listed twice', 'Keep one of the two.');
    columns.set(identity, column);
    if (typed?.description !== undefined) column.description = typed.description;
    if (typed?.type !== undefined) column.type = readType(yaml, [...path, 'type'], typed.type);
    for (const [index, test] of (typed?.tests ?? []).entries()) {
      tests.push({ test: testOf(column, test), path: [...path, 'tests', index] });
    }
  }
  return { columns: [...columns.values()], tests };
}

function columnNamed(
  yaml: Yaml,
  key: string,
  { writes, materialize }: Transform,
  naming: Naming,
): DeclaredColumn | undefined {
  const place = yaml.place(['columns', key], 'key');
  const [first] = writes;
  if (first === undefined) {
    const help = 'Remove `columns`, or name its table under `writes`.';
    return yaml.reportAt(place, 'this transform writes no table, so it has no columns', help);
  }
  if (key.trim() === '') return yaml.reportAt(place, 'this column has no name', 'Give it one.');
  const [, qualifier, name = key] = QUALIFIED.exec(key) ?? [];
  if (qualifier === undefined) {
    if (writes.length === 1 || materialize) return { table: first, name, place };
    const message = `this transform writes ${writes.length} tables, so the column must name one`;
    return yaml.reportAt(
      place,
      message,
      `Write it as in ${first}.${name}. The tables are ${listed(writes)}.`,
    );
  }
  const table = tableName(qualifier, naming) ?? qualifier;
  if (writes.includes(table)) return { table, name, place };
  const help = `It writes ${listed(writes)}. If the dot is part of the column's name, write '"${key}"'.`;
  return yaml.reportAt(place, `this transform does not write ${table}`, help);
}

function readType(yaml: Yaml, path: Path, typed: string): DeclaredColumn['type'] {
  const sql = typed.trim();
  if (isTypeName(sql)) return { sql, place: yaml.place(path) };
  const help = 'Write one type, as in a CAST. Put one with a comma in quotes: "decimal(10, 2)".';
  return yaml.report(path, `\`${sql}\` is not an SQL type`, help);
}

function testOf({ table, name }: DeclaredColumn, typed: NonNullable<ColumnYaml['tests']>[number]): TestYaml {
  if (typeof typed === 'string') return { table, [typed]: name };
  const { unique, not_null, accepted_values: accepted, relationships, severity } = typed;
  return {
    table,
    severity,
    unique: unique && name,
    not_null: not_null && name,
    accepted_values: accepted && {
      column: name,
      values: Array.isArray(accepted) ? accepted : accepted.values,
    },
    relationships: relationships && { column: name, ...relationships },
  };
}
