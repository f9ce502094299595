import type { RunReport } from '../../audit/queries/history/history.ts';
import { readStore } from '../../audit/store.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { listed, plural } from '../../diagnostics/words.ts';
import { currentTimetable } from '../../explain/timetable.ts';
import { type Graph, mayAddRows } from '../../manifest/graph.ts';
import type { GatePolicy, Setup, Transform } from '../../manifest/types.ts';
import { assertRunnable } from '../../run/connections.ts';
import { type PlannedRun, startRun } from '../../run/execute/start.ts';
import { formatInstant, localClock, localDate } from '../../schedule/time.ts';
import type { Timetable } from '../../schedule/timetable.ts';
import type { Context, RunContext } from '../context.ts';
import { reportJson } from '../json.ts';
import { alertOfFailure, notifyOf } from '../notify.ts';
import type { Project } from '../project/project.ts';
import { confirmWrite } from '../project/protected.ts';
import { type SelectionRequest, selectNodes } from '../project/selection.ts';
import type { Proposal } from '../proposal.ts';
import { type Count, dateOf, instantOf } from '../requests.ts';
import { whileAttended } from '../runtime.ts';
import { dryRun } from './dry-run.ts';
import { runnableOf } from './left-out.ts';

/** What `run`, `retry` and `backfill` all take. */
export interface ExecutionRequest extends SelectionRequest {
  connections?: Count | undefined;
  failFast?: boolean | undefined;
  /** Alerts the target's notifiers, as for a scheduled run. */
  notify?: boolean | undefined;
}

export interface RunRequest extends ExecutionRequest {
  date?: string | undefined;
  /** Runs the plan of the tick at this time, as a scheduled run. */
  at?: string | undefined;
  gates?: GatePolicy | undefined;
  fullRefresh?: boolean | undefined;
}

export function run(project: Project, request: RunRequest, context: RunContext) {
  return planAndRun(project, request, context).catch(async (cause) => {
    if (request.notify) await alertOfFailure(project, cause, context);
    throw cause;
  });
}

async function planAndRun(project: Project, request: RunRequest, context: RunContext) {
  const planned = await planRun(project, request, context);
  if (planned.transforms.length === 0) return nothingToRun();
  const setup = planned.graph.manifest;
  context.approve?.(proposalOf(planned));
  await confirmWrite(project, setup, `run ${plural(planned.transforms.length, 'transform')}`);
  const settings = { setup, context, connections: request.connections };
  const report = await whileAttended(project, settings, (runtime, stop) => startRun(runtime, planned, stop));
  return runResult(report, setup);
}

/** What `run` would execute. */
export async function previewRun(project: Project, request: RunRequest, context: RunContext) {
  const planned = await planRun(project, request, context);
  return planned.transforms.length === 0 ? nothingToRun() : dryRun(project, planned, context);
}

export async function proposeRun(project: Project, request: RunRequest, context: RunContext) {
  const planned = await planRun(project, request, context);
  await assertStartable(project, planned, context);
  return proposalOf(planned);
}

/** Throws what starting the run would, as far as that is known without a write. */
export async function assertStartable(project: Project, planned: PlannedRun, { signal }: RunContext) {
  const { manifest } = planned.graph;
  assertRunnable(manifest);
  // Its warnings are about the SQL that a dry run prints.
  if (manifest.environment) await dryRun(project, planned, { signal, emit() {} });
}

export function proposalOf({ graph, transforms, runDate, settings }: PlannedRun): Proposal {
  return {
    title: `Run ${plural(transforms.length, 'transform')} for ${runDate}${asFullRefresh(settings.full_refresh)}`,
    setup: graph.manifest,
    graph,
    transforms: transforms.map(({ id, transform }) => ({ id, detail: describeWrites(transform) })),
    basis: transforms.map(({ id }) => id),
  };
}

export function asFullRefresh(isFullRefresh: boolean | undefined): string {
  return isFullRefresh ? ', as a full refresh' : '';
}

function describeWrites(transform: Transform): string | undefined {
  if (transform.writes.length === 0) return undefined;
  return `${mayAddRows(transform) ? 'may append to' : 'writes'} ${listed(transform.writes)}`;
}

export function runResult(report: RunReport, setup: Setup) {
  return { ...reportJson(report, setup.timezone), details: { report, setup } };
}

/** They would be judged by the environment's records, which lack all that ran on the target. */
export function refuseGatesIn({ environment }: Setup, { gates = 'off' }: Pick<RunRequest, 'gates'>): void {
  if (environment && gates !== 'off')
    throw new UsageError('gates are always off in an environment', 'Leave out --gates.');
}

function nothingToRun() {
  const status = 'success' as const;
  return { run: null, revision: null, status, transforms: [], held: [], groups: [], details: undefined };
}

async function planRun(project: Project, request: RunRequest, context: Context): Promise<PlannedRun> {
  const graph = project.load(context);
  refuseGatesIn(graph.manifest, request);
  const notify = notifyOf(graph.manifest, request, context);
  const { gates, fullRefresh: full_refresh } = request;
  const settings = { vars: project.vars, gates, full_refresh, notify, started_by: project.actor().actor };
  const common = { graph, settings, failFast: request.failFast };
  if (request.at !== undefined) {
    const tick = await planTick(project, graph, request);
    return { ...common, ...tick, transforms: runnableOf(graph, tick.transforms, context) };
  }
  const runDate = dateOf(project, '--date', request.date, graph.manifest.timezone);
  const transforms = runnableOf(graph, await selectNodes(project, graph, request), context);
  return { ...common, kind: 'manual', runDate, transforms };
}

async function planTick(project: Project, graph: Graph, request: RunRequest) {
  if (request.select || request.exclude || request.date) {
    const help = 'Leave out --select, --exclude and --date, or leave out --at for a manual run.';
    throw new UsageError('with --at, the tick decides what runs and for which date', help);
  }
  const { timezone } = graph.manifest;
  const tickAt = instantOf(project, '--at', request.at, timezone);
  const runDate = localDate(tickAt, timezone);
  const timetable = await readStore(graph.manifest, project, (reader) => currentTimetable(reader, graph));
  const triggers = timetable.triggers.filter(({ calendar }) => calendar.ticksOn(runDate).includes(tickAt));
  if (triggers.length === 0) throw noTick(project, timetable, tickAt);
  const { transforms, held } = timetable.plan(triggers, tickAt);
  return { kind: 'scheduled' as const, runDate, tickAt, transforms, held, timetable };
}

function noTick(project: Project, timetable: Timetable, at: number): UsageError {
  const { timezone } = timetable.graph.manifest;
  const times = timetable.ticksOn(localDate(at, timezone)).map(([tick]) => localClock(tick, timezone));
  const thatDay = times.length > 0 ? `That day has ticks at ${listed(times)}.` : 'That day has no tick.';
  return new UsageError(
    `no schedule ticks at ${formatInstant(at, timezone)} (${timezone})`,
    `${thatDay} \`${project.command('plan')}\` shows the timetable.`,
  );
}
