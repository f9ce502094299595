import { quoteLiteral } from '../../sql/index.ts';

const DAY = String.raw`\d{4}[-/]\d{1,2}[-/]\d{1,2}`;
const TIME = String.raw`\d{1,2}:\d{2}(:\d{2}(\.\d+)?)?`;

/** Year first, and so beyond doubt. */
const PLAIN_FORMS: [type: string, pattern: RegExp][] = [
  ['DATE', new RegExp(`^${DAY}$`)],
  ['TIMESTAMP', new RegExp(`^${DAY}([T ]${TIME})?$`)],
  ['TIMESTAMP WITH TIME ZONE', new RegExp(String.raw`^${DAY}[T ]${TIME}(Z| UTC|[+-]\d{2}(:?\d{2})?)$`)],
  ['TIME', /^([01]\d|2[0-3]):\d{2}:\d{2}(\.\d+)?$/],
];

const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*';
const CLOCK = `(,? ${TIME}(?: ?[ap]m)?)?`;
/** Two-digit years count only after a two-digit part or a slash, or version numbers would be dates. */
const NUMERIC = new RegExp(
  String.raw`^(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|(?<=/|\d\d.\d\d.)\d{2})${CLOCK}$`,
  'i',
);
const WORDED = new RegExp(
  String.raw`^(\d{1,2}[ -]${MONTH}[ -]|${MONTH} \d{1,2},? )(\d{4}|\d{2})${CLOCK}$`,
  'i',
);

export function plainDateType(values: string[]): string | undefined {
  return PLAIN_FORMS.find(([, pattern]) => values.every((value) => pattern.test(value)))?.[0];
}

export function startsWithYear(value: string): boolean {
  return new RegExp(`^${DAY}`).test(value);
}

export function isLocalDate(value: string): boolean {
  return NUMERIC.test(value) || WORDED.test(value);
}

/** The options that could read these dates: two if nothing shows whether the day or the month is first. */
export function dateOptions(values: string[]): string[] {
  const [example = ''] = values;
  const clock = new RegExp(`,? ${TIME}( ?[ap]m)?$`, 'i').exec(example)?.[0] ?? '';
  const day = example.slice(0, example.length - clock.length);
  const days = NUMERIC.test(example) ? numericFormats(values) : [wordedFormat(day)];
  const option = clock === '' ? 'dateformat' : 'timestampformat';
  return days.map((format) => `options: {${option}: "${format}${clockFormat(clock)}"}`);
}

function numericFormats(values: string[]): string[] {
  const matches = values.map((value) => NUMERIC.exec(value) ?? []);
  const [, , separator, , year] = matches[0] ?? [];
  const format = (...order: string[]) => [...order, year?.length === 2 ? '%y' : '%Y'].join(separator);
  if (matches.some(([, first]) => Number(first) > 12)) return [format('%d', '%m')];
  if (matches.some(([, , , second]) => Number(second) > 12)) return [format('%m', '%d')];
  return [format('%d', '%m'), format('%m', '%d')];
}

function wordedFormat(day: string): string {
  return day
    .replace(/[a-z]+/i, (month) => (month.length > 3 ? '%B' : '%b'))
    .replace(/\d+$/, (year) => (year.length > 2 ? '%Y' : '%y'))
    .replace(/\d+/, '%d');
}

function clockFormat(clock: string): string {
  const hour = /m$/i.test(clock) ? '%I' : '%H';
  return clock
    .replace(/[ap]m$/i, '%p')
    .replace(/\d+:\d+/, `${hour}:%M`)
    .replace(/:\d+/, ':%S')
    .replace(/\.\d+/, '.%f');
}

/** SQL that reads `cell` as a date or a timestamp, and gives null where DuckDB alone would misread it. */
export function dateCast(type: string, format: string | undefined): string {
  // It would take 01/02/03 for a day in the year 1, and drop an offset that the type cannot hold.
  const keepsOffset = /tz|with time zone/i.test(type);
  const noOffset = keepsOffset
    ? ''
    : String.raw`and not regexp_matches(cell, ':\d\d(\.\d+)? ?[+-][\d:]*[1-9]')`;
  const plain = String.raw`try_cast(case when regexp_matches(cell, '^\d{4}') ${noOffset} then cell end as ${type})`;
  if (format === undefined) return plain;
  // It would also let %Y take 26 for the year 26.
  const parsed = `try_strptime(cell, ${quoteLiteral(format, 'duckdb')})`;
  const hasCentury = String.raw`year(${parsed}) >= 1000 or regexp_matches(cell, '0\d{3}')`;
  return `coalesce(try_cast(case when ${hasCentury} then ${parsed} end as ${type}), ${plain})`;
}
