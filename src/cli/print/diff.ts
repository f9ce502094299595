import { markdownCode, mermaidLabel, oneLine } from '../../app/text/escape.ts';
import { separated } from '../../app/text/lines.ts';
import type { ColumnDiff } from '../../check/diff/columns.ts';
import type { Diff, LinkChange, LostTable } from '../../check/diff/index.ts';
import { type Move, NEVER } from '../../check/diff/moves.ts';
import { listed, plural } from '../../diagnostics/words.ts';
import { append, type Graph } from '../../manifest/graph.ts';
import { columnHeadlines, columnSections, type Wording } from './diff-columns.ts';
import { describeSetting, settingHeadlines } from './diff-settings.ts';

/** A comparison, with what is needed to word it. */
interface Compared {
  ref: string;
  diff: Diff & ColumnDiff;
  base: Graph;
  head: Graph;
}

/** Sets the user's text apart from ours. */
type Quote = (text: string) => string;

interface Section {
  title: string;
  items: string[];
}

/** A comment on GitHub holds 65,536 characters. */
const MOST_HEADLINES = 15;
const MOST_ITEMS = 40;
const MOST_NAMES = 60;
const MOST_NAMES_IN_DETAILS = 10;
const HEADLINE_CHARACTERS = 20_000;
const DETAIL_CHARACTERS = 30_000;
const LONGEST_NAME = 120;
const MOST_NODES_DRAWN = 25;

export function diffAsText(compared: Compared): string[] {
  const lead = headlines(compared, oneLine, Infinity);
  const details = sections(compared, oneLine, Infinity).flatMap(({ title, items }) => [
    '',
    `${title}:`,
    ...items.map((item) => `  ${item}`),
  ]);
  return [...lead, ...(lead.length > 0 ? [''] : []), tally(compared, oneLine), ...details];
}

export function diffAsMarkdown(compared: Compared): string[] {
  const quote = (text: string) =>
    markdownCode(text.length > LONGEST_NAME ? `${text.slice(0, LONGEST_NAME)}…` : text);
  const all = sections(compared, quote, MOST_NAMES_IN_DETAILS);
  const details = all.map(({ title, items }) => [
    `<details><summary>${title} (${items.length})</summary>`,
    '',
    ...bullets(items, MOST_ITEMS, DETAIL_CHARACTERS / all.length),
    '',
    '</details>',
  ]);
  const blocks = [
    ['### etlcraft diff'],
    bullets(headlines(compared, quote, MOST_NAMES), MOST_HEADLINES, HEADLINE_CHARACTERS),
    [tally(compared, quote)],
    drawing(compared),
    ...details,
  ];
  return separated(blocks);
}

function bullets(items: string[], most: number, characters: number): string[] {
  let length = 0;
  const shown = items.slice(0, most).filter((item) => {
    length += item.length;
    return length <= characters;
  });
  const rest = items.length - shown.length;
  return [...shown, ...(rest > 0 ? [`and ${rest} more`] : [])].map((item) => `- ${item}`);
}

function wordingOf(compared: Compared, quote: Quote, most: number): Wording {
  const shortName = namer(compared);
  return { quote, name: (id) => quote(shortName(id)), most };
}

/** The shortest name that is unambiguous on both sides. */
function namer({ base, head }: Compared): (id: string) => string {
  return (id) => {
    const name = (head.find(id) ? head : base).shortName(id);
    const isShared = [base, head].some((graph) => graph.named(name).some((node) => node.id !== id));
    return isShared ? id : name;
  };
}

/** What a reviewer must not miss: tables left without a writer, what columns break, then moves, each with its cause. */
function headlines(compared: Compared, quote: Quote, most: number): string[] {
  const { lost_tables: lost, timetable, transforms, links } = compared.diff;
  const wording = wordingOf(compared, quote, most);
  const { name } = wording;
  const causes = new Map<string, string[]>();
  const stays = ({ to }: LinkChange) => compared.head.find(to) && compared.base.find(to);
  const verbOf = ({ kind, via }: LinkChange) =>
    kind === 'gate' ? 'has a gate on' : via ? 'reads' : 'depends on';
  for (const link of links.added.filter(stays))
    append(causes, link.to, `now ${verbOf(link)} ${name(link.from)}`);
  for (const link of links.removed.filter(stays)) {
    const verb = compared.head.find(link.from) ? verbOf(link) : 'follows';
    append(causes, link.to, `no longer ${verb} ${name(link.from)}`);
  }
  const moved = new Set(timetable.map(({ id }) => id));
  // Those that move alike and for no reason of their own share a line.
  const alike = new Map<string, Move[]>();
  const ownMoves: string[] = [];
  for (const move of timetable) {
    const own = causes.get(move.id);
    if (own) ownMoves.push(`${name(move.id)} ${listed(own, 3)}, so it ${describeMove(move, 's')}.`);
    else append(alike, `${move.from}\n${move.to}`, move);
  }
  const sharedMoves = [...alike.values()].map((moves) => {
    const names = listed(
      moves.map(({ id }) => name(id)),
      5,
    );
    return `${names} ${describeMove(moves[0] as Move, moves.length === 1 ? 's' : '')}.`;
  });
  const relinked = transforms.changed.filter(({ id }) => causes.has(id) && !moved.has(id));
  return [
    ...lost.filter(({ breaks }) => breaks).map((table) => describeBreak(table, name, quote)),
    ...columnHeadlines(compared.diff, wording),
    ...settingHeadlines(compared.diff.table_settings, quote),
    ...ownMoves,
    ...sharedMoves,
    ...relinked.map(({ id }) => `${name(id)} ${listed(causes.get(id) ?? [], 3)}.`),
  ];
}

