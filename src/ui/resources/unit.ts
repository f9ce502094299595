import { whyInBrief } from '../../app/records/why.ts';
import { commandLine, describeUnit, type Node, type Unit } from '../../manifest/graph.ts';
import { describeTiming } from '../../schedule/calendar.ts';
import { describeInterval } from '../../schedule/interval.ts';
import { describeTest } from '../../warehouse/data-tests.ts';
import type { GroupData, TransformData } from '../data/unit.ts';
import { offeredRemedy } from './commands.ts';
import { type Context, causeOf, shareOf } from './context.ts';

export async function groupData(context: Context, name: string): Promise<GroupData | undefined> {
  const group = context.graph.groups.get(name);
  if (!group) return undefined;
  const schedule = group.schedule && describeTiming(group.schedule);
  return { schedule, ...(await storyOf(context, { kind: 'group', name })) };
}

export async function transformData(context: Context, id: string): Promise<TransformData | undefined> {
  const { graph, hideEnv } = context;
  const node = graph.find(id);
  if (!node) return undefined;
  const { description, file, sql, tags = [], reads, writes, materialize } = node.transform;
  const { renamed_from, indexes = [], grants } = node.transform;
  const tests = [...new Set([...graph.testsOf(node), ...(node.transform.tests ?? [])])];
  return {
    description,
    file,
    sql,
    command: commandLine(node.transform),
    tags,
    reads: reads.map((table) => ({ table: hideEnv(table), origin: originOf(context, node, table) })),
    writes: writes.map(hideEnv),
    materialize,
    renamedFrom: renamed_from && hideEnv(renamed_from.table),
    indexes: indexes.map(({ columns, unique = false }) => ({ columns: columns.join(', '), unique })),
    grants: grants?.privileges.map(({ role, privilege }) => ({ role: hideEnv(role), privilege })) ?? [],
    readyBy: node.transform.ready_by?.at,
    tests: tests.map((test) => ({ name: hideEnv(describeTest(test)), severity: test.severity })),
    schedule: scheduleOf(context, node),
    ...(await storyOf(context, { kind: 'transform', name: id })),
  };
}

function originOf({ graph }: Context, node: Node, table: string): TransformData['reads'][number]['origin'] {
  if (node.upstream.some(({ from }) => from.transform.writes.includes(table))) return 'transform';
  return Object.hasOwn(graph.manifest.seeds, table) ? 'seed' : 'source';
}

function scheduleOf({ timetable }: Context, node: Node): string | undefined {
  const trigger = timetable.triggerOf(node);
  const follows = node.upstream.some(({ dependency }) => dependency.followed);
  if (!trigger) return follows ? 'with its upstreams' : undefined;
  const timing = describeTiming(trigger.schedule);
  if (trigger.owner.kind === 'group') return `${timing}, from ${describeUnit(trigger.owner)}`;
  return follows ? `${timing}, and with its upstreams` : timing;
}

async function storyOf(context: Context, unit: Unit): Promise<Omit<GroupData, 'schedule'>> {
  const { steps, stepsLeftOut, notes, remedies, nextRun, history } = await whyInBrief(
    context,
    unit,
    context.causes,
  );
  const shownSteps = steps.map((step) => {
    const { run, status, at } = step;
    return { unit: step.unit, run, status, at, ...causeOf(step.reason, context) };
  });
  const why = { steps: shownSteps, stepsLeftOut, notes, remedies: remedies.map(offeredRemedy) };
  const shares = history.map((share) => ({
    ...shareOf(share),
    interval: share.interval && describeInterval(share.interval, context.graph.manifest.timezone),
  }));
  return { nextRun, why, history: shares };
}
