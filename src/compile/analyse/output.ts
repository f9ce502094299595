// The table that a query writes without naming it, and queries that write none.
import { error, note, startOf, warning } from '../../diagnostics/diagnostic.ts';
import type { Materialization, Transform } from '../../manifest/types.ts';
import type { Branches, Prepared } from '../../prepare/index.ts';
import { nameParts, outputQuery, rowQueries, type Statement } from '../../sql/index.ts';
import type { TransformYaml } from '../load/config.ts';
import type { Loaded } from '../load/index.ts';
import type { LoadedTransform } from '../load/settings.ts';
import { asList, type YamlFile } from '../load/yaml/file.ts';
import type { Use } from './types.ts';

/**
 * What becomes of the rows of a file's query. They make `table` if it is a bare query, or if the file's own YAML
 * states `materialize`. Undefined if there are no such rows to worry about.
 */
export function roleOfQuery(
  loaded: Loaded,
  file: LoadedTransform,
  branches: Branches,
  table: string,
): 'materialized' | 'discarded' | 'refused' | undefined {
  const isBareQuery = ({ script }: Prepared) =>
    script.statements.length === 1 && script.statements[0]?.kind === 'query';
  if (branches.every(isBareQuery)) return 'materialized';
  if (file.yaml?.value.materialize === undefined) {
    return discardsQuery(loaded, file, branches, table) ? 'discarded' : undefined;
  }
  const executed = file.materialize === 'incremental' ? branches : [branches[0]];
  return executed.every((branch) => canMaterialize(loaded, file, branch, table)) ? 'materialized' : 'refused';
}

/** Whether the statements around the query leave no doubt of what is built, and where. */
function canMaterialize(
  { diagnostics, project }: Loaded,
  { yaml }: LoadedTransform,
  { script, placeAt }: Prepared,
  table: string,
): boolean {
  const refuse = (at: { start: number }, message: string, help: string) => {
    const notes = yaml && [note(yaml.place(['materialize']), '`materialize` is set here')];
    diagnostics.push(error('invalid-config', placeAt(at.start), message, help, notes));
    return false;
  };
  const query = outputQuery(script);
  if (!query) {
    const message = '`materialize` applies only to a file with one bare query';
    yaml?.report(['materialize'], message, 'Remove the key, or cut the statement down to its SELECT.');
    return false;
  }
  const candidates = query.onlyCalls
    ? script.statements.filter(({ kind }) => kind === 'query')
    : rowQueries(script);
  if (candidates.length > 1) {
    const help = query.onlyCalls
      ? 'Write the one that makes the table as `select * from (...) as result`.'
      : 'Keep one. Combine the others with it, make temporary tables of them, or remove them.';
    return refuse(
      candidates[0] as Statement,
      `this file has several queries, and only one can make ${table}`,
      help,
    );
  }
  const creation = script.writes.find(
    (write) => write.table === table && write.creates && !write.ifNotExists,
  );
  if (creation) {
    const help = 'Remove this statement, or remove `materialize` and the query.';
    return refuse(creation, `this creates ${table}, and so does the query of this file`, help);
  }
  if (query.otherCatalog && nameParts(table, project.dialect).length < 3) {
    const help = "Remove the USE above it and write that catalog's tables in full, as catalog.schema.table.";
    return refuse(query, `after USE, this query would make ${table} in another catalog`, help);
  }
  // DuckDB finds its temporary `temp.main.x` even under the name `main.x`.
  const hiding = script.statements.find(
    ({ temporary, target }) => temporary && (target?.table === table || target?.table === `temp.${table}`),
  );
  if (!hiding) return true;
  return refuse(
    hiding,
    `this temporary table would hide ${table}, which the query makes`,
    'Give it another name.',
  );
}

