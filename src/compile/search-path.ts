import type { Draft, Use } from './draft.ts';

/**
 * Settles what each unqualified name means, now that it is known which tables are made: the first schema of
 * its search path that has the table. `isGiven` says whether a table is a seed or a declared source.
 */
export function resolveSearchPaths(drafts: Draft[], isGiven: (table: string) => boolean): void {
  const unsettled = drafts.filter(({ reads, writes, drops }) =>
    [reads, writes, drops].some((uses) => uses.some((use) => use.alternatives)),
  );
  if (unsettled.length === 0) return;
  const made = new Set(
    drafts.flatMap(({ writes }) => writes.filter((write) => !write.alternatives).map(({ name }) => name)),
  );
  const meaningOf = ({ name, alternatives = [] }: Use) =>
    [name, ...alternatives].find((table) => made.has(table) || isGiven(table)) ?? name;
  for (const draft of unsettled) {
    const renamed = new Map(draft.writes.map((write) => [write.name, meaningOf(write)]));
    for (const use of [...draft.reads, ...draft.writes, ...draft.drops]) use.name = meaningOf(use);
    renameWrites(draft, renamed);
  }
}

function renameWrites(draft: Draft, renamed: Map<string, string>): void {
  const { transform } = draft;
  const rename = (table: string) => renamed.get(table) ?? table;
  const written = new Map(draft.writes.toReversed().map((write) => [write.name, write]));
  draft.writes = draft.writes.filter((write) => written.get(write.name) === write);
  draft.reads = draft.reads.filter(
    ({ name }) => !written.has(name) && !transform.ignore_reads?.includes(name),
  );
  // The table of a bare query stays first.
  if (!transform.materialize) transform.writes = [...written.keys()].sort();
  if (transform.replaces) transform.replaces = transform.replaces.map(rename);
  if (transform.appends) transform.appends = transform.appends.map(rename);
  for (const test of transform.tests ?? []) {
    if (test.kind !== 'sql') test.table = rename(test.table);
  }
}
