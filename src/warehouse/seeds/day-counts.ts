import { matches, type TextColumn } from './column.ts';

/** A spreadsheet keeps a date as the days since 1899-12-30, and the time of day as their fraction. */
const DAY_COUNT = /^[1-9]\d{4}([.,]\d+)?$/;
/** 2100-01-01. Five digits start in 1927, so neither a year nor 20260102 is taken for a count. */
const END = 73_051;

/** These match a header in lower case, with a space between its words. */
const DATE_NAME =
  /\b((birth|start|end|due)?(date|day)|(date)?time(stamp)?|dt|ts|dob|since|until|deadline)\b|\b(at|on|valid from|valid to|created|updated|modified|opened|closed|joined|hired|born|expires|expiry)$/;
const MEASURE_NAME =
  /\b(id|key|code|zip|count|amount|total|avg|per|ms|(milli)?sec(ond)?s?|min(ute)?s?|hours|days|elapsed|response)\b|. to date$/;

/** SQL for the timestamps, to the second. Null for a value that is no day count. */
function timestamps({ value }: TextColumn): string {
  const days = `try_cast(replace(${value}, ',', '.') as double)`;
  return `case when ${matches(value, DAY_COUNT)} and ${days} < ${END}
    then timestamp '1899-12-30' + to_seconds(round(${days} * 86400)) end`;
}

/** Such as "2026-01-02, as a spreadsheet's day count", for the first value. */
async function firstAs(column: TextColumn, type: string): Promise<string> {
  const date = await column.find('true', `try_cast(${timestamps(column)} as ${type})::varchar`);
  return `${date}, as a spreadsheet's count of days since 1899-12-30`;
}

/** For a column that is declared a date or a timestamp: its SQL, if it starts with a day count. */
export async function readDayCounts(column: TextColumn, type: string): Promise<{ sql: string } | undefined> {
  if (!DAY_COUNT.test(column.example ?? '')) return undefined;
  column.cells.assumed.push(`"${column.example}" in ${column.name} is ${await firstAs(column, type)}`);
  return { sql: timestamps(column) };
}

/** Warns if a column that has become numbers is named like a date, and holds only day counts. */
export async function guardDayCounts(column: TextColumn): Promise<boolean> {
  const spaced = column.name.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[^\p{L}]+/gu, ' ');
  const words = spaced.trim().toLowerCase();
  if (!DATE_NAME.test(words) || MEASURE_NAME.test(words)) return false;
  if (await column.misfit(timestamps(column))) return false;
  const hasTime = await column.find(matches(column.value, /[.,]0*[1-9]/));
  const [asDate, asNumber] = hasTime ? ['timestamp', 'double'] : ['date', 'bigint'];
  column.warn(
    column.example,
    `is loaded as a number, but may be ${await firstAs(column, asDate)}`,
    `If so, ${column.howToDeclare(asDate)}; if it is a number, say \`${asNumber}\` there`,
  );
  return true;
}
