import { scalar } from '../session.ts';
import { CELLS, type Cells, literal, trimmed } from './cells.ts';
import { putInYaml, SeedProblem } from './problem.ts';

/** One way to understand a column's text. */
export interface Reading {
  /** Gives null for a value that is not written in this way. */
  sql: string;
  /** The setting that asks for it. */
  yaml: string;
}

export interface Typed {
  /** By DuckDB's name. */
  type: string;
  /** DuckDB's SQL over `CELLS`. Every engine casts its result, as text, to the same value of `type`. */
  sql: string;
}

/** One scan settles such a column, where the guards would take several. */
const PLAIN_FORMS = Object.entries({
  BOOLEAN: /^(true|false)$/i,
  BIGINT: /^-?(0|[1-9]\d{0,17})$/,
  DATE: /^\d{4}-\d\d-\d\d$/,
});

/** Several times quicker than a pattern. Any text beyond ASCII counts, since it may hold a no-break space. */
function mayBePadded(field: string): string {
  const endings = [...' \t\n'].map((space) => `suffix(${field}, '${space}')`);
  return `${field} < '!' or strlen(${field}) > length(${field}) or ${endings.join(' or ')}`;
}

/** SQL for whether any pattern matches. Each must mean the same to DuckDB as to JavaScript. */
export function matches(sql: string, ...patterns: RegExp[]): string {
  const groups = patterns.map(({ source, ignoreCase }) => `(?${ignoreCase ? 'i' : ''}:${source})`);
  return `regexp_matches(${sql}, ${literal(groups.join('|'))})`;
}

/** Asks DuckDB about one column of text. Each question stops at the first value that answers it. */
export class TextColumn {
  readonly cells: Cells;
  readonly name: string;
  /** SQL for the text as it is written. */
  readonly field: string;
  /** SQL for the text without the spaces around it, or null. */
  value: string;
  /** The first value. */
  example: string | undefined;
  /** Set if every field is in the commonest form of a type. */
  plainType: string | undefined;

  private constructor(cells: Cells, index: number) {
    this.cells = cells;
    this.name = cells.names[index] ?? '';
    this.field = `c${index}`;
    this.value = `nullif(${trimmed(this.field)}, '')`;
  }

  static async open(cells: Cells, index: number): Promise<TextColumn> {
    const column = new TextColumn(cells, index);
    const { field } = column;
    const example = await column.find('true');
    const hasNone = async (condition: string) =>
      !(await scalar(cells.duckDb, `select 1 from ${CELLS} where ${condition} limit 1`));
    const [type, pattern] = PLAIN_FORMS.find(([, form]) => form.test(example ?? '')) ?? [];
    if (pattern && (await hasNone(`not ${matches(field, pattern)}`))) column.plainType = type;
    // Trimming is slow, so we look whether it is needed. Words are not worth the look: little is asked of them.
    const isWord = /^\p{L}/u.test(example ?? '');
    if (column.plainType || (!isWord && (await hasNone(mayBePadded(field))))) column.value = field;
    column.example = example;
    return column;
  }

  /** The first value that meets the condition. */
  find(condition: string, shown = this.value): Promise<string | undefined> {
    const where = `${this.value} is not null and (${condition})`;
    return scalar(this.cells.duckDb, `select ${shown} from ${CELLS} where ${where} limit 1`);
  }

  /** The first value of which this SQL makes a null. */
  misfit(sql: string): Promise<string | undefined> {
    return this.find(`(${sql}) is null`);
  }

  /** Whether each value matches one of the patterns. */
  async every(...patterns: RegExp[]): Promise<boolean> {
    if (!patterns.some((pattern) => pattern.test(this.example ?? ''))) return false;
    return !(await this.find(`not ${matches(this.value, ...patterns)}`));
  }

  /** The readings that fit every value. Of those that give the same values, only the first counts. */
  async fitting(readings: Reading[]): Promise<Reading[]> {
    const kept: Reading[] = [];
    for (const reading of readings) {
      if (await this.misfit(reading.sql)) continue;
      if (!kept[0] || (await this.find(`${kept[0].sql} <> ${reading.sql}`))) kept.push(reading);
    }
    return kept.slice(0, 2);
  }

  /** Tells the user, by an example, how the column was read. */
  async assume(sql: string): Promise<void> {
    const example = `concat('"', ${this.value}, ${literal(`" in ${this.name} is `)}, ${sql})`;
    const remark = await this.find(`${this.value} <> cast(${sql} as varchar)`, example);
    if (remark) this.cells.assumed.push(remark);
  }

  /** Such as "put `columns: {zip: varchar}` in seeds/zips.yml". */
  howToDeclare(type: string): string {
    const key = /^\w+$/.test(this.name) ? this.name : JSON.stringify(this.name);
    return putInYaml(this.cells.seed.file, `columns: {${key}: ${type}}`);
  }

  /** `why` completes "this value ...", and `mend` is a sentence without its full stop. */
  problem(value: string, why: string, mend: string): SeedProblem {
    return new SeedProblem(
      `${JSON.stringify(value)} in the column ${this.name} ${why}.`,
      `${mend}. To keep the column as text, ${this.howToDeclare('varchar')}.`,
      this.cells.lineOf(value),
    );
  }

  /** Does nothing without a value, so that it can be given the answer of `find`. */
  warn(value: string | undefined, why: string, mend: string): void {
    if (value === undefined) return;
    const { message, help, line } = this.problem(value, why, mend);
    this.cells.warnings.push({ message, help, line });
  }

  ambiguity(value: string, why: string, readings: Reading[]): SeedProblem {
    const settings = putInYaml(this.cells.seed.file, ...readings.map(({ yaml }) => yaml));
    return this.problem(value, why, `To say how it is written, ${settings}`);
  }
}
