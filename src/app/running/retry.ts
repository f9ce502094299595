import { type RunReport, recentRuns, reportOf } from '../../audit/queries/history/history.ts';
import { liveRuns } from '../../audit/queries/runs/owners.ts';
import type { Run, UnitRun } from '../../audit/schema/records.ts';
import { type Reader, readStore } from '../../audit/store.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { listed, plural } from '../../diagnostics/words.ts';
import { type Graph, inOrder } from '../../manifest/graph.ts';
import { nameWord } from '../../manifest/names.ts';
import { restOfBackfill } from '../../run/backfill.ts';
import { assertRunnable } from '../../run/connections.ts';
import { performRun } from '../../run/execute/runner.ts';
import { enterEnvironment } from '../../run/execute/start.ts';
import { changedUpstreams } from '../../run/recover/changed-upstreams.ts';
import { assertReopenable, isInDoubt, reopen, superseded, unfinished } from '../../run/recover/retry.ts';
import { type Context, type RunContext, warn } from '../context.ts';
import { EXIT, exitStatusOfRun } from '../exit-status.ts';
import { notifyOf } from '../notify.ts';
import type { Project } from '../project/project.ts';
import { confirmWrite } from '../project/protected.ts';
import { selectNodes } from '../project/selection.ts';
import { assignmentsIn } from '../project/vars.ts';
import type { Proposal } from '../proposal.ts';
import { type Count, runIdOf } from '../requests.ts';
import { whileAttended } from '../runtime.ts';
import { warnOfChangedUpstreams, warnOfRestOfBackfill } from '../text/interventions.ts';
import { asFullRefresh, type RunRequest, refuseGatesIn, runResult } from './run.ts';

export interface RetryRequest extends Omit<RunRequest, 'date' | 'at'> {
  /** By default the latest. */
  run?: Count | undefined;
}

/** Reopens a run, and executes what did not succeed or else what is selected. */
export async function retry(project: Project, request: RetryRequest, context: RunContext) {
  const id = request.run === undefined ? undefined : runIdOf(project, request.run);
  const setup = project.loadSetup(context);
  refuseGatesIn(setup, request);
  const notify = notifyOf(setup, request, context);
  await confirmWrite(project, setup, id === undefined ? 'retry the latest run' : `retry run ${id}`);
  return whileAttended(
    project,
    { setup, context, connections: request.connections },
    async (runtime, stop) => {
      const report = await runtime.store.read((reader) => runToRetry(project, reader, id));
      const { run } = report;
      assertReopenable(run, (words) => project.command(words));
      const { graph, vars, again } = await planRetry(project, report, request, context);
      const outdated = await runtime.store.read((reader) => superseded(reader, graph, run, again));
      context.approve?.(retryProposal(graph, run, again, outdated, request));
      const rest = await runtime.store.read((reader) => restOfBackfill(reader, run));
      const changed = await runtime.store.read((reader) =>
        changedUpstreams(reader, graph, report, again, { env: project.env, vars }),
      );
      const resultOf = (ended: RunReport) => {
        const result = runResult(ended, setup);
        const wasReopened = again.length > 0;
        // An old run that was interrupted, and has nothing to repeat, does not mean that this command was.
        const exitStatus = wasReopened
          ? exitStatusOfRun(ended)
          : Math.min(exitStatusOfRun(ended), EXIT.failed);
        const details = { wasReopened, exitStatus, restOfBackfill: rest, changedUpstreams: changed };
        return { ...result, details: { ...result.details, ...details } };
      };
      if (again.length === 0) return resultOf(report);
      const isSelected = request.select !== undefined;
      if (outdated.length > 0) guardNewerTables(project, run, outdated, isSelected, context);
      await runtime.connections.probe(stop.stopping);
      const { gates = run.settings.gates, fullRefresh = run.settings.full_refresh, failFast } = request;
      const overrides = { gates, full_refresh: fullRefresh };
      const transforms = inOrder(again.flatMap(({ name }) => graph.find(name) ?? []));
      const settings = { vars, ...overrides };
      const environment = await enterEnvironment(
        runtime,
        { graph, transforms, runDate: run.run_date, settings },
        stop,
      );
      if (stop.stopping.aborted) return undefined;
      const work = await reopen(runtime, {
        graph,
        report,
        again,
        vars,
        notify,
        overrides,
        who: project.actor(),
      });
      if (!work) {
        const help = `See \`${project.command(`history --run ${run.id}`)}\`.`;
        throw new UsageError(`another process has just reopened run ${run.id}`, help);
      }
      return resultOf(await performRun(runtime, { ...work, environment, failFast, isSelected }, stop));
    },
  );
}

