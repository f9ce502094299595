import type { Seed } from '../../manifest/types.ts';

const INTEGER = /^[+-]?\d+$/;
export const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** Digits whose look matters: a postcode, a telephone number, an article number such as 12E3. */
const CODE = /^(0\d|\+\d{7,}$|\d+E\d+$)/;
const DOUBLE_DIGITS = 17;

/** A way to write numbers other than SQL's, with the options that read it. */
interface Convention {
  decimal: string;
  pattern: RegExp;
  yaml: string;
}

const CONVENTIONS: Convention[] = [
  { decimal: ',' },
  { decimal: '.', thousands: ',' },
  { decimal: ',', thousands: '.' },
  ...[' ', "'"].flatMap((thousands) => ['.', ','].map((decimal) => ({ decimal, thousands }))),
].map(({ decimal, thousands }: { decimal: string; thousands?: string }) => ({
  decimal,
  pattern: numberPattern(decimal, thousands),
  yaml: `options: {decimal_separator: "${decimal}"${thousands ? `, thousands: "${thousands}"` : ''}}`,
}));

function separatorPattern(separator: string): string {
  if (/^\s$/.test(separator)) return '\\s';
  return separator === "'" ? "['’]" : separator.replace(/[^\w]/g, '\\$&');
}

function numberPattern(decimal: string, thousands: string | undefined): RegExp {
  const grouped = thousands ? `|[1-9]\\d{0,2}(?:${separatorPattern(thousands)}\\d{3})+` : '';
  return new RegExp(`^([+-]?(?:\\d+${grouped}))(?:${separatorPattern(decimal)}(\\d+))?([eE][+-]?\\d+)?$`);
}

/** Gives a function that rewrites a number as SQL writes it, or gives undefined for other text. */
export function numberReader({ options }: Seed): (value: string) => string | undefined {
  if (!statesConvention(options)) return (value) => (NUMBER.test(value) ? value : undefined);
  const thousands = options.thousands?.toString();
  const pattern = numberPattern(
    String(options.decimal_separator ?? (thousands === '.' ? ',' : '.')),
    thousands,
  );
  return (value) => {
    const [, whole, fraction, exponent = ''] = pattern.exec(value) ?? [];
    if (whole === undefined) return undefined;
    return `${whole.replace(/[^\d+-]/g, '')}${fraction === undefined ? '' : `.${fraction}`}${exponent}`;
  };
}

export function statesConvention(options: Seed['options']): boolean {
  return options.decimal_separator !== undefined || options.thousands !== undefined;
}

/** The narrowest type that keeps these numbers as they are. */
export function numberType(numbers: string[]): 'BIGINT' | 'DOUBLE' | 'VARCHAR' {
  if (numbers.some((number) => CODE.test(number))) return 'VARCHAR';
  if (numbers.every((number) => INTEGER.test(number))) {
    const fits = (number: string) => BigInt.asIntN(64, BigInt(number)) === BigInt(number);
    return numbers.every(fits) ? 'BIGINT' : 'VARCHAR';
  }
  return 'DOUBLE';
}

export function losesDigitsAsDouble(number: string): boolean {
  if (INTEGER.test(number)) return !Number.isSafeInteger(Number(number));
  const digits = number.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '');
  return digits.length > DOUBLE_DIGITS;
}

/** What a spreadsheet makes of a long id. */
export function isRoundedId(number: string): boolean {
  return /^\d(\.\d{1,5})?E\+(1[1-9]|2\d)$/.test(number);
}

/** Such as 1.234, where no other value shows what the point means. */
export function ambiguousPoint(values: string[]): string | undefined {
  const pointed = values.filter((value) => value.includes('.'));
  return pointed.every((value) => /^[+-]?[1-9]\d{0,2}\.\d{3}$/.test(value)) ? pointed[0] : undefined;
}

/** The options under which all these values are numbers: at most one for each meaning. */
export function fittingConventions(values: string[], statedDecimal: unknown): string[] {
  const fitting = CONVENTIONS.filter(({ pattern }) => values.every((value) => pattern.test(value)));
  const agreeing = fitting.find(({ decimal }) => decimal === statedDecimal);
  if (agreeing) return [agreeing.yaml];
  const ambiguous = fitting[0] === CONVENTIONS[0] && fitting[1] === CONVENTIONS[1];
  return fitting.slice(0, ambiguous ? 2 : 1).map(({ yaml }) => yaml);
}

/** A number with a currency, a percent sign, brackets, mixed separators or an unusual minus. */
export function isDressedNumber(value: string): boolean {
  return /^\(?[+\-−]?\p{Sc}?\s?[+\-−]?\d+([,\s'’]\d{3})*(\.\d{3})*([.,]\d+)?\s?[\p{Sc}%]?[)-]?$/u.test(value);
}
