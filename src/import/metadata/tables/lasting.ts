// The settings of tables that keep their rows from run to run: incremental ones and snapshots.

import type { Dialect } from '../../../sql/index.ts';
import { columnsJoinedIn } from '../../../sql/text/dbt.ts';
import type { Yaml } from '../../draft.ts';
import { HABITS } from '../habits.ts';
import { compact, isColumnName, isSet, mappingOf, oneOrList, type Reporter, textsOf } from '../values.ts';
import type { Config } from './config.ts';

const SCHEMA_CHANGES: Record<string, string> = {
  append_new_columns: 'add_columns',
  sync_all_columns: 'sync',
};
/** These merge only some columns or some rows, where we replace each row that has the key. */
const PARTIAL_MERGES = [
  'incremental_predicates',
  'predicates',
  'merge_update_columns',
  'merge_exclude_columns',
  'merge_clauses',
  'merge_update_condition',
  'merge_insert_condition',
  'merge_update_set_expressions',
  'merge_on_using_columns',
  'partitions',
];
const BATCHES: Record<string, { grain: string; length: number; unit: string }> = {
  hour: { grain: 'hour', length: 1, unit: 'h' },
  day: { grain: 'day', length: 1, unit: 'd' },
  // The start is rounded down to a month, so the shortest reaches as far back.
  month: { grain: 'month', length: 28, unit: 'd' },
};

export interface Table {
  config: Config;
  dialect: Dialect;
  reporter: Reporter;
  /** Collects the ways in which a run would change the stored rows otherwise than dbt does. */
  dangers: { message: string; help: string }[];
}

function endangered({ dangers }: Table, message: string, help: string): Yaml {
  dangers.push({ message, help });
  return {};
}

export function incrementalSettings(table: Table): Yaml {
  const { config, reporter } = table;
  const onSchemaChange = String(config.takeChoice('on_schema_change') ?? 'ignore');
  if (onSchemaChange === 'ignore')
    reporter.note(
      'a new column in the query fails the run, where dbt left it out of the table',
      'To have it added, set `on_schema_change: add_columns`.',
    );
  const partial = PARTIAL_MERGES.filter((key) => isSet(config.takeWithEnv(key)));
  const help =
    'Have the query return each row whole, as it should be stored, or write the MERGE as a script.';
  return compact({
    ...strategySettings(table),
    on_schema_change: SCHEMA_CHANGES[onSchemaChange],
    full_refresh: config.takeChoice('full_refresh') === false ? false : undefined,
    ...(partial.length > 0 && endangered(table, `\`${partial.join('`, `')}\` is left out`, help)),
  });
}

function strategySettings(table: Table): Yaml {
  const { config, dialect } = table;
  const strategy = config.takeChoice('incremental_strategy') ?? HABITS[dialect].defaultStrategy;
  if (strategy === 'append') return {};
  if (strategy === 'microbatch') return microbatch(table);
  if (strategy === 'insert_overwrite') return overwrite(table);
  const key = keyOf(table);
  if (['default', 'merge', 'delete+insert'].includes(String(strategy))) return key;
  const help = 'Choose `unique_key`, `partition_by` or `time_column`, or write its statements as a script.';
  return { ...key, ...endangered(table, 'its `incremental_strategy` is a macro of its own', help) };
}

function keyOf(table: Table): Yaml {
  const { config, reporter } = table;
  const parts = textsOf(config.takeWithEnv('unique_key')).map((part) => part.trim());
  if (parts.every(isColumnName)) return { unique_key: oneOrList(parts) };
  const columns = parts.flatMap(columnsJoinedIn);
  if (columns.length > 0 && columns.every(isColumnName)) {
    reporter.note('`unique_key` joined several columns into one text, and now lists them');
    return { unique_key: oneOrList(columns) };
  }
  return endangered(
    table,
    '`unique_key` is an expression or came from `env_var`',
    'Return it as a column of the query, and name that column.',
  );
}

