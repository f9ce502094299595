import { append } from '../units.ts';

const LONGEST = 36;
/** What is kept at the start and at the end of a name whose middle matters. */
const HEAD = 9;
const TAIL = 8;
/** A difference in these may be the mere end of one that was cut out. */
const CUT_WORDS = /[\p{L}\p{N}]{0,8}…[\p{L}\p{N}]{0,8}/u;

/** Both ends of a long name tend to matter. */
export function shortened(name: string): string {
  const half = LONGEST / 2;
  return name.length > LONGEST ? `${name.slice(0, half)}…${name.slice(1 - half)}` : name;
}

/** Shortens names that are shown together, so that no two look the same. */
export function labelsOf(names: string[]): Map<string, string> {
  const labels = new Map(names.map((name) => [name, shortened(name)]));
  for (const alike of lookalikes(labels, (label) => label.replace(CUT_WORDS, '…'))) {
    const start = Math.max(startOfDifference(alike), HEAD + 1);
    for (const name of alike) labels.set(name, keepingMiddle(name, start));
  }
  // These differ in more places than there is room for.
  for (const name of lookalikes(labels).flat()) labels.set(name, name);
  return labels;
}

/** A table's name takes two lines, which keeps the graph narrow. */
export function linesOfTable(name: string): [schema: string, table: string] {
  const [, schema = '', table = name] = /^(.*?)\.("(?:[^"]|"")*"|[^."]*)$/s.exec(name) ?? [];
  return [schema, table];
}

function lookalikes(labels: Map<string, string>, lookOf = (label: string) => label): string[][] {
  const byLabel = new Map<string, string[]>();
  for (const [name, label] of labels) append(byLabel, lookOf(label), name);
  return [...byLabel.values()].filter((names) => names.length > 1);
}

/** Where the word begins in which these names first differ, unless that is far from the difference. */
function startOfDifference([first = '', ...others]: string[]): number {
  let same = 0;
  while (same < first.length && others.every((name) => name[same] === first[same])) same++;
  const word = /[\p{L}\p{N}]{0,8}$/u.exec(first.slice(0, same));
  return word?.index ?? same;
}

function keepingMiddle(name: string, start: number): string {
  const end = start + LONGEST - HEAD - TAIL - 2;
  const rest = name.length - end > TAIL + 1 ? `…${name.slice(-TAIL)}` : name.slice(end);
  return `${name.slice(0, HEAD)}…${name.slice(start, end)}${rest}`;
}
