// dbt's unit tests. Its manifest has the rows of CSV fixtures already parsed.

import { tokensOf } from '../../../sql/index.ts';
import { literalRows } from '../../../sql/literal-rows.ts';
import type { DbtProject } from '../../dbt/project.ts';
import type { DbtUnitTest } from '../../dbt/types.ts';
import { type Draft, type DraftTransform, report, type Yaml } from '../../draft.ts';
import { identifierOf, shortTableOf } from '../../sql/names.ts';
import type { EnvTracer } from '../env.ts';
import { partsFromEnv } from '../env-names.ts';
import { compact, isSet, listOf, mappingOf, textsOf } from '../values.ts';
import { type Relation, relationsOf } from './hosts.ts';

/** Why a test is left out, and what to do. */
class Untranslatable extends Error {
  readonly help: string;

  constructor(message: string, help: string) {
    super(message);
    this.help = help;
  }
}

export function importUnitTests(dbt: DbtProject, draft: Draft, env: EnvTracer): void {
  for (const test of Object.values(dbt.manifest.unit_tests ?? {})) {
    const transform = test.depends_on.nodes?.map((id) => draft.transforms.get(id)).find(Boolean);
    const file = transform && { file: `${transform.path}.yml` };
    try {
      if (transform?.sql === undefined)
        throw new Untranslatable('its model has no SQL here', 'Add it once the model is written.');
      if (env.keysFromEnv(test).length > 0)
        throw new Untranslatable('its rows came from `env_var`', 'Write it with plain values.');
      transform.yaml.unit_tests = [...listOf(transform.yaml.unit_tests), unitTest(dbt, test, transform)];
    } catch (cause) {
      if (!(cause instanceof Untranslatable)) throw cause;
      const message = `This unit test is left out, since ${cause.message}.`;
      report(draft, test, { kind: 'needs_person', ...file, message, help: cause.help });
    }
  }
}

function unitTest(dbt: DbtProject, test: DbtUnitTest, transform: DraftTransform): Yaml {
  const { node, yaml } = transform;
  const { is_incremental: isIncrement, ...macros } = mappingOf(test.overrides?.macros);
  if (isSet(macros) || isSet(test.overrides?.env_vars))
    throw new Untranslatable(
      'it overrides a macro or `env_var`',
      'Have the SQL take that from `vars` or `run_date`, which a unit test can set.',
    );
  // dbt also wants rows for a `ref` in a comment or in a constraint, and we refuse those of a table that is not read.
  const words = new Set(tokensOf(transform.sql ?? '', dbt.dialect).map(({ word }) => word));
  const inputs = relationsOf(dbt, node.depends_on.nodes).filter(
    (input) => words.has(identifierOf(input).toLowerCase()) || partsFromEnv(dbt, input).identifier,
  );
  const given: Record<string, Yaml[]> = {};
  let stored: Yaml[] = [];
  for (const fixture of test.given) {
    const input = inputNamed(fixture.input, inputs);
    if (input) given[shortTableOf(dbt, input)] = rowsOf(dbt, fixture);
    else if (fixture.input.trim() === 'this') stored = rowsOf(dbt, fixture);
  }
  let expect = rowsOf(dbt, test.expect);
  if (isIncrement && yaml.materialize === 'incremental') {
    expect = tableAfter(stored, expect, yaml);
    given[shortTableOf(dbt, node)] = stored;
  }
  const stated = compact({ description: test.description?.trim(), vars: varsOf(test, transform) });
  return { name: test.name, ...stated, ...(Object.keys(given).length > 0 && { given }), expect };
}

/** Undefined for a table that the model does not read, whose rows could change nothing. */
function inputNamed(call: string, inputs: Relation[]): Relation | undefined {
  const [positional = '', version] = call.split(/\b(?:v|version)\s*=\s*['"]?([^'")\s]+)/);
  const names = [...positional.matchAll(/["']([^"']+)["']/g)].map(([, name]) => name);
  const named = inputs.filter(({ name }) => name === names.at(-1));
  if (/^\s*source/.test(call))
    return named.find((each) => 'source_name' in each && each.source_name === names[0]);
  return named.find(
    (each) =>
      !('source_name' in each) &&
      (names.length === 1 || each.package_name === names[0]) &&
      String(each.version) === String(version ?? each.latest_version),
  );
}

function rowsOf(dbt: DbtProject, { format, rows }: DbtUnitTest['expect']): Yaml[] {
  if (format === 'sql') {
    const literal = literalRows(String(rows), dbt.dialect);
    if (literal) return literal;
    throw new Untranslatable(
      'its rows are SQL that is more than literals',
      'Write them as YAML, under `unit_tests`.',
    );
  }
  const cell = (value: unknown) => (format === 'csv' && value === '' ? null : value);
  return listOf(rows).map((row) =>
    Object.fromEntries(Object.entries(mappingOf(row)).map(([name, value]) => [name, cell(value)])),
  );
}

/** A variable that the SQL no longer names was either unused, or has been expanded. */
function varsOf(test: DbtUnitTest, { node, sql = '' }: DraftTransform): Yaml {
  const entries = Object.entries(mappingOf(test.overrides?.vars));
  const kept = entries.filter(([name]) => sql.includes(`vars.${name}`) || sql.includes(`vars.[${name}]`));
  const mayBeExpanded = ([name]: [string, unknown]) =>
    node.raw_code.includes(name) || node.depends_on.macros?.some((id) => !id.startsWith('macro.dbt.'));
  if (entries.some((entry) => !kept.includes(entry) && mayBeExpanded(entry)))
    throw new Untranslatable(
      'it sets a variable whose value is now part of the SQL',
      'Put {{ vars.NAME }} back into the SQL, and add the test.',
    );
  return Object.fromEntries(kept);
}

/** dbt expects the rows of an increment's query, and we expect the table once they are in it. */
function tableAfter(stored: Yaml[], fresh: Yaml[], yaml: Yaml): Yaml[] {
  const help = 'Give rows of its own table, and expect all the rows that the table has afterwards.';
  if (stored.length === 0) throw new Untranslatable('it tests an increment of an empty table', help);
  const cell = (row: Yaml, column: string) =>
    Object.entries(row).find(([name]) => name.toLowerCase() === column.toLowerCase())?.[1] ?? null;
  const key = textsOf(yaml.unique_key ?? yaml.partition_by).map((column) => column.replaceAll('"', ''));
  if (yaml.time_column || fresh.some((row) => key.some((column) => cell(row, column) === null)))
    throw new Untranslatable('its expected rows do not show which stored rows they replace', help);
  const keyOf = (row: Yaml) => JSON.stringify(key.map((column) => String(cell(row, column))));
  const replaced = new Set(key.length > 0 ? fresh.map(keyOf) : []);
  const kept = stored.filter((row) => !replaced.has(keyOf(row)));
  if (fresh.length === 0) return kept;
  const compared = [...new Set(fresh.flatMap((row) => Object.keys(row)))];
  const shown = (row: Yaml) => Object.fromEntries(compared.map((column) => [column, cell(row, column)]));
  return [...kept.map(shown), ...fresh];
}