function overwrite(table: Table): Yaml {
  const {
    field,
    data_type = 'date',
    granularity = 'day',
    range,
  } = mappingOf(table.config.take('partition_by'));
  const isByValue = String(data_type).toLowerCase() === 'date' && granularity === 'day' && !range;
  if (typeof field === 'string' && isColumnName(field) && isByValue) return { partition_by: field };
  return endangered(
    table,
    '`insert_overwrite` is left out, since its partitions are not the values of one column',
    'Return the partition as a column, and name it in `partition_by`. To replace all rows, set `materialize: table`.',
  );
}

function microbatch(table: Table): Yaml {
  const { config, dialect } = table;
  const column = String(config.take('event_time'));
  const batch = BATCHES[String(config.takeChoice('batch_size'))];
  const batches = Number(config.takeChoice('lookback') ?? 1);
  const start = startOf(table);
  return {
    time_column: column,
    ...(HABITS[dialect].mergesBatches && keyOf(table)),
    grain: batch?.grain ?? 'month',
    lookback: batch && batches > 0 ? `${batches * batch.length}${batch.unit}` : undefined,
    start,
    ...(!batch &&
      endangered(
        table,
        'its batches are years, and the longest `grain` is a month',
        'Set a `lookback` that is long enough.',
      )),
  };
}

/** dbt keeps no record of how far a table has come, so a first run rebuilds it from `start`. */
function startOf({ config, reporter }: Table): string | undefined {
  const begin = config.take('begin');
  if (config.takeWithEnv('full_refresh') === false) {
    return reporter.needsPerson(
      'its `begin` is left out, since a first run would rebuild from there what `full_refresh: false` protects',
      "Set `start` to the date from which to go on. Until then a run refuses dbt's table.",
    );
  }
  reporter.note(
    "the first run rebuilds this microbatch table from `start`, which is dbt's `begin`",
    'If its inputs no longer have the old rows, set `start` to a recent date for that run.',
  );
  return begin === undefined ? undefined : String(begin).replace(/[T ]00:00:00$/, '');
}

export function snapshotSettings(table: Table): Yaml {
  const { config, reporter } = table;
  const strategy = config.takeChoice('strategy');
  const checked = config.take('check_cols');
  const updatedAt = config.take('updated_at');
  const invalidates = config.takeChoice('invalidate_hard_deletes') ? 'invalidate' : 'ignore';
  const hardDeletes = config.takeChoice('hard_deletes') ?? invalidates;
  const names = mappingOf(config.take('snapshot_meta_column_names'));
  const named = (column: string) => names[column] ?? column;
  const yaml: Yaml = {
    ...keyOf(table),
    updated_at: updatedAt,
    check_columns: strategy === 'check' && checked !== 'all' ? textsOf(checked) : undefined,
    deletes: hardDeletes === 'ignore' ? 'keep' : 'close',
    on_schema_change: 'add_columns',
    valid_columns: {
      from: named('dbt_valid_from'),
      to: named('dbt_valid_to'),
      id: named('dbt_scd_id'),
      updated_at: named('dbt_updated_at'),
    },
  };
  if (strategy !== 'check' && strategy !== 'timestamp')
    endangered(table, 'its `strategy` is a macro of its own', 'Choose `updated_at` or `check_columns`.');
  if (![...textsOf(updatedAt), ...textsOf(yaml.check_columns)].every(isColumnName))
    endangered(
      table,
      '`updated_at` or `check_cols` has an expression',
      'Return it as a column of the query, and name that.',
    );
  if (strategy === 'check' && checked === 'all' && updatedAt)
    endangered(
      table,
      '`check_cols: all` beside `updated_at` would leave only `updated_at` to show a change',
      'List the columns in `check_columns`.',
    );
  const steps =
    "A run then refuses dbt's table, with the steps that convert it. Mend the SQL that reads it too.";
  if (hardDeletes === 'new_record')
    endangered(table, 'a deleted key ends its version here, and gets no `new_record`', steps);
  if (isSet(config.takeWithEnv('dbt_valid_to_current')))
    endangered(table, 'a current version ends in null here, and not in `dbt_valid_to_current`', steps);
  if (!updatedAt || hardDeletes !== 'ignore')
    reporter.note(
      "this snapshot dates what it sees in UTC, where dbt went by the session's time zone",
      "If that was another, convert the table's times to UTC before the first run.",
    );
  config.pass('full_refresh');
  return compact(yaml);
}
