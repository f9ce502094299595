import { SqlError } from '../errors.ts';
import { CELLS } from './cells.ts';
import { matches, type TextColumn, type Typed } from './column.ts';
import { dateCast, ISO_TYPES, readYearLast, statedFormat, YEAR_FIRST, YEAR_LAST } from './dates.ts';
import { guardDayCounts, readDayCounts } from './day-counts.ts';
import { NUMBER, numberType, readNumbers, statedNumbers, WHOLE_NUMBER, WRITTEN_NUMBER } from './numbers.ts';
import { putInYaml, SeedProblem } from './problem.ts';

const TEXT_TYPE = /^(varchar|text|string|char|bpchar|nvarchar)/i;
export const INTEGER_TYPE = /^u?(tiny|small|big|huge)?int(eger|\d+)?$/i;
export const FRACTION_TYPE = /^(decimal|numeric|double|float|real)[^[]*$/i;
const DATE_TYPE = /^(date|timestamp)[^[]*$/i;
const MISSING = /^(#?n\/?a|null|none|nan|-?inf(inity)?|\\N|[-–—.?]|--|#[A-Z/0]+[!?])$/i;
export const VALUES = [NUMBER, WRITTEN_NUMBER, YEAR_FIRST, YEAR_LAST];
const ROWS_SAMPLED = 10_000;

const cast = (sql: string, type: string): Typed => ({ type, sql: `try_cast(${sql} as ${type})` });

/** The first of boolean, date, number and text that every value fits. */
export async function inferType(column: TextColumn): Promise<Typed> {
  const { value, example, plainType, cells } = column;
  const text = { type: 'VARCHAR', sql: column.field };
  if (example === undefined || cells.seed.options.all_varchar) return text;
  // With a format, 20260102 may be a date.
  const hasFormat = statedFormat(column, 'DATE') ?? statedFormat(column, 'TIMESTAMP');
  if (plainType && !hasFormat) {
    if (plainType === 'BIGINT') await guardDayCounts(column);
    return fitted(column, cast(value, plainType));
  }
  if (await column.every(/^(true|false)$/i)) return cast(value, 'BOOLEAN');
  for (const [type, pattern] of ISO_TYPES) {
    if (!(await column.every(pattern))) continue;
    return statedFormat(column, type) ? convert(column, type) : fitted(column, cast(value, type));
  }
  for (const type of ['DATE', 'TIMESTAMP']) {
    const format = statedFormat(column, type);
    const sql = dateCast(value, type, format);
    if (format && !(await column.misfit(sql))) return { type, sql };
  }
  const number = await readNumbers(column, false);
  if (!number) return (await readYearLast(column)) ?? guardText(column).then(() => text);
  const type = await numberType(column, number);
  if (type === 'VARCHAR') return text;
  const mayBeDates = await guardDayCounts(column);
  // pandas writes whole numbers as 12.0 once their column has an empty field.
  if (!mayBeDates && type === 'DOUBLE' && !(await column.find(`not ${matches(number, WHOLE_NUMBER)}`))) {
    const remark = `${column.name} is double, though "${example}" and all its other values are whole numbers`;
    cells.assumed.push(`${remark} (for integers, ${column.howToDeclare('bigint')})`);
  }
  return cast(number, type);
}

/** For a type that the YAML declares. */
export async function convert(column: TextColumn, type: string): Promise<Typed> {
  try {
    const [typed, changed] = await conversion(column, type);
    if (changed)
      column.warn(await column.find(changed), `may be cut or rounded as ${type}`, 'Widen the type');
    return typed;
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    throw new SeedProblem(
      `Cannot read the column ${column.name} as ${type}: ${cause.message.split('\n')[0]}`,
      "Correct the type or the format in the seed's YAML. Types go by DuckDB's names.",
    );
  }
}

/** `changed` is the condition under which the type holds only a part of a value. */
async function conversion(column: TextColumn, type: string): Promise<[Typed, changed?: string | false]> {
  if (TEXT_TYPE.test(type)) {
    const length = /\((\d+)\)$/.exec(type)?.[1];
    return [{ type, sql: column.field }, length && `length(${column.field}) > ${length}`];
  }
  if (DATE_TYPE.test(type)) {
    const format = statedFormat(column, type);
    const stated = (as: string) => dateCast(column.value, as, format);
    const dayCounts = format ? undefined : await readDayCounts(column, type);
    const read = dayCounts ?? ((await column.misfit(stated(type))) ? await readYearLast(column) : undefined);
    const typed = await fitted(column, cast(read?.sql ?? stated(type), type));
    return [typed, /^date$/i.test(type) && `${typed.sql} <> ${read?.sql ?? stated('timestamp')}`];
  }
  if (!INTEGER_TYPE.test(type) && !FRACTION_TYPE.test(type))
    return [await fitted(column, cast(column.value, type))];
  const number = (await readNumbers(column, true)) ?? statedNumbers(column);
  // A cast to an integer would round a fraction without a word.
  const whole = `if(${matches(number, WHOLE_NUMBER)}, split_part(${number}, '.', 1), null)`;
  if (INTEGER_TYPE.test(type)) return [await fitted(column, cast(whole, type))];
  await fitted(column, cast(number, /^(numeric|decimal)$/i.test(type) ? 'double' : type));
  const isRounded = `try_cast(${number} as ${type})::varchar::double <> try_cast(${number} as double)`;
  // Fractions stay text, because a bare `numeric` or `float` keeps more digits on PostgreSQL than on DuckDB.
  return [{ type, sql: number }, /^(numeric|decimal)/i.test(type) && isRounded];
}

/** Refuses a value that the type would turn into a null. */
async function fitted(column: TextColumn, typed: Typed): Promise<Typed> {
  const misfit = await column.misfit(typed.sql);
  if (misfit) throw column.problem(misfit, `is not a value of type ${typed.type}`, advice(column, misfit));
  return typed;
}

/** Stops or warns if a column is about to become text, though it looks like numbers or dates. */
async function guardText(column: TextColumn): Promise<void> {
  const isValue = matches(column.value, ...VALUES);
  const sample = `select count(${column.value}) as total, count_if(${isValue}) as fit
    from (from ${CELLS} limit ${ROWS_SAMPLED})`;
  const [total = 0, fit = 0] = (await column.cells.duckDb.rows(sample)).rows.flat().map(Number);
  const areNumbers = await column.every(NUMBER, WRITTEN_NUMBER, MISSING);
  if ((areNumbers || (await column.every(YEAR_FIRST, YEAR_LAST, MISSING))) && (await column.find(isValue))) {
    const missing = await column.find(matches(column.value, MISSING));
    const why = `is text among ${areNumbers ? 'numbers' : 'dates'}`;
    if (missing) throw column.problem(missing, why, advice(column, missing));
  } else if (fit >= 2 && total - fit <= Math.max(1, total / 10)) {
    const why = 'makes it text, though the rest is numbers or dates';
    column.warn(await column.find(`not ${isValue}`), why, 'Correct the value');
  } else if (await column.every(/^-?\d[\d.,]* \p{L}{1,3}$/u)) {
    column.warn(column.example, 'has a unit, so the column is text', 'Move the unit into the header');
  }
}

function advice({ cells }: TextColumn, value: string): string {
  const asNull = putInYaml(cells.seed.file, `options: {nullstr: ${JSON.stringify(value)}}`);
  return MISSING.test(value) ? `If it stands for a missing value, ${asNull}` : 'Correct the value';
}
