// Works out which dialect a folder of SQL is written in.
import { ProjectFiles } from '../../../compile/load/files.ts';
import { formatCount, listed, plural } from '../../../diagnostics/words.ts';
import { append } from '../../../manifest/graph.ts';
import { type Family, signsIn } from '../../../sql/dialects/signs.ts';
import type { Dialect } from '../../../sql/index.ts';

export interface DialectChoice {
  name: Dialect;
  /** Goes on from "because". */
  reason: string;
  /** Nothing spoke for it. */
  isDefault: boolean;
  /** The files that look like something else, the largest lot first. */
  others: { family: Family; files: string[] }[];
}

/** What SQLFluff calls each dialect. */
const NAMES = new Map<string, Dialect>([
  ['duckdb', 'duckdb'],
  ['postgres', 'postgres'],
  ['trino', 'trino'],
  ['athena', 'trino'],
  ['snowflake', 'snowflake'],
  ['bigquery', 'bigquery'],
  ['redshift', 'redshift'],
]);

const WITHOUT_SIGNS: Guess = {
  name: 'duckdb',
  reason:
    'that is the default, and no file has the syntax of PostgreSQL, Trino, Snowflake, BigQuery or Redshift',
};

const isDialect = (family: string): family is Dialect => NAMES.get(family) === family;

export function chooseDialect(root: string, scripts: string[], asked?: Dialect): DialectChoice {
  const found = byFamily(root, scripts);
  const guess = asked
    ? { name: asked, reason: '--dialect says so' }
    : (fromSqlFluff(root) ?? fromSigns(found, scripts.length) ?? WITHOUT_SIGNS);
  const others = found.filter(({ family }) => family !== guess.name);
  return { ...guess, isDefault: guess === WITHOUT_SIGNS, others };
}

type Found = { family: Family; files: string[]; signs: string[] };

function byFamily(root: string, scripts: string[]): Found[] {
  const reader = new ProjectFiles(root);
  const families = new Map<Family, { file: string; signs: string[] }[]>();
  for (const file of scripts) {
    const found = signsIn(reader.read(file)?.text ?? '');
    if (found) append(families, found.family, { file, signs: found.signs });
  }
  return [...families]
    .map(([family, each]) => ({
      family,
      files: each.map(({ file }) => file),
      signs: commonestFirst(each.flatMap(({ signs }) => signs)),
    }))
    .sort((a, b) => b.files.length - a.files.length);
}

function commonestFirst(items: string[]): string[] {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([item]) => item);
}

type Guess = Pick<DialectChoice, 'name' | 'reason'>;

function fromSqlFluff(root: string): Guess | undefined {
  const text = new ProjectFiles(root).read('.sqlfluff')?.text ?? '';
  const name = NAMES.get(/^dialect\s*=\s*(\w+)/m.exec(text)?.[1]?.toLowerCase() ?? '');
  return name && { name, reason: '.sqlfluff says so' };
}

function fromSigns(found: Found[], total: number): Guess | undefined {
  for (const { family, files, signs } of found) {
    if (!isDialect(family)) continue;
    const count = `${formatCount(files.length)} of ${plural(total, 'file')}`;
    const verb = files.length === 1 ? 'uses' : 'use';
    return { name: family, reason: `${count} ${verb} its syntax: ${listed(signs.slice(0, 3))}` };
  }
  return undefined;
}
