import type { Seed } from '../../manifest/types.ts';
import { dateOptions, isLocalDate, startsWithYear } from './dates.ts';
import {
  ambiguousPoint,
  fittingConventions,
  isDressedNumber,
  isRoundedId,
  losesDigitsAsDouble,
  NUMBER,
  statesConvention,
} from './numbers.ts';
import { putInYaml } from './problem.ts';

/** A reason not to guess. `why` completes "this value ...", and `mend` is a sentence without its full stop. */
export interface Doubt {
  value: string;
  why: string;
  mend: string;
}

export const MISSING = /^(#?n\/?a|null|none|nan|-?inf(inity)?|\\N|[-–—.?]|--|#[A-Z/0]+[!?])$/i;

/** About a column that reads as fractions. `numbers` are its `values` as SQL writes them. */
export function doubtAboutNumbers(
  seed: Seed,
  values: string[],
  numbers: string[],
  delimiter: string,
): Doubt | undefined {
  const rounded = values[numbers.findIndex(isRoundedId)];
  if (rounded !== undefined) {
    const mend =
      'Export it again with the column formatted as text, or give it the type `double` under `columns`';
    return { value: rounded, why: 'looks like a long id that a spreadsheet has rounded', mend };
  }
  const long = values[numbers.findIndex(losesDigitsAsDouble)];
  if (long !== undefined) {
    const mend = 'Give the column a type under `columns`, such as "decimal(38, 10)" or `double`';
    return { value: long, why: 'has more digits than a double keeps', mend };
  }
  return doubtAboutPoint(seed, values, delimiter);
}

/** Where fields are split at semicolons, a point often groups thousands. */
export function doubtAboutPoint(seed: Seed, values: string[], delimiter: string): Doubt | undefined {
  const pointed = delimiter === ';' && !statesConvention(seed.options) ? ambiguousPoint(values) : undefined;
  if (pointed === undefined) return undefined;
  const choices = ['options: {decimal_separator: "."}', 'options: {decimal_separator: ",", thousands: "."}'];
  return {
    value: pointed,
    why: 'has a point that may mark decimals or thousands',
    mend: sayWhich(seed, choices),
  };
}

/** About a column that would be text, though it looks like numbers or dates. */
export function doubtAboutText(seed: Seed, all: string[]): Doubt | undefined {
  const values = all.filter((value) => !MISSING.test(value));
  if (values.length === 0) return undefined;
  const missing = all.find((value) => MISSING.test(value));
  const areDates = values.every((value) => isLocalDate(value) || startsWithYear(value));
  const areNumbers = values.every((value) => NUMBER.test(value) || isDressedNumber(value.normalize('NFKC')));
  if (missing !== undefined && (areDates || areNumbers)) {
    const mend = `If it stands for a missing value, ${putInYaml(seed.file, `options: {nullstr: ${JSON.stringify(missing)}}`)}`;
    return { value: missing, why: `is text among ${areDates ? 'dates' : 'numbers'}`, mend };
  }
  if (areDates) return doubtAboutDates(seed, values.filter(isLocalDate));
  const arePlain = !statesConvention(seed.options) && values.every((value) => NUMBER.test(value));
  return areNumbers && !arePlain ? doubtAboutSeparators(seed, values) : undefined;
}

function doubtAboutDates(seed: Seed, dates: string[]): Doubt | undefined {
  const [value] = dates;
  if (value === undefined) return undefined;
  const choices = dateOptions(dates);
  const why =
    choices.length > 1 ? 'is a date whose day or month may come first' : 'is a date without the year first';
  return { value, why, mend: sayWhich(seed, choices) };
}

function doubtAboutSeparators(seed: Seed, values: string[]): Doubt {
  const value = values.find((text) => !NUMBER.test(text)) ?? values.find((text) => text.includes('.')) ?? '';
  const choices = fittingConventions(values, seed.options.decimal_separator);
  if (choices.length > 0) {
    return {
      value,
      why: 'is a number with a decimal comma or a thousands separator',
      mend: sayWhich(seed, choices),
    };
  }
  const why = 'is a number written with a symbol, or unlike the others';
  return { value, why, mend: 'Write the numbers plainly, such as -1234.5' };
}

function sayWhich(seed: Seed, choices: string[]): string {
  return `To say how it is written, ${putInYaml(seed.file, choices.join('` or `'))}`;
}
