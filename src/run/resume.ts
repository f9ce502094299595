import { type Actor, resume } from '../audit/interventions.ts';
import type { Writer } from '../audit/store.ts';
import { cursors, setCursor } from '../audit/ticks.ts';
import { currentTimetable } from '../explain/timetable.ts';
import { type Graph, type Unit, unitKey } from '../manifest/graph.ts';

/** False if it was not paused by command. A schedule that was wholly paused starts afresh. */
export async function liftPause(writer: Writer, graph: Graph, unit: Unit, who: Actor): Promise<boolean> {
  const { triggers } = await currentTimetable(writer, graph);
  if (!(await resume(writer, unitKey(unit), who))) return false;
  const seen = await cursors(writer);
  for (const { key, fires } of triggers) {
    const cursor = seen.get(key);
    // No scheduler may have looked during the pause, and the next must not make up for it.
    if (cursor && fires.length === 0)
      await setCursor(writer, key, {
        fingerprint: '',
        handledUntil: Math.min(cursor.handledUntil, writer.now),
      });
  }
  return true;
}