/** Reports a query whose table would replace its own input. `uses` are the tables that the transform names. */
export function checkOverwrite(
  { project, diagnostics }: Loaded,
  file: LoadedTransform,
  firstBuild: Prepared,
  table: string,
  uses: Use[],
): void {
  const source = project.sources?.[table];
  const ownRead =
    file.materialize === 'incremental' ? undefined : readOfOwnTable(file, firstBuild, table, uses);
  const rename = 'Rename the file, or give it another `name` or `schema` in its YAML.';
  if (source) {
    const message = `this query would overwrite ${table}, which is a declared source`;
    diagnostics.push(
      error('overwrites-source', startOf(file.transform.file), message, rename, [
        note(source.place, 'declared here'),
      ]),
    );
  } else if (ownRead && !file.broken) {
    const message = `this query would overwrite ${table}, which it reads: a bare query writes a table named after its file`;
    const instead = ' To add to the table instead, set `materialize: incremental`.';
    const help = file.materialize === 'snapshot' ? rename : rename + instead;
    diagnostics.push(error('overwrites-source', ownRead, message, help));
  }
}

/** Only a read up to the query counts. What stands below it, such as a GRANT, means the new table. */
function readOfOwnTable(
  { yaml }: LoadedTransform,
  { script, placeAt }: Prepared,
  table: string,
  uses: Use[],
) {
  if (!uses.some(({ name }) => name === table)) return undefined;
  const query = outputQuery(script);
  for (const statement of script.statements) {
    const use = statement.mentions.find((mention) => mention.table === table && mention !== statement.target);
    if (use) return placeAt(use.start);
    if (statement === query) break;
  }
  const yamlFile = yaml?.place([]).file;
  return uses.find(({ name, place }) => name === table && place.file === yamlFile)?.place;
}

/**
 * Whether a script has a query whose rows go nowhere. It is warned of unless it writes other tables, since such a
 * script may well end with a query for people to look at. Only a run can tell that it used to build `table`.
 */
function discardsQuery(
  { diagnostics }: Loaded,
  { yaml, broken }: LoadedTransform,
  branches: Branches,
  table: string,
): boolean {
  if (broken || yaml?.value.writes !== undefined) return false;
  let discards = false;
  for (const { script, placeAt } of branches) {
    const query = outputQuery(script);
    const own = script.writes.find((write) => write.table === table);
    if (!query || own?.creates || own?.inserts) continue;
    discards = true;
    // An index on the table, or a DELETE from it, is no way to fill it.
    const writesOthers = script.writes.some((write) => write !== own);
    const inspectsOwn =
      own && query.mentions.length > 0 && query.mentions.every((use) => use.table === table);
    // Until the YAML answers `opaque-sql`, it is not known to write nothing.
    const isOpaque = script.opaque.length > 0 && yaml?.value.reads === undefined;
    if (query.onlyCalls || writesOthers || inspectsOwn || isOpaque) continue;
    const message = `the rows of this query are discarded: beside other statements, it does not write ${table}`;
    const help = `To write ${table}, set \`materialize: table\` (or view, or incremental) in the YAML beside this file. If it is meant to write nothing, set \`writes: []\`.`;
    diagnostics.push(warning('discarded-query', placeAt(query.start), message, help));
  }
  return discards;
}

/** The key by which an increment replaces rows, if it has one. One that cannot apply is reported. */
export function incrementKeys(
  yaml: YamlFile<TransformYaml>,
  materialize: Materialization | undefined,
): Pick<Transform, 'unique_key' | 'partition_by'> | undefined {
  const { unique_key, partition_by } = yaml.value;
  if (unique_key === undefined && partition_by === undefined) return undefined;
  if (materialize === 'snapshot') {
    if (partition_by !== undefined)
      yaml.report(['partition_by'], '`partition_by` does not apply to a snapshot', 'Remove it.');
    return unique_key ? { unique_key: asList(unique_key) } : undefined;
  }
  if (materialize !== 'incremental') {
    const key = unique_key === undefined ? 'partition_by' : 'unique_key';
    const help = 'Add `materialize: incremental`, or remove it.';
    const others = key === 'unique_key' ? ' or a snapshot' : '';
    return yaml.report([key], `\`${key}\` applies only to an incremental table${others}`, help);
  }
  if (unique_key !== undefined && partition_by !== undefined) {
    yaml.report(['partition_by'], '`unique_key` and `partition_by` exclude each other', 'Keep one of them.');
  }
  if (unique_key) return { unique_key: asList(unique_key) };
  return partition_by ? { partition_by } : undefined;
}
