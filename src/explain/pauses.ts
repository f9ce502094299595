import { pauses } from '../audit/queries/scheduling/interventions.ts';
import { pausesAndResumptions } from '../audit/queries/scheduling/timeline.ts';
import type { Reader } from '../audit/store.ts';
import { type Graph, toUnit, type Unit } from '../manifest/graph.ts';

export interface Pause {
  unit: Unit;
  /** Absent for `paused: true` in YAML, of which nothing is recorded. */
  since?: number;
  /** Absent while it is in force. */
  until?: number;
  /** Also absent once `prune` has removed who it was. */
  actor?: string | undefined;
  note?: string | undefined;
}

/** The pauses that are in force, and those on record that have been lifted. */
export async function allPauses(reader: Reader | undefined, graph: Graph): Promise<Pause[]> {
  const inYaml: Unit[] = [
    ...[...graph.groups].flatMap(([name, { paused }]): Unit[] => (paused ? [{ kind: 'group', name }] : [])),
    ...graph.nodes
      .filter(({ transform }) => transform.paused && !graph.groups.get(transform.group)?.paused)
      .map(({ id }): Unit => ({ kind: 'transform', name: id })),
  ];
  return [...(reader ? await pausesByCommand(reader) : []), ...inYaml.map((unit) => ({ unit }))];
}

async function pausesByCommand(reader: Reader): Promise<Pause[]> {
  const lifted: Pause[] = [];
  const open = new Map<string, Pause>();
  for (const { action, subject, actor, note, acted_at } of await pausesAndResumptions(reader)) {
    const pause = open.get(subject);
    open.delete(subject);
    if (action === 'pause')
      open.set(subject, { unit: toUnit(subject), since: acted_at, actor, note: note ?? undefined });
    else if (pause) lifted.push({ ...pause, until: acted_at });
  }
  const inForce = [...(await pauses(reader)).values()].map(({ unit, note, paused_at }) => {
    return { unit: toUnit(unit), since: paused_at, actor: open.get(unit)?.actor, note: note ?? undefined };
  });
  return [...inForce, ...lifted];
}