/** It closes no dead run, so of such a run it also lists what may turn out to have committed. */
export async function proposeRetry(
  project: Project,
  request: RetryRequest & { run: Count },
  context: Context,
) {
  const id = runIdOf(project, request.run);
  const setup = project.loadSetup(context);
  refuseGatesIn(setup, request);
  assertRunnable(setup);
  return readStore(setup, project, async (reader) => {
    if (!reader) throw noRunToRetry(project);
    const report = await reportOf(reader, id);
    const { run } = report;
    const isDead = (await liveRuns(reader)).some((live) => live.id === id && live.abandoned);
    if (isDead)
      warn(
        context,
        `the process of run ${id} has died`,
        'The run is closed first, and what had committed is not repeated.',
      );
    else assertReopenable(run, (words) => project.command(words));
    const { graph, vars, again } = await planRetry(project, report, request, context);
    const outdated = await superseded(reader, graph, run, again);
    if (outdated.length > 0) guardNewerTables(project, run, outdated, request.select !== undefined, context);
    for (const unit of report.transforms.filter(isInDoubt)) {
      const fate = again.includes(unit)
        ? 'repeating it may apply them twice'
        : 'it is repeated only if it is selected';
      warn(
        context,
        `${unit.name} may have made some of its changes, so ${fate}`,
        'Look at its tables first.',
      );
    }
    const changed = await changedUpstreams(reader, graph, report, again, { env: project.env, vars });
    warnOfChangedUpstreams(project, id, changed, context);
    warnOfRestOfBackfill(project, run.run_date, await restOfBackfill(reader, run), context);
    return retryProposal(graph, run, again, outdated, request);
  });
}

async function planRetry(project: Project, report: RunReport, request: RetryRequest, context: Context) {
  const vars = { ...report.run.settings.vars, ...project.vars };
  const graph = project.load(context, vars);
  // The command for the rest of a backfill has the variables that someone else may have typed.
  project.hideVars(project.secretVars(assignmentsIn(report.run.settings.backfill?.flags), graph.manifest));
  const isAsked =
    request.run !== undefined || request.select !== undefined || report.run.status !== 'success';
  return { graph, vars, again: isAsked ? await toRepeat(project, graph, report, request, context) : [] };
}

/** `outdated` are those that it would take back from a later date. */
function retryProposal(
  graph: Graph,
  run: Run,
  again: UnitRun[],
  outdated: string[],
  request: RetryRequest,
): Proposal {
  const how = asFullRefresh(request.fullRefresh ?? run.settings.full_refresh);
  const statuses = new Map(again.map(({ name, status }) => [name, status]));
  const ids = inOrder(again.flatMap(({ name }) => graph.find(name) ?? [])).map(({ id }) => id);
  return {
    title: `Retry ${plural(ids.length, 'transform')} of run ${run.id}, for ${run.run_date}${how}`,
    setup: graph.manifest,
    graph,
    transforms: ids.map((id) => ({ id, detail: statuses.get(id) })),
    basis: [run.reopenings, ids, outdated],
  };
}

function noRunToRetry(project: Project): UsageError {
  return new UsageError('there is no run to retry', `Start one with \`${project.command('run')}\`.`);
}

async function runToRetry(project: Project, reader: Reader, id: number | undefined): Promise<RunReport> {
  if (id !== undefined) return reportOf(reader, id);
  // Marks are passed over, because one is often made in order to retry the run before it.
  const latest = (await recentRuns(reader, 1000)).find(({ kind }) => kind !== 'mark');
  if (latest) return reportOf(reader, latest.id);
  throw noRunToRetry(project);
}

async function toRepeat(
  project: Project,
  graph: Graph,
  report: RunReport,
  request: RetryRequest,
  context: Context,
): Promise<UnitRun[]> {
  if (!request.select && !request.exclude) return unfinished(report);
  const selected = new Set((await selectNodes(project, graph, request)).map(({ id }) => id));
  if (!request.select) return unfinished(report).filter(({ name }) => selected.has(name));
  const again = report.transforms.filter(({ name, status }) => selected.has(name) && status !== 'held');
  for (const { name } of again) selected.delete(name);
  if (selected.size === 0) return again;
  const message = `run ${report.run.id} does not include ${listed([...selected])}`;
  const help = `A retry repeats only what was in the run. Use \`${project.command('run')}\` for the rest.`;
  if (again.length === 0) throw new UsageError(message, help);
  warn(context, message, help);
  return again;
}

/** Taking a table back to an earlier date must be asked for by name. */
function guardNewerTables(project: Project, run: Run, ids: string[], areSelected: boolean, context: Context) {
  const message = `retrying run ${run.id} takes ${listed(ids)} back to ${run.run_date} from a later date`;
  if (areSelected) return warn(context, message, 'Run it again afterwards to bring it up to date.');
  const excluded = ids.map((id) => nameWord(id, '', '+')).join(' ');
  const without = project.command(`retry ${run.id} --exclude ${excluded}`);
  throw new UsageError(message, `If you mean that, name it with --select. For the rest: ${without}`);
}
