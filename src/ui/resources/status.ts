import { activityIn, statusIn } from '../../app/records/status.ts';
import type { UnitRun } from '../../audit/schema/records.ts';
import { allPauses } from '../../explain/pauses.ts';
import { endedAs } from '../../explain/reasons.ts';
import { hasTestWarning } from '../../gates/reason.ts';
import { describeMissed } from '../../run/alerts/notices.ts';
import { naturalOrder } from '../data/order.ts';
import type { StatusData } from '../data/status.ts';
import { type Context, causeOf, shareOf } from './context.ts';
import { pauseData } from './timetable.ts';

type ShownProblem = StatusData['problems'][number];

export async function statusData(context: Context): Promise<StatusData> {
  const { groups, problems, sources, missed, unattended } = await statusIn(context);
  const { manifest } = context.graph;
  const pauses = await allPauses(context.reader, context.graph);
  const { lastRuns, live, hasRuns } = await activityIn(context);
  groups.sort((a, b) => naturalOrder(a.name, b.name));
  const failures = problems.flatMap(({ kind, shares }) => (kind === 'failed' ? shares : []));
  return {
    now: context.now,
    history: hasRuns ? 'some' : context.absence,
    statuses: Object.fromEntries(lastRuns.map(({ name, status }) => [name, status])),
    warned: lastRuns.filter(({ reason }) => hasTestWarning(reason)).map(({ name }) => name),
    paused: groups.flatMap(({ paused }) => paused),
    pauses: pauses.filter(({ until }) => until === undefined).map((pause) => pauseData(pause, context)),
    missed: missed.map((ticks) => ({ at: ticks.first, message: describeMissed(ticks, manifest.timezone) })),
    declaredSources: Object.keys(manifest.sources ?? {}).map(context.hideEnv),
    groups: groups.map(({ name, lastRun, nextTick }) => {
      return { name, lastRun: lastRun && shareOf(lastRun), nextTick };
    }),
    // First causes lead, and what was skipped because of them comes last.
    problems: [
      ...failures.filter(({ status }) => status === 'failed').map((failure) => failed(failure, context)),
      ...problems
        .filter(({ kind }) => kind !== 'failed')
        .map(({ unit, message }) => ({ unit, status: undefined, message: context.hideEnv(message) })),
      ...failures.filter(({ status }) => status !== 'failed').map((failure) => failed(failure, context)),
    ],
    sources: sources.map(({ table, status, message, checkedAt }) => {
      return { table: context.hideEnv(table), status, message: context.hideEnv(message), checkedAt };
    }),
    liveRuns: live.filter(({ abandoned }) => !abandoned).map(({ id }) => id),
    abandonedRuns: live.filter(({ abandoned }) => abandoned).map(({ id }) => id),
    unattended,
  };
}

/** Worded here, because the message of a `Problem` may name the warehouse. */
function failed({ kind, name, run, status, reason }: UnitRun, context: Context): ShownProblem {
  const firstLine = causeOf(reason, context).because?.split('\n')[0];
  const message = `${endedAs(status)} in run ${run}${firstLine ? `: ${firstLine}` : ''}`;
  return { unit: { kind, name }, status, message };
}
