// dbt's four built-in tests: as ours of the same name, or as short SQL where ours cannot say it.

import { quoteLiteral } from '../../../sql/index.ts';
import { mayEndInComment } from '../../../sql/lex/guesses.ts';
import type { DbtProject } from '../../dbt/project.ts';
import type { DbtNode, DbtRelation } from '../../dbt/types.ts';
import type { Yaml } from '../../draft.ts';
import { escapeBraces } from '../../sql/handlebars.ts';
import { escapeName } from '../../sql/names.ts';
import { isColumnName } from '../values.ts';

const KINDS = ['unique', 'not_null', 'accepted_values', 'relationships'];
/** dbt also takes a bare call as an argument. */
const JINJA = /\{[{%#]|\b(env_)?var\(/;

interface BuiltIn {
  /** As under `tests`. Undefined if the test is about an expression. */
  own: Yaml | undefined;
  /** A template of the query for the offending rows. Its arguments are templates too. */
  sql(table: string, where: string | undefined): string;
}

/** The built-in tests whose macros the project or a package has not replaced. */
export function unchangedKinds({ manifest }: DbtProject): Set<string> {
  const dbts = ['dbt', `dbt_${manifest.metadata.adapter_type}`];
  const others = Object.values(manifest.macros).filter(({ package_name }) => !dbts.includes(package_name));
  const names = new Set(others.map(({ name }) => name.replace(/^\w+?__/, '')));
  return new Set(names.has('get_where_subquery') ? [] : KINDS.filter((kind) => !names.has(`test_${kind}`)));
}

/** Undefined if only dbt's compiled SQL can say what it does. `parent` is the table that `to` names. */
export function builtIn(dbt: DbtProject, test: DbtNode, parent: string | undefined): BuiltIn | undefined {
  const { name: kind = '', kwargs = {} } = test.test_metadata ?? {};
  const { model: _, to: __, ...stated } = kwargs;
  const { column_name: column, values, field, quote = true } = stated;
  if (typeof column !== 'string' || JINJA.test(JSON.stringify(Object.values(stated)))) return undefined;
  const isPlain = isColumnName(column);
  const value = escapeBraces(isPlain ? column : `(${column})`);
  const rows = (table: string, where: string | undefined, condition: string) =>
    `from ${table}\nwhere ${where ? `(${where}${mayEndInComment(where) ? '\n' : ''}) and ` : ''}${condition}`;
  const builtAs = (own: Yaml | false, sql: BuiltIn['sql']) => ({ own: (isPlain && own) || undefined, sql });

  if (kind === 'not_null')
    return builtAs(
      { not_null: column },
      (table, where) => `select * ${rows(table, where, `${value} is null`)}`,
    );
  if (kind === 'unique') {
    return builtAs({ unique: column }, (table, where) => {
      const grouped = 'group by 1 having count(*) > 1';
      return `select ${value} as duplicate, count(*) as occurrences ${rows(table, where, `${value} is not null`)}\n${grouped}`;
    });
  }
  if (kind === 'accepted_values') {
    const accepted = acceptedValues(values, quote);
    if (!accepted) return undefined;
    const literals = accepted.map((each) => (quote ? quoteLiteral(String(each), dbt.dialect) : String(each)));
    const condition = `${value} not in (${escapeBraces(literals.join(', '))})`;
    return builtAs(
      { accepted_values: { column, values: accepted } },
      (table, where) => `select distinct ${value} as unexpected ${rows(table, where, condition)}`,
    );
  }
  if (parent === undefined || typeof field !== 'string') return undefined;
  const key = escapeBraces(field);
  // NOT IN would pass everything if the parent had a null.
  const parents = `select ${key} from ${escapeName(parent)} where ${isColumnName(field) ? key : `(${key})`} is not null`;
  return builtAs(
    isColumnName(field) && { relationships: { column, to: parent, field } },
    (table, where) =>
      `select * ${rows(table, where, `${value} is not null and ${value} not in (${parents})`)}`,
  );
}

/** dbt puts each value into SQL as it stands, so a quote in one was typed twice, and one without quotes is SQL. */
function acceptedValues(values: unknown, quote: unknown): (string | number | boolean)[] | undefined {
  if (!Array.isArray(values) || values.length === 0) return undefined;
  const isPlain = (value: unknown) =>
    typeof value === 'number' ||
    (typeof value === 'boolean' && !quote) ||
    (typeof value === 'string' && quote && !/['\\]/.test(value.replaceAll("''", '')));
  if (!values.every(isPlain)) return undefined;
  return values.map((value) => (typeof value === 'string' ? value.replaceAll("''", "'") : value));
}

/** Of a `relationships` test's two tables, the one that it does not test. They may be the same. */
export function otherThan<T extends DbtRelation>(tested: T | undefined, tables: T[]): T | undefined {
  return tables.length > 2 ? undefined : (tables.find((table) => table !== tested) ?? tested);
}