/** `ending` makes the verb agree with its subject. */
function describeMove({ from, to }: Move, ending: 's' | ''): string {
  if (to === NEVER) return `no longer run${ending} at any tick (before: ${from})`;
  return from === NEVER ? `now run${ending} at ${to}` : `move${ending} from ${from} to ${to}`;
}

function describeBreak({ table, readers }: LostTable, name: Quote, quote: Quote): string {
  const still = `${listed(readers.map(name), 5)} still read${readers.length === 1 ? 's' : ''} it`;
  return `Nothing writes ${quote(table)} any more, but ${still}. Bring its writer back, stop reading it, or declare it under \`sources\`.`;
}

function tally({ ref, diff }: Compared, quote: Quote): string {
  const { added, changed, removed } = diff.transforms;
  const counts = Object.entries({ added, changed, removed, downstream: diff.downstream })
    .filter(([, ids]) => ids.length > 0)
    .map(([what, ids], index) => `${index === 0 ? plural(ids.length, 'transform') : ids.length} ${what}`);
  if (counts.length > 0) return `Against ${quote(ref)}: ${counts.join(', ')}.`;
  const isSame =
    diff.timetable.length +
      diff.lost_tables.length +
      diff.links.changed.length +
      diff.columns.length +
      diff.broken.length ===
    0;
  return `${isSame ? 'No changes' : 'No transform changed'} against ${quote(ref)}.`;
}

function sections(compared: Compared, quote: Quote, most: number): Section[] {
  const { diff } = compared;
  const { transforms, links } = diff;
  const link = ({ from, to, kind }: LinkChange) =>
    `${quote(from)} → ${quote(to)}${kind === 'gate' ? ' (gate)' : ''}`;
  const lost = ({ table, writer, readers, breaks }: LostTable) => {
    const fate =
      readers.length === 0 ? 'nothing reads it' : breaks ? 'it is still read' : 'it is a declared source';
    return `${quote(table)}, from ${quote(writer)}; ${fate}`;
  };
  const all = {
    Added: transforms.added.map(quote),
    Changed: transforms.changed.map(({ id, what }) => `${quote(id)}: ${what.join(', ')}`),
    Removed: transforms.removed.map(quote),
    Downstream: diff.downstream.map(quote),
    ...columnSections(diff, wordingOf(compared, quote, most)),
    'Names, indexes and grants': diff.table_settings.map((change) => describeSetting(change, quote)),
    'Links added': links.added.map(link),
    'Links changed': links.changed.map(link),
    'Links removed': links.removed.map(link),
    'Tables that lost their writer': diff.lost_tables.map(lost),
    Timetable: diff.timetable.map(({ id, from, to }) => `${quote(id)}: ${from} → ${to}`),
  };
  return Object.entries(all).flatMap(([title, items]) => (items.length > 0 ? { title, items } : []));
}

const STYLES = {
  added: 'fill:#d3f5db,stroke:#1a7f37,color:#000',
  changed: 'fill:#fff3c4,stroke:#9a6700,color:#000',
  removed: 'fill:#ffdcd7,stroke:#cf222e,color:#000',
};

/** The touched transforms, the ends of touched links, and as much of what follows as stays small. */
function drawing(compared: Compared): string[] {
  const { diff, head } = compared;
  const { added, removed, changed } = diff.transforms;
  const touched = { added, removed, changed: changed.map(({ id }) => id) };
  const ends = [...diff.links.added, ...diff.links.removed].flatMap(({ from, to }) => [from, to]);
  const wanted = [...new Set([...Object.values(touched).flat(), ...ends, ...diff.downstream])];
  if (wanted.length === 0) return [];
  const keys = new Map(wanted.slice(0, MOST_NODES_DRAWN).map((id, index) => [id, `t${index}`]));
  const shortName = namer(compared);
  const lines = [...keys].map(([id, key]) => `${key}[${mermaidLabel(shortName(id).slice(0, LONGEST_NAME))}]`);
  const draw = (from: string, to: string, arrow: string) => {
    if (keys.has(from) && keys.has(to)) lines.push(`${keys.get(from)} ${arrow} ${keys.get(to)}`);
  };
  const fresh = new Set(diff.links.added.map(({ from, to }) => `${from}\n${to}`));
  for (const id of keys.keys()) {
    for (const { from } of head.find(id)?.upstream ?? [])
      draw(from.id, id, fresh.has(`${from.id}\n${id}`) ? '==>|new|' : '-->');
  }
  for (const { from, to } of diff.links.removed) draw(from, to, '-.->|removed|');
  if (wanted.length > keys.size) lines.push(`more["and ${wanted.length - keys.size} more"]`);
  for (const [kind, style] of Object.entries(STYLES)) {
    const members = touched[kind as keyof typeof STYLES].flatMap((id) => keys.get(id) ?? []);
    if (members.length > 0) lines.push(`classDef ${kind} ${style}`, `class ${members.join(',')} ${kind}`);
  }
  return ['```mermaid', 'flowchart LR', ...lines.map((line) => `  ${line}`), '```'];
}
