import { type Diagnostic, error, formatPlace, note } from '../../diagnostics/diagnostic.ts';
import type { Edge, Node } from '../../manifest/graph.ts';
import { describeTiming } from '../../schedule/calendar.ts';
import { dayName, weekdayOf } from '../../schedule/time.ts';
import type { Timetable } from '../../schedule/timetable.ts';
import type { DayPlan } from './days.ts';

/** Reports each transform that, on some day, first runs after its `ready_by`. */
export function findLate(timetable: Timetable, plans: DayPlan[]): Diagnostic[] {
  return timetable.graph.nodes.flatMap((node) => {
    const readyBy = node.transform.ready_by;
    const plan = readyBy && plans.find(({ clocks }) => (clocks.get(node)?.[0] ?? '') > readyBy.at);
    return plan ? explainLate(timetable, plan, node, readyBy) : [];
  });
}

function explainLate(
  timetable: Timetable,
  plan: DayPlan,
  node: Node,
  readyBy: NonNullable<Node['transform']['ready_by']>,
): Diagnostic {
  const clock = plan.clocks.get(node)?.[0];
  const late = `${node.id} must be ready by ${readyBy.at}, but on ${dayName(weekdayOf(plan.date))} ${plan.date}`;
  const path = pathFromRoot(timetable, plan, node);
  const root = path[0]?.from ?? node;
  const schedule = timetable.triggerOf(root)?.schedule;
  const notes = schedule ? [note(schedule.place, `${root.id} runs ${describeTiming(schedule)}`)] : [];
  // The link to blame is the one at which the late branch joins what could have run in time.
  const inTime = plan.ticks.filter((tick) => tick.clock <= readyBy.at);
  const held = new Set(inTime.flatMap((tick) => tick.held.map((hold) => hold.node)));
  const link = path.find(({ to }) => held.has(to)) ?? path.at(-1);
  if (!link) {
    const help = `Schedule it before ${readyBy.at}, or set a later \`ready_by\`.`;
    return error('late', readyBy.place, `${late} it first runs at ${clock}`, help, notes);
  }
  const { place, via } = link.dependency;
  const cause = `${link.to.id} ${via ? `reads ${via}` : `depends on ${link.from.id}`} at ${formatPlace(place)}`;
  return error(
    'late',
    place,
    `${late} it waits until ${clock} for the root ${root.id}, because ${cause}`,
    `Schedule ${root.id} before ${readyBy.at}, do without this link, or set a later \`ready_by\`.`,
    [note(readyBy.place, 'the promise'), ...notes],
  );
}

/** The links down to a transform from the root that holds it, or else from one that fires its first run. */
function pathFromRoot(timetable: Timetable, { ticks, clocks }: DayPlan, node: Node): Edge[] {
  const holder = ticks.flatMap((tick) => tick.held.filter((hold) => hold.node === node))[0]?.root;
  const first = ticks.find((tick) => tick.clock === clocks.get(node)?.[0]);
  const firing = new Set(first?.triggers.flatMap((trigger) => trigger.fires));
  const stepDown = new Map<Node, Edge | undefined>([[node, undefined]]);
  for (const reached of stepDown.keys()) {
    if (holder ? reached === holder : firing.has(reached)) {
      const path: Edge[] = [];
      for (let edge = stepDown.get(reached); edge; edge = stepDown.get(edge.to)) path.push(edge);
      return path;
    }
    for (const edge of reached.upstream) {
      const isOpen = edge.dependency.followed && !timetable.isPaused(edge.from);
      if (isOpen && !stepDown.has(edge.from)) stepDown.set(edge.from, edge);
    }
  }
  return [];
}
