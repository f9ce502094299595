import { whyInBrief } from '../../app/records/why.ts';
import type { Step } from '../../explain/why.ts';
import { commandLine, describeUnit, type Node } from '../../manifest/graph.ts';
import type { DataTest, Transform } from '../../manifest/types.ts';
import { describeTiming } from '../../schedule/calendar.ts';
import { describeInterval } from '../../schedule/interval.ts';
import { describeKind } from '../../warehouse/data-tests.ts';
import type { GroupData, TestData, TransformData } from '../data/unit.ts';
import { offeredRemedy } from './commands.ts';
import { type Context, causeOf, shareOf } from './context.ts';

export async function groupData(context: Context, name: string): Promise<GroupData | undefined> {
  const group = context.graph.groups.get(name);
  if (!group) return undefined;
  const schedule = group.schedule && describeTiming(group.schedule);
  return {
    schedule,
    ...storyOf(context, await whyInBrief(context, { kind: 'group', name }, context.causes)),
  };
}

export async function transformData(context: Context, id: string): Promise<TransformData | undefined> {
  const { graph, hideEnv } = context;
  const node = graph.find(id);
  if (!node) return undefined;
  const { description, file, sql, tags = [], reads, writes, materialize } = node.transform;
  const { renamed_from, indexes = [], grants, ignore_reads = [] } = node.transform;
  const brief = await whyInBrief(context, { kind: 'transform', name: id }, context.causes);
  const tests = [...new Set([...graph.testsOf(node), ...(node.transform.tests ?? [])])];
  return {
    description,
    file,
    sql,
    command: commandLine(node.transform),
    tags,
    ...faultIn(node.transform, brief.steps[0]),
    reads: [...reads, ...ignore_reads].map((table) => ({
      table: hideEnv(table),
      origin: originOf(context, node, table),
    })),
    writes: writes.map(hideEnv),
    materialize,
    renamedFrom: renamed_from && hideEnv(renamed_from.table),
    indexes: indexes.map(({ columns, unique = false }) => ({ columns: columns.join(', '), unique })),
    grants: grants?.privileges.map(({ role, privilege }) => ({ role: hideEnv(role), privilege })) ?? [],
    readyBy: node.transform.ready_by?.at,
    tests: tests.map((test) => testData(context, test, writes)),
    schedule: scheduleOf(context, node),
    ...storyOf(context, brief),
  };
}

function faultIn(transform: Transform, lastRun: Step | undefined) {
  const reason = lastRun?.status === 'failed' ? lastRun.reason : undefined;
  const isEditedSinceFault = lastRun?.isEdited === true;
  const isHere = reason?.kind === 'error' && reason.place.file === transform.file;
  // An earlier release did not record which version of the file failed.
  const isCertain = isHere && reason.fileHash !== undefined && !isEditedSinceFault;
  return { faultyLine: isCertain ? reason.place.line : undefined, isEditedSinceFault };
}

function testData({ hideEnv }: Context, test: DataTest, writes: string[]): TestData {
  const isOnlyTable = writes.length === 1 && writes[0] === test.table;
  return {
    name: test.kind === 'sql' ? test.kind : hideEnv(describeKind(test)),
    severity: test.severity,
    table: test.kind === 'sql' || isOnlyTable ? undefined : hideEnv(test.table),
    of: test.of,
    sql: test.kind === 'sql' ? test.sql : undefined,
    values: test.kind === 'accepted_values' ? test.values : undefined,
  };
}

function originOf({ graph }: Context, node: Node, table: string): TransformData['reads'][number]['origin'] {
  if (node.transform.ignore_reads?.includes(table)) return 'ignore_reads';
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

function storyOf(
  context: Context,
  brief: Awaited<ReturnType<typeof whyInBrief>>,
): Omit<GroupData, 'schedule'> {
  const { steps, stepsLeftOut, notes, remedies, nextRun, history } = brief;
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
