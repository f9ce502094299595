import type { Dialect } from '../../sql/types.ts';

/** DuckDB's names for types that another engine spells differently. */
const SPELLINGS: Partial<Record<Dialect, Record<string, string>>> = {
  postgres: {
    datetime: 'timestamp',
    double: 'double precision',
    hugeint: 'numeric(38)',
    string: 'text',
    tinyint: 'smallint',
    varchar: 'text',
  },
  trino: {
    bool: 'boolean',
    datetime: 'timestamp(6)',
    decimal: 'decimal(18, 3)',
    float: 'real',
    hugeint: 'decimal(38)',
    numeric: 'decimal(18, 3)',
    string: 'varchar',
    text: 'varchar',
    time: 'time(6)',
    timestamp: 'timestamp(6)',
    'timestamp with time zone': 'timestamp(6) with time zone',
    timestamptz: 'timestamp(6) with time zone',
  },
};

export function engineType(type: string, dialect: Dialect): string {
  const spelled = SPELLINGS[dialect]?.[type.toLowerCase()] ?? type;
  return dialect === 'trino' ? spelled.replace(/^numeric/i, 'decimal') : spelled;
}

/** A plain header such as `Zip` is to be found without quotes on every engine. */
export function seedColumnName(header: string, dialect: Dialect): string {
  return dialect === 'postgres' && /^[a-z_]\w*$/i.test(header) ? header.toLowerCase() : header;
}
