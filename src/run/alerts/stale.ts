import { closeNotice, openProblems } from '../../audit/queries/scheduling/notices.ts';
import type { Writer } from '../../audit/store.ts';
import { listed } from '../../diagnostics/words.ts';
import type { Setup } from '../../manifest/types.ts';
import { announce, hasRecipients } from './notice.ts';
import { asTold, problemName, type Raised, raise } from './problems.ts';

const MOST_DESCRIBED = 10;

interface CheckedSource {
  table: string;
  /** A sentence without its full stop, if the source is stale. */
  problem?: string | undefined;
}

/** Queues one notice for the sources that have gone stale or are due a reminder, and one for those that no longer are. */
export async function reviewStale(
  writer: Writer,
  setup: Setup,
  checked: CheckedSource[],
  now = writer.now,
): Promise<void> {
  if (!hasRecipients(setup.target)) return;
  const occasion = { setup, now };
  const open = new Set((await openProblems(writer)).map(({ name }) => name));
  const told: (CheckedSource & Raised)[] = [];
  const over: string[] = [];
  for (const source of checked) {
    const name = problemName('stale', source.table);
    if (source.problem !== undefined) {
      const raised = await raise(writer, occasion, { event: 'stale', subject: source.table });
      if (raised.is !== 'known') told.push({ ...source, ...raised });
    } else if (open.has(name)) {
      await closeNotice(writer, name);
      over.push(source.table);
    }
  }
  if (told.length > 0) {
    const sources = told.map(({ table }) => table);
    const details = told.slice(0, MOST_DESCRIBED).map(({ problem }) => `${problem}.`);
    const text = [`${listed(sources)} ${told.length === 1 ? 'is' : 'are'} stale.`, ...details].join('\n');
    await announce(writer, occasion, asTold({ event: 'stale', text, sources }, told, occasion));
  }
  if (over.length > 0) {
    const text = `recovered: ${listed(over)} ${over.length === 1 ? 'is' : 'are'} no longer stale`;
    await announce(writer, occasion, { event: 'recovered', text, sources: over, resolves: 'stale' });
  }
}
