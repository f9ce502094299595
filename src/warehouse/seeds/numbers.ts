import { scalar } from '../session.ts';
import { CELLS, type Cells, literal } from './cells.ts';
import { matches, type Reading, type TextColumn } from './column.ts';

export const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const NOT_FINITE = /^(nan|[+-]?inf(inity)?)$/i;
/** A number as people write it: with separators, a currency, a percent sign, brackets or another minus. */
export const WRITTEN_NUMBER =
  /^\(?[-+−]?\p{Sc}?\p{Zs}?[-+−]?[\d０-９]+([,\p{Zs}'’]\d{3})*(\.\d{3})*([.,．][\d０-９]+)?\p{Zs}?[\p{Sc}%]?[-)]?$/u;
const INTEGER = /^[+-]?\d+$/;
export const WHOLE_NUMBER = /^[+-]?\d+(\.0*)?$/;
/** Digits whose look matters: a postcode, a telephone number, an article number such as 12E3. */
const CODE = /^([+-]?0\d|\+\d{7,}$|\d+E\d+$)/;
/** What a spreadsheet makes of a long id. */
const ROUNDED_ID = /^\d(\.\d{1,5})?E\+(1[1-9]|2\d)$/;

/** The decimal sign and the thousands separator, of each way to write numbers. */
const CONVENTIONS = ['.', ',', '.,', ',.', '. ', ', ', ".'", ",'"];

function separatorPattern(thousands: string): string {
  const escaped = thousands.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  return /^\s$/.test(thousands) ? String.raw`[\s\p{Zs}]` : escaped.replace("'", "['’]");
}

function reading(value: string, decimal: string, thousands = ''): Reading {
  const separator = separatorPattern(thousands);
  const grouped = thousands && String.raw`|[1-9]\d{0,2}(${separator}\d{3})+`;
  const pattern = new RegExp(String.raw`^[+-]?(\d+${grouped})([${decimal}]\d+)?(e[+-]?\d+)?$`, 'iu');
  const digits = thousands ? `regexp_replace(${value}, ${literal(separator)}, '', 'g')` : value;
  return {
    sql: `case when ${matches(value, pattern)} then replace(${digits}, ',', '.')
      when ${matches(value, NOT_FINITE)} then ${value} end`,
    yaml: `options: {decimal_separator: "${decimal}"${thousands && `, thousands: "${thousands}"`}}`,
  };
}

/** The convention that a value such as 1,234.5 shows, in any column, unless one such as 1,5 contradicts it. */
async function conventionOfFile({ duckDb, names }: Cells): Promise<string | undefined> {
  const has = (pattern: string) => {
    const tests = names.map((_, index) => matches(`c${index}`, new RegExp(`^-?${pattern}$`, 'u')));
    return scalar(duckDb, `select 1 from ${CELLS} where ${tests.join(' or ')} limit 1`);
  };
  const shown: string[] = [];
  for (const signs of CONVENTIONS.filter(({ length }) => length === 2)) {
    const separator = separatorPattern(signs.charAt(1));
    if (!(await has(String.raw`[1-9]\d{0,2}(${separator}\d{3})+[${signs.charAt(0)}]\d+`))) continue;
    if (await has(String.raw`(0${separator}\d+|\d+${separator}(\d\d?|\d{4,}))`)) return undefined;
    shown.push(signs);
  }
  return shown.length === 1 ? shown[0] : undefined;
}

/** SQL for the values as SQL writes numbers. Null where the YAML's convention, or else SQL's, does not fit. */
export function statedNumbers({ cells, value }: TextColumn): string {
  const { thousands, decimal_separator: decimal } = cells.seed.options;
  if (!thousands && !decimal) return `if(${matches(value, NUMBER, NOT_FINITE)}, ${value}, null)`;
  return reading(value, String(decimal ?? (thousands === '.' ? ',' : '.')), thousands?.toString()).sql;
}

/** SQL for the values as SQL writes numbers, if they are all numbers. Refuses those with two readings. */
export async function readNumbers(column: TextColumn, isDeclared: boolean): Promise<string | undefined> {
  const { value, cells } = column;
  const isStated = cells.seed.options.thousands || cells.seed.options.decimal_separator;
  const odd = await column.misfit(statedNumbers(column));
  if (!odd && isStated) return statedNumbers(column);
  // Where fields are split at semicolons, the point of 1.234 often groups thousands.
  const pointed = cells.delimiter === ';' && (await column.find(matches(value, /^[+-]?[1-9]\d*\.\d{3}$/)));
  const doubted = odd || pointed;
  if (!doubted || (!odd && !isDeclared && (await column.find(matches(value, CODE))))) return value;
  if (odd && !(await column.every(WRITTEN_NUMBER, NUMBER, NOT_FINITE))) return undefined;

  // Full-width digits, a typographic minus, (1.50) and 1.50- can each mean only one thing.
  const ascii = `translate(${value}, '０１２３４５６７８９．−', '0123456789.-')`;
  const signed = String.raw`regexp_replace(${ascii}, '^\((\d.*[.,]\d+)\)$|^(\d.*[.,]\d+)-$', '-\1\2')`;
  const text = (await column.find(matches(value, /[０-９．−)]|-$/))) ? signed : value;
  const readings = await column.fitting(
    CONVENTIONS.map((signs) => reading(text, signs.charAt(0), signs.charAt(1))),
  );
  const [only, other] = readings;
  if (!odd && !other) return value;
  if (!only)
    throw column.problem(doubted, 'is a number with a symbol, or unlike the others', 'Write it as -1234.5');
  // 555 123 456 may be a telephone number, and "1,5" among commas a list.
  const mayBeText = (await column.find(`contains(${only.sql}, '.')`))
    ? cells.delimiter === ',' && only.yaml === reading(value, ',').yaml
    : await column.find(matches(value, /\d[.\p{Zs}]\d/u));
  const settled = !isStated && (other || mayBeText) ? await readingOfFile(column, text) : undefined;
  if (!settled && (other || isStated))
    throw column.ambiguity(doubted, 'has a sign that may mark decimals or thousands', readings);
  const { sql } = settled ?? only;
  if (!isDeclared && ((mayBeText && !settled) || (await column.find(matches(sql, CODE)))))
    throw column.ambiguity(doubted, 'may be a number with separators, or be text', readings);
  await column.assume(sql);
  return sql;
}

/** Settles 1,500 by the way that the rest of the file is written. */
async function readingOfFile(column: TextColumn, text: string): Promise<Reading | undefined> {
  // Without a small number beside them, 52.520 and 555 123 456 may be a latitude and a telephone number.
  if (!(await column.find(matches(column.value, /^-?\d{1,3}$/)))) return undefined;
  const signs = await conventionOfFile(column.cells);
  if (!signs) return undefined;
  return (await column.fitting([reading(text, signs.charAt(0), signs.charAt(1))]))[0];
}

/** The type that keeps these numbers as they are. */
export async function numberType(
  column: TextColumn,
  number: string,
): Promise<'BIGINT' | 'DOUBLE' | 'VARCHAR'> {
  if (await column.find(matches(number, CODE))) return 'VARCHAR';
  if (!(await column.find(`not ${matches(number, INTEGER)}`)))
    return (await column.misfit(`try_cast(${number} as bigint)`)) ? 'VARCHAR' : 'BIGINT';
  if (!(await column.find(`not ${matches(number, NOT_FINITE)}`))) return 'VARCHAR';

  const rounded = await column.find(`contains(${column.value}, 'E') and ${matches(number, ROUNDED_ID)}`);
  if (rounded) {
    const mend =
      'Export it again with the column formatted as text, or give it the type `double` under `columns`';
    throw column.problem(rounded, 'looks like a long id that a spreadsheet has rounded', mend);
  }
  const double = `try_cast(${number} as double)`;
  const long = await column.find(String.raw`case when strlen(${column.value}) < 16 then false
    when ${matches(number, WHOLE_NUMBER)} then abs(${double}) > ${Number.MAX_SAFE_INTEGER}
    else length(trim(regexp_replace(${number}, '[eE].*|\D', '', 'g'), '0')) > 17 end`);
  if (long) {
    const mend = 'Give the column a type under `columns`, such as `bigint`, "decimal(38, 10)" or `double`';
    throw column.problem(long, 'has more digits than a double keeps', mend);
  }
  // Codes such as 1.1 and 1.10 differ only as text. Grouping is slow, so a quick look comes first.
  const decimals = `strlen(${number}) - nullif(strpos(${number}, '.'), 0)`;
  if (await column.find(`suffix(${number}, '0') and ${decimals} > (select min(${decimals}) from ${CELLS})`)) {
    const { rows } = await column.cells.duckDb.rows(`select min(${column.value}), max(${column.value})
      from ${CELLS} group by ${double} having min(${decimals}) < max(${decimals}) order by 1 limit 1`);
    const mend = 'If they are amounts, give the column the type `double` under `columns`';
    column.warn(rows[0]?.[1] ?? undefined, `and "${rows[0]?.[0]}" become the same number`, mend);
  }
  return 'DOUBLE';
}
