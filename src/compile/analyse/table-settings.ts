// `renamed_from`, `indexes` and `grants`, and the tables that each applies to.
import type { Index, Transform } from '../../manifest/types.ts';
import { ownTables } from '../../prepare/own-tables.ts';
import {
  type Naming,
  nameParts,
  quoteColumn,
  quoteIdentifier,
  type Script,
  tableName,
} from '../../sql/index.ts';
import type { TransformYaml } from '../load/config.ts';
import type { LoadedTransform } from '../load/settings.ts';
import { readTableName } from '../load/table-name.ts';
import { asList, type YamlFile } from '../load/yaml/file.ts';

type Yaml = YamlFile<TransformYaml>;

/** Adds them to a transform whose `writes` are known. */
export function addTableSettings(
  { yaml, grants }: LoadedTransform,
  transform: Transform,
  scripts: Script[],
  naming: Naming,
): void {
  const { renamed_from, indexes } = yaml?.value ?? {};
  if (!grants?.length && renamed_from === undefined && !indexes?.length) return;
  const tables = ownTables(transform.writes, transform.materialize !== undefined, scripts);
  if (grants?.length && tables.length > 0) transform.grants = { tables, privileges: grants };
  if (!yaml) return;
  if (grants?.length && yaml.value.grants && tables.length === 0) refuseWithoutTable(yaml, 'grants', 'GRANT');
  if (renamed_from !== undefined && hasOneTable(yaml, transform, 'renamed_from')) {
    const table = readFormerName(yaml, renamed_from, transform, naming);
    if (table) transform.renamed_from = { table, place: yaml.place(['renamed_from']) };
  }
  if (!indexes?.length || !hasOneTable(yaml, transform, 'indexes')) return;
  const [table] = transform.writes;
  const isView =
    transform.materialize === 'view' ||
    scripts.some(({ writes }) => writes.some((write) => write.table === table && write.creates === 'view'));
  if (tables[0] !== table) refuseWithoutTable(yaml, 'indexes', 'CREATE INDEX IF NOT EXISTS');
  else if (isView)
    refuse(
      yaml,
      'indexes',
      'a view cannot have indexes',
      'Make it a table, or index the tables that it reads.',
    );
  else transform.indexes = readIndexes(yaml, transform, naming);
}

function refuse(yaml: Yaml, key: string, message: string, help: string): undefined {
  return yaml.reportAt(yaml.place([key], 'key'), message, help);
}

function refuseWithoutTable(yaml: Yaml, key: string, statement: string): void {
  const message = `\`${key}\` applies to the tables that a transform creates, and this one creates none`;
  refuse(
    yaml,
    key,
    message,
    `Move it to the transform that creates the table, or write ${statement} in the SQL.`,
  );
}

function hasOneTable(
  yaml: Yaml,
  { materialize, writes }: Transform,
  key: 'renamed_from' | 'indexes',
): boolean {
  if (materialize || writes.length === 1) return true;
  const statement = key === 'indexes' ? 'CREATE INDEX' : 'ALTER TABLE IF EXISTS ... RENAME';
  const message = `\`${key}\` applies to a transform that writes one table, and this one writes ${writes.length || 'none'}`;
  const help =
    writes.length === 0
      ? 'Name its table under `writes`, or remove the key.'
      : `Give each table a transform of its own, or write ${statement} in the SQL.`;
  refuse(yaml, key, message, help);
  return false;
}

/** A name without a schema is in that of the table itself. */
function readFormerName(
  yaml: Yaml,
  typed: string,
  { writes }: Transform,
  naming: Naming,
): string | undefined {
  const [table = ''] = writes;
  const { dialect } = naming;
  const parts = nameParts(table, dialect);
  const beside = parts.slice(0, -1).map((part) => quoteIdentifier(part, dialect));
  const isBare = tableName(typed, naming) !== undefined && nameParts(typed, dialect).length === 1;
  const path = ['renamed_from'];
  const former = readTableName(yaml, path, isBare ? [...beside, typed].join('.') : typed, naming);
  if (former === undefined) return undefined;
  if (former === table)
    return yaml.report(
      path,
      `${table} is the name that this table has now`,
      'Give its former name, or remove the key.',
    );
  if (nameParts(former, dialect).at(-3) === parts.at(-3)) return former;
  const help = 'Copy it by hand with CREATE TABLE AS, and remove the key.';
  return yaml.report(
    path,
    `${former} is in another catalog than ${table}, and no engine renames across them`,
    help,
  );
}

function readIndexes(yaml: Yaml, { materialize, unique_key = [] }: Transform, { dialect }: Naming): Index[] {
  const quoted = (columns: string[]) => columns.map((column) => quoteColumn(column, dialect));
  const seen = new Set<string>();
  return (yaml.value.indexes ?? []).map((entry, position) => {
    const stated =
      typeof entry === 'object' && !Array.isArray(entry) ? entry : { columns: entry, unique: false };
    const columns = asList(stated.columns);
    const names = quoted(columns);
    const path = ['indexes', position];
    const isWithinKey = names.every((name) => quoted(unique_key).includes(name));
    if (new Set(names).size < names.length) {
      yaml.report(path, 'this index names a column twice', 'Name each column once.');
    } else if (seen.has(names.join())) {
      yaml.report(path, 'another index has the same columns', 'Keep one of them.');
    } else if (stated.unique && materialize === 'snapshot' && isWithinKey) {
      const help = 'Add the column in which a version starts, such as valid_from, or remove `unique`.';
      yaml.report(
        path,
        'a snapshot has a row for each version of a key, which this index would refuse',
        help,
      );
    }
    seen.add(names.join());
    return { columns, ...(stated.unique && { unique: true as const }), place: yaml.place(path) };
  });
}
