import type { RunReport } from '../../audit/queries/history/history.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { plural } from '../../diagnostics/words.ts';
import { assertBackfillable, backfillFrom } from '../../run/backfill.ts';
import { type PlannedRun, startRun } from '../../run/execute/start.ts';
import type { Context, RunContext } from '../context.ts';
import { EXIT, exitStatusOfRun } from '../exit-status.ts';
import { reportJson } from '../json.ts';
import { notifyOf } from '../notify.ts';
import type { Project } from '../project/project.ts';
import { confirmWrite } from '../project/protected.ts';
import { selectNodes } from '../project/selection.ts';
import type { Proposal } from '../proposal.ts';
import { whileAttended } from '../runtime.ts';
import { cautionOfDoubt, retryWords } from '../text/summary.ts';
import { type Part, type RangeRequest, rangeOf } from './backfill-range.ts';
import { dryRun } from './dry-run.ts';
import { runnableOf } from './left-out.ts';
import { assertStartable, type ExecutionRequest, proposalOf } from './run.ts';

export interface BackfillRequest extends ExecutionRequest, RangeRequest {
  allowAppend?: boolean | undefined;
}

/** Makes one run for each date or step, oldest first, and stops at the first that fails or is cancelled. */
export async function backfill(project: Project, request: BackfillRequest, context: RunContext) {
  const plan = await planBackfill(project, request, context);
  const { planned, parts, noun, runOf, commandFrom } = plan;
  const setup = planned.graph.manifest;
  context.approve?.(backfillProposal(plan));
  await confirmWrite(project, setup, `backfill ${plural(parts.length, noun)}`);
  const stoppedAt = (date: string, command: string, lead = 'To go on from there') =>
    context.emit({
      type: 'note',
      message: `The backfill stopped at ${date}. ${lead}: ${command}`,
    });
  const reports: RunReport[] = [];
  const settings = { setup, context, connections: request.connections };
  const exitStatus = await whileAttended<number>(project, settings, async (runtime, stop) => {
    for (const [index, part] of parts.entries()) {
      let report: RunReport | undefined;
      try {
        report = await startRun(runtime, runOf(part), stop);
      } finally {
        if (!report) stoppedAt(part.from, commandFrom(part));
      }
      if (!report) return EXIT.interrupted;
      reports.push(report);
      context.emit({ type: 'backfilled', report, setup });
      if (exitStatusOfRun(report) === EXIT.done) continue;
      // That date needs a retry, because backfilling it again would repeat what did succeed.
      const next = parts[index + 1];
      const rest = next ? ` && ${commandFrom(next)}` : '';
      stoppedAt(part.from, project.command(retryWords(report)) + rest, cautionOfDoubt(report));
      return exitStatusOfRun(report);
    }
    return EXIT.done;
  });
  return { runs: reports.map((report) => reportJson(report, setup.timezone)), details: { exitStatus, noun } };
}

/** What `backfill` would execute for its first date. */
export async function previewBackfill(project: Project, request: BackfillRequest, context: RunContext) {
  const { planned, parts, noun } = await planBackfill(project, request, context);
  const first = await dryRun(project, planned, context);
  return { ...first, details: { ...first.details, runs: parts.length, noun } };
}

export async function proposeBackfill(project: Project, request: BackfillRequest, context: RunContext) {
  const plan = await planBackfill(project, request, context);
  await assertStartable(project, plan.planned, context);
  return backfillProposal(plan);
}

function backfillProposal({ planned, parts, noun }: Awaited<ReturnType<typeof planBackfill>>): Proposal {
  const title = `Backfill ${plural(planned.transforms.length, 'transform')} for ${plural(parts.length, noun)}`;
  return { ...proposalOf(planned), title, dates: parts.map(({ from }) => from) };
}

async function planBackfill(project: Project, request: BackfillRequest, context: Context) {
  if (!request.select) {
    const help = 'Name what is to run for each date, such as --select daily_sales+.';
    throw new UsageError('a backfill needs a selection', help);
  }
  const graph = project.load(context);
  const { parts, to } = rangeOf(project, request, graph.manifest.timezone);
  const transforms = runnableOf(graph, await selectNodes(project, graph, request), context);
  assertBackfillable(transforms, request.allowAppend === true);
  const backfill = { to, flags: flagsOf(project, request) };
  const notify = notifyOf(graph.manifest, request, context);
  const { actor } = project.actor();
  const runOf = ({ runDate, step }: Part): PlannedRun => ({
    kind: 'backfill',
    graph,
    transforms,
    runDate,
    settings: { vars: project.vars, backfill: { ...backfill, step }, notify, started_by: actor },
    failFast: request.failFast,
  });
  const commandFrom = ({ from }: Part) => project.command(backfillFrom(from, backfill));
  const noun = request.step === undefined ? 'date' : 'step';
  return {
    planned: runOf(parts[0] as Part),
    parts: transforms.length > 0 ? parts : [],
    noun,
    runOf,
    commandFrom,
  };
}

/** The flags that select the same transforms again, with the same variables. */
function flagsOf(
  { options }: Project,
  { select, exclude, state, step, allowAppend }: BackfillRequest,
): string[] {
  const flags = Object.entries({ step, select, exclude, state, var: options.var });
  const words = flags.flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, ...[value].flat()],
  );
  return allowAppend ? [...words, '--allow-append'] : words;
}
