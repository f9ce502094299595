import { endGroup, endRun, endTransform } from '../audit/queries/runs/end-run.ts';
import { createRun } from '../audit/queries/runs/open-run.ts';
import { type Actor, recordIntervention } from '../audit/queries/scheduling/interventions.ts';
import type { Writer } from '../audit/store.ts';
import type { Ended } from '../gates/outcome.ts';
import { type Graph, type Unit, unitKey } from '../manifest/graph.ts';

interface Mark extends Actor {
  unit: Unit;
  status: Ended;
  note: string;
  rows: number | undefined;
  runDate: string;
}

/** Records a finished run that did not execute, and gives its id. */
export async function mark(
  writer: Writer,
  graph: Graph,
  { unit, status, rows, runDate, ...who }: Mark,
): Promise<number> {
  const transforms = graph.nodesOf(unit);
  const { record } = await createRun(
    writer,
    { kind: 'mark', runDate, settings: {}, gitCommit: null, transforms },
    0,
  );
  const ending = { status, rows, reason: { kind: 'marked', note: who.note } as const };
  for (const { id } of transforms) await endTransform(writer, record, id, ending);
  if (unit.kind === 'group') await endGroup(writer, record, unit.name, rows);
  await endRun(writer, record, ending);
  await recordIntervention(writer, 'mark', unitKey(unit), who);
  return record.id;
}
