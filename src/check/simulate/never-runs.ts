import { type Diagnostic, error, startOf, warning } from '../../diagnostics/diagnostic.ts';
import type { Node } from '../../manifest/graph.ts';
import type { Timetable } from '../../schedule/timetable.ts';
import type { Day, DayPlan } from './days.ts';

interface Cause {
  why: string;
  help: string;
}

/** Reports each transform that is not paused and that no tick reaches. */
export function findNeverRun(timetable: Timetable, days: Day[], plans: DayPlan[]): Diagnostic[] {
  const span = `from ${days[0]?.date} to ${days.at(-1)?.date}`;
  const causes = new Map<Node, Cause>();
  const diagnostics: Diagnostic[] = [];
  for (const node of timetable.graph.nodes) {
    if (timetable.isPaused(node) || plans.some(({ clocks }) => clocks.has(node))) continue;
    const cause = causeOf(timetable, node, causes);
    causes.set(node, cause);
    const { file, ready_by: readyBy } = node.transform;
    const message = `no tick ${span} runs ${node.id}: ${cause.why}`;
    diagnostics.push(warning('never-runs', startOf(file), message, cause.help));
    if (!readyBy) continue;
    const broken = `${node.id} must be ready by ${readyBy.at}, but no tick ${span} runs it: ${cause.why}`;
    diagnostics.push(error('late', readyBy.place, broken, cause.help));
  }
  return diagnostics;
}

function causeOf(timetable: Timetable, node: Node, causes: Map<Node, Cause>): Cause {
  const upstream = node.upstream.find(({ dependency }) => dependency.followed)?.from;
  if (upstream) {
    const help = `Resume ${upstream.id}, or pause what follows it too.`;
    return causes.get(upstream) ?? { why: `it comes after ${upstream.id}, which is paused`, help };
  }
  if (timetable.triggerOf(node))
    return { why: `the schedule of ${node.id} never fires`, help: 'Name a date that exists.' };
  const { group } = node.transform;
  const isGated =
    node.upstream.length > 0 ? ' (a gate, or a link into a group with gates, is not followed)' : '';
  return {
    why: `the root ${node.id} has no schedule${isGated}`,
    help: `Give ${node.id} or the group ${group} a \`schedule\`. If it is only run by hand, say \`paused: true\`.`,
  };
}
