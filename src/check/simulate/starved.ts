import { type Diagnostic, warning } from '../../diagnostics/diagnostic.ts';
import {
  append,
  describeUnit,
  type Graph,
  type Node,
  type Unit,
  unitKey,
  upstreamOf,
} from '../../manifest/graph.ts';
import type { Gate } from '../../manifest/types.ts';
import { dayName, weekdayOf } from '../../schedule/time.ts';
import type { Day, DayPlan } from './days.ts';

/** A unit's share of one tick. */
interface Run {
  clock: string;
  nodes: Node[];
  /** A group gate does not judge a group run of which something was held. */
  isWhole: boolean;
}

/** Reports each gate that, with every run succeeding, would still find no new upstream run. */
export function findStarvedGates(graph: Graph, days: Day[], plans: Map<string, DayPlan>): Diagnostic[] {
  const gates = gatesOf(graph);
  if (gates.length === 0) return [];
  const groupRuns = new Map([...plans].map(([date, plan]) => [date, groupRunsOf(plan)]));
  const runsOf = (unit: Unit, { like }: Day): Run[] => {
    if (unit.kind === 'group') return groupRuns.get(like)?.get(unit.name) ?? [];
    const nodes = [graph.node(unit.name)];
    return (plans.get(like)?.clocks.get(nodes[0] as Node) ?? []).map((clock) => ({
      clock,
      nodes,
      isWhole: true,
    }));
  };
  return gates.flatMap(({ owner, gate }) => firstStarvation(owner, gate, days, runsOf) ?? []);
}

/** The gates that must pass each time. One that waits for a failure is meant to turn most runs away. */
function gatesOf(graph: Graph): { owner: Unit; gate: Gate }[] {
  const gates: { owner: Unit; gate: Gate }[] = [];
  for (const [name, group] of graph.groups) {
    for (const gate of group.gates) gates.push({ owner: { kind: 'group', name }, gate });
  }
  for (const { id, transform } of graph.nodes) {
    const declared = transform.dependencies.filter((one) => one.kind === 'gate' || one.declared);
    if ((transform.needs ?? declared.length) < declared.length) continue;
    for (const gate of declared) {
      if (gate.kind === 'gate') gates.push({ owner: { kind: 'transform', name: id }, gate });
    }
  }
  return gates.filter(
    ({ owner, gate }) => gate.type !== 'failure' && unitKey(owner) !== unitKey(upstreamOf(gate)),
  );
}

function groupRunsOf({ ticks }: DayPlan): Map<string, Run[]> {
  const runs = new Map<string, Run[]>();
  for (const { clock, transforms, held } of ticks) {
    const shares = new Map<string, Node[]>();
    for (const node of transforms) append(shares, node.transform.group, node);
    const partial = new Set(held.map(({ node }) => node.transform.group));
    for (const [group, nodes] of shares) append(runs, group, { clock, nodes, isWhole: !partial.has(group) });
  }
  return runs;
}

function firstStarvation(
  owner: Unit,
  gate: Gate,
  days: Day[],
  runsOf: (unit: Unit, day: Day) => Run[],
): Diagnostic | undefined {
  const upstream = upstreamOf(gate);
  const when = ({ date }: Day, clock: string) => `${dayName(weekdayOf(date))} ${date} ${clock}`;
  // Runs go by their times. One unused run is taken to be there at the start, so that no start is unlucky.
  let latest = 'before';
  let lastAdmitted = '';
  const consumed = new Map<Node, string>();
  for (const day of days) {
    const supply = runsOf(upstream, day).filter((run) => run.isWhole);
    for (const { clock, nodes } of runsOf(owner, day)) {
      const newest = supply.findLast((run) => run.clock <= clock);
      if (newest) latest = when(day, newest.clock);
      if (nodes.every((node) => consumed.get(node) === latest)) {
        const [asks, gives] = [describeUnit(owner), describeUnit(upstream)];
        const example = `on ${when(day, clock)} it is skipped, as there has been none since ${lastAdmitted}`;
        const message = `${asks} asks for a new run of ${gives} more often than there is one: ${example}`;
        const help = `Schedule ${gives} before each run of ${asks}, run ${asks} less often, or remove the gate.`;
        return warning('starved-gate', gate.place, message, help);
      }
      for (const node of nodes) consumed.set(node, latest);
      lastAdmitted = `it ran on ${when(day, clock)}`;
    }
    const last = supply.at(-1);
    if (last) latest = when(day, last.clock);
  }
  return undefined;
}
