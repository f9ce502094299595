import { error, note, type Place, startOf } from '../diagnostics/diagnostic.ts';
import { SourceFile } from '../diagnostics/source.ts';
import { append } from '../manifest/graph.ts';
import type { Link, Seed } from '../manifest/types.ts';
import { findCalls } from '../sql/index.ts';
import { Rendered } from '../template/index.ts';
import type { Compilation, Draft, Use, Write } from './draft.ts';

export interface Writer {
  draft: Draft;
  write: Write;
}

/** By printed name of the table. */
export type Writers = Map<string, Writer[]>;

/** Whether two writes of one table both claim to create it. */
export function clash(one: Write, other: Write): boolean {
  return Boolean(one.creates && other.creates) && !(one.ifNotExists && other.ifNotExists);
}

export function indexWriters(
  { diagnostics }: Compilation,
  drafts: Draft[],
  seeds: Record<string, Seed>,
): Writers {
  const writers: Writers = new Map();
  for (const draft of drafts) {
    for (const write of draft.writes) append(writers, write.name, { draft, write });
  }
  for (const [table, all] of writers) {
    const seed = seeds[table];
    for (const { draft, write } of seed ? all : []) {
      const help = 'A seed is a static table. Write to another name, or rename the CSV file.';
      const notes = [note(startOf(seed?.file ?? ''), 'the seed')];
      diagnostics.push(
        error('duplicate-writer', write.place, `${draft.id} writes the seed ${table}`, help, notes),
      );
    }
    const [first, ...others] = all.filter(({ write }) => write.creates);
    for (const { draft, write } of others) {
      if (!first || !clash(first.write, write)) continue;
      const message = `${first.draft.id} and ${draft.id} both create ${table}`;
      const help = 'Give each its own table, or let one create it and the other insert into it.';
      diagnostics.push(
        error('duplicate-writer', write.place, message, help, [note(first.write.place, 'also created here')]),
      );
    }
  }
  return writers;
}

/** Gives each transform the links that its tables and calls imply, and its final `reads`. */
export function inferLinks(compilation: Compilation, drafts: Draft[], writers: Writers): void {
  const routines = new Map<string, Draft[]>();
  for (const draft of drafts) {
    for (const { name } of draft.routines) append(routines, name, draft);
  }
  const routineNames = new Set(routines.keys());
  for (const draft of drafts) {
    const links = new Map<Draft, Link>();
    const link = (upstream: Draft, via: string, place: Place, followed = true) => {
      if (upstream === draft || links.has(upstream)) return;
      links.set(upstream, { transform: upstream.id, kind: 'link', type: 'success', followed, via, place });
    };
    for (const use of draft.reads) {
      for (const writer of writers.get(use.name) ?? []) link(writer.draft, use.name, use.place);
    }
    for (const { name, place, creates } of draft.writes) {
      for (const writer of creates ? [] : (writers.get(name) ?? [])) {
        if (writer.write.creates) link(writer.draft, name, place);
      }
    }
    for (const { name, place } of callsOf(compilation, draft, routineNames)) {
      for (const creator of routines.get(name) ?? []) link(creator, name, place);
    }
    // A change in a table that only a test reads is no reason to run again.
    for (const { name, place } of draft.testReads) {
      for (const writer of writers.get(name) ?? []) link(writer.draft, name, place, false);
    }
    const { transform } = draft;
    transform.dependencies = [...links.values()];
    transform.reads = [...new Set(draft.reads.map((use) => use.name))].sort();
    if (draft.testReads.length > 0) transform.test_reads = draft.testReads.map((use) => use.name).sort();
  }
}

function callsOf({ project }: Compilation, draft: Draft, routines: Set<string>): Use[] {
  if (routines.size === 0 || draft.broken) return [];
  const { file, sql } = draft.transform;
  const calls = (draft.renderings ?? [Rendered.verbatim(new SourceFile(file, sql))]).flatMap((rendered) =>
    findCalls(rendered.text, project.naming, routines).map((call) => ({
      name: call.routine,
      place: rendered.placeAt(call.start),
    })),
  );
  return calls.filter((call) => !draft.routines.some((own) => own.name === call.name));
}
