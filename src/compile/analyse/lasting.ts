// Reads the keys of tables that last from run to run: a snapshot's, `on_schema_change` and `full_refresh`.
import { error, startOf } from '../../diagnostics/diagnostic.ts';
import type { SnapshotSettings, Transform } from '../../manifest/types.ts';
import { type Dialect, nameParts, quoteColumn } from '../../sql/index.ts';
import type { TransformYaml } from '../load/config.ts';
import type { Loaded } from '../load/index.ts';
import type { LoadedTransform } from '../load/settings.ts';
import { asList, type YamlFile } from '../load/yaml/file.ts';

type Yaml = YamlFile<TransformYaml>;

const SNAPSHOT_KEYS = ['updated_at', 'check_columns', 'deletes', 'valid_columns'] as const;

/** Needs the transform's `materialize`, `unique_key` and `intervals`. */
export function readLastingKeys(
  { diagnostics, project }: Loaded,
  { yaml, lasting }: LoadedTransform,
  transform: Transform,
) {
  const isSnapshot = transform.materialize === 'snapshot';
  if (isSnapshot && !transform.unique_key) {
    const place = yaml?.value.materialize ? yaml.place(['materialize']) : startOf(transform.file);
    const help = "Name the columns that identify a row in this file's YAML, as in `unique_key: [id]`.";
    diagnostics.push(error('invalid-config', place, 'a snapshot needs `unique_key`', help));
  }
  // A folder's default is passed over where it cannot apply. Only a file's own key is then an error.
  const keepsRows = isSnapshot || transform.materialize === 'incremental';
  if (keepsRows && lasting.on_schema_change && lasting.on_schema_change !== 'fail')
    transform.on_schema_change = lasting.on_schema_change;
  const mayBeRefreshed = transform.materialize === 'incremental' || !transform.materialize;
  if (mayBeRefreshed && lasting.full_refresh === false) transform.full_refresh = false;
  if (!yaml) return;
  if (isSnapshot) transform.snapshot = readSnapshot(yaml, transform, project.dialect);
  for (const key of isSnapshot ? [] : SNAPSHOT_KEYS.filter((each) => each in yaml.value))
    yaml.report([key], `\`${key}\` applies only to a snapshot`, 'Add `materialize: snapshot`, or remove it.');

  const { on_schema_change, full_refresh } = yaml.value;
  const help = 'Add `materialize: incremental` to a bare query, or remove it.';
  if (on_schema_change && !keepsRows)
    yaml.report(
      ['on_schema_change'],
      '`on_schema_change` applies only to an incremental table or a snapshot',
      help,
    );

  if (full_refresh && isSnapshot) {
    const message = 'a snapshot is never refreshed, since its history could not be built again';
    yaml.report(['full_refresh'], message, 'Remove the key. To start over, drop the table.');
  } else if (full_refresh === false && transform.materialize && !keepsRows) {
    yaml.report(
      ['full_refresh'],
      `\`full_refresh: false\` cannot keep a ${transform.materialize} that every run makes anew`,
      help,
    );
  }
}

function readSnapshot(yaml: Yaml, { intervals }: Transform, dialect: Dialect): SnapshotSettings {
  const { updated_at, check_columns, deletes = 'close' } = yaml.value;
  const valid_columns = { from: 'valid_from', to: 'valid_to', ...yaml.value.valid_columns };
  const names = Object.values(valid_columns).map((name) =>
    nameParts(quoteColumn(name, dialect), dialect).join(),
  );
  if (new Set(names).size < names.length)
    yaml.report(['valid_columns'], '`valid_columns` gives two columns one name', 'Give each its own.');
  if (intervals && yaml.value.deletes === undefined) {
    const message = 'this snapshot reads one interval at a time, so it would close every key outside it';
    const help = 'Set `deletes: keep`. If the query does return all keys each time, set `deletes: close`.';
    yaml.report(['unique_key'], message, help);
  }
  const placeOf = (key: keyof TransformYaml) => yaml.place(key in yaml.value ? [key] : []);
  return {
    ...(updated_at && { updated_at }),
    ...(check_columns && { check_columns: asList(check_columns) }),
    deletes,
    valid_columns,
    places: {
      unique_key: placeOf('unique_key'),
      valid_columns: placeOf('valid_columns'),
      ...(updated_at && { updated_at: placeOf('updated_at') }),
      ...(check_columns && { check_columns: placeOf('check_columns') }),
    },
  };
}
