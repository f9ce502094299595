// Finds the columns that a snapshot's YAML names, in its query and in its table.
import { suggest } from '../../../diagnostics/suggest.ts';
import { listed } from '../../../diagnostics/words.ts';
import type { SnapshotSettings, ValidColumns } from '../../../manifest/types.ts';
import { nameParts, quoteColumn } from '../../../sql/index.ts';
import type { Dialect } from '../../../sql/types.ts';
import { SqlError } from '../../errors.ts';
import type { Column } from '../../types.ts';
import { columnNamed } from '../columns.ts';
import { timeKindOf } from '../time-range.ts';

/** The query's columns, by what they mean to the snapshot. */
export interface Roles {
  key: Column[];
  updatedAt: Column | undefined;
  /** A change in one of these makes a version. Undefined if `updatedAt` alone decides. */
  compared: Column[] | undefined;
}

/** The columns that the snapshot fills itself. */
export type OwnColumns = { [Role in keyof ValidColumns]: Column };

/** In the order that dbt gives them. */
const OWN_ROLES = ['id', 'updated_at', 'from', 'to'] as const;

/** A table that dbt made has these. They are kept filled, even if the YAML does not name them. */
const DBT_COLUMNS = { id: 'dbt_scd_id', updated_at: 'dbt_updated_at' };

export function ownList(own: OwnColumns): Column[] {
  return OWN_ROLES.flatMap((role) => own[role] ?? []);
}

/** Throws at the YAML's key if the query's columns do not suit it. */
export function findRoles(
  settings: SnapshotSettings,
  uniqueKey: string[],
  columns: Column[],
  dialect: Dialect,
): Roles {
  const { places, updated_at, check_columns } = settings;
  const find = (setting: keyof typeof places, typed: string) => {
    const column = columnNamed(columns, typed, dialect);
    if (column) return column;
    const names = columns.map(({ name }) => name);
    throw new SqlError(`\`${setting}\` names ${typed}, and the query returns no such column`, {
      place: places[setting],
      help: suggest(typed, names, `Its columns are ${listed(names)}.`),
      code: 'unknown-column',
    });
  };
  const taken = Object.values(settings.valid_columns).find((name) => columnNamed(columns, name, dialect));
  if (taken) {
    throw new SqlError(`the query returns ${taken}, which the snapshot adds itself`, {
      place: places.valid_columns,
      help: 'Give it another name in the query, or name the added columns under `valid_columns`.',
    });
  }
  const key = uniqueKey.map((typed) => find('unique_key', typed));
  const updatedAt = updated_at === undefined ? undefined : find('updated_at', updated_at);
  if (updatedAt && !timeKindOf(updatedAt.type)) {
    const message = `\`updated_at\` must be a date or a timestamp, and ${updatedAt.name} is ${updatedAt.type}`;
    throw new SqlError(message, {
      place: places.updated_at,
      help: 'Cast it in the query, or name another column.',
      code: 'type-mismatch',
    });
  }
  const byDefault = updatedAt ? undefined : columns.filter((column) => !key.includes(column));
  return {
    key,
    updatedAt,
    compared: check_columns?.map((typed) => find('check_columns', typed)) ?? byDefault,
  };
}

/** For a new table. Its times have the type of `updated_at` if that is a timestamp. */
export function newOwnColumns(
  settings: SnapshotSettings,
  columns: Column[],
  dialect: Dialect,
  timestamp = 'timestamp',
): OwnColumns {
  const { valid_columns, updated_at } = settings;
  const dated = updated_at === undefined ? undefined : columnNamed(columns, updated_at, dialect)?.type;
  const time = dated && (timeKindOf(dated) ?? 'date') !== 'date' ? dated : timestamp;
  const column = (typed: string, type: string) => ({
    name: nameParts(quoteColumn(typed, dialect), dialect).join(),
    type,
  });
  return {
    from: column(valid_columns.from, time),
    to: column(valid_columns.to, time),
    ...(valid_columns.id && { id: column(valid_columns.id, 'varchar') }),
    ...(valid_columns.updated_at && { updated_at: column(valid_columns.updated_at, time) }),
  };
}

export function noSnapshot(table: string, why: string): SqlError {
  return new SqlError(`${table} exists and is not a snapshot: ${why}.`, {
    help: 'If it holds history under other column names, set `valid_columns`. Otherwise drop or rename it, or give the snapshot another `name`.',
  });
}

/** For a table that exists. Throws if it is not a snapshot that can be continued. */
export function storedOwnColumns(
  { valid_columns, places }: SnapshotSettings,
  table: string,
  stored: Column[],
  incoming: Column[],
  dialect: Dialect,
): OwnColumns {
  const unfilled = (name: string) =>
    columnNamed(incoming, name, dialect) ? undefined : columnNamed(stored, name, dialect);
  const time = (name: string) => {
    const column = unfilled(name);
    if (!column) throw noSnapshot(table, `it has no column ${name}`);
    if (!timeKindOf(column.type)) throw noSnapshot(table, `its ${name} is ${column.type}`);
    return column;
  };
  const own: OwnColumns = { from: time(valid_columns.from), to: time(valid_columns.to) };
  for (const role of ['id', 'updated_at'] as const) {
    const typed = valid_columns[role];
    const column = unfilled(typed ?? DBT_COLUMNS[role]);
    if (column && !ownList(own).includes(column)) own[role] = column;
    else if (typed) {
      throw new SqlError(`${table} has no column ${typed}.`, {
        place: places.valid_columns,
        help: `Add it to the table, or remove \`${role}\` from \`valid_columns\`.`,
      });
    }
  }
  if (unfilled('dbt_is_deleted')) {
    throw new SqlError(
      `${table} marks deleted keys with dbt_is_deleted, which a snapshot would take for versions.`,
      {
        help: "Delete its rows where dbt_is_deleted = 'True', and drop that column. The versions before them stay closed.",
      },
    );
  }
  return own;
}
