import type { RunRecord } from '../../app/records/run-record.ts';
import { eventsDuring, findRunRecord, pageOfRuns, type RunOverview } from '../../app/records/runs.ts';
import type { RunFilter } from '../../audit/queries/history/run-list.ts';
import type { Attempt } from '../../audit/queries/runs/attempts.ts';
import type { Intervention } from '../../audit/queries/scheduling/interventions.ts';
import type { Run } from '../../audit/schema/records.ts';
import { type Obstacle, obstaclesOf } from '../../explain/obstacles.ts';
import { describeEvidence } from '../../explain/reasons.ts';
import { describeConsumption, describeIntervention } from '../../explain/record-words.ts';
import { endedUnseen } from '../../gates/worked.ts';
import { toUnit } from '../../manifest/graph.ts';
import { describeMerge, describeMissed } from '../../run/alerts/notices.ts';
import { describeInterval, intervalOfDay } from '../../schedule/interval.ts';
import { isFiltered, parseRunQuery, RUN_ID, type RunQuery } from '../data/run-query.ts';
import type {
  AttemptData,
  InterventionData,
  ObstacleData,
  RunData,
  RunListData,
  RunSummary,
  RunTransform,
} from '../data/runs.ts';
import { offeredBackfill, offeredRemedy } from './commands.ts';
import { type Context, causeOf } from './context.ts';

const PAGE_LENGTH = 50;

export async function runListData(
  context: Context,
  key: string,
  length = PAGE_LENGTH,
): Promise<RunListData | undefined> {
  const { reader, now, graph } = context;
  const { timezone } = graph.manifest;
  const { query, faults } = parseRunQuery(new URLSearchParams(key));
  if (faults.length > 0) return undefined;
  if (!reader) return { runs: [], hasNewer: false, hasOlder: false, interventions: [], missed: [] };
  const { runs, hasNewer, hasOlder } = await pageOfRuns(reader, now, length, filterOf(query, timezone));
  const isLatest = !hasNewer && !isFiltered(query) && runs.length > 0;
  const { interventions = [], missed = [] } = isLatest ? await eventsDuring(reader, runs, length) : {};
  return {
    runs: runs.map(summaryOf),
    hasNewer,
    hasOlder,
    interventions: interventions.map((intervention) => interventionOf(intervention, context)),
    missed: missed.map((ticks) => describeMissed(ticks, timezone)),
  };
}

function filterOf({ group, status, kind, from, to, before, after }: RunQuery, timeZone: string): RunFilter {
  return {
    group,
    status,
    kind,
    startedFrom: from === undefined ? undefined : intervalOfDay(from, timeZone).start,
    startedBefore: to === undefined ? undefined : intervalOfDay(to, timeZone).end,
    before: before === undefined ? undefined : Number(before),
    after: after === undefined ? undefined : Number(after),
  };
}

export async function runData(context: Context, id: string): Promise<RunData | undefined> {
  const { reader, now, hideEnv } = context;
  const { timezone } = context.graph.manifest;
  const found = reader && RUN_ID.test(id) && (await findRunRecord(reader, now, Number(id)));
  if (!found) return undefined;
  const { overview, record } = found;
  const step = record.run.settings.backfill?.step;
  return {
    ...summaryOf(overview),
    now,
    gitCommit: record.run.git_commit,
    startedBy: record.run.settings.started_by,
    merge: mergeOf(record.run),
    step: step && describeInterval(step, timezone),
    interventions: record.interventions.map((intervention) => interventionOf(intervention, context)),
    obstacles: (await obstaclesOf(reader, record)).map((obstacle) => obstacleOf(obstacle, context)),
    transforms: transformsOf(context, record),
    consumed: record.consumptions.map((consumption) => hideEnv(describeConsumption(consumption, timezone))),
    gates: record.decisions.map(({ owner, verdict, evidence, at }) => {
      const { type } = evidence;
      const upstream = { ...evidence.upstream, name: hideEnv(evidence.upstream.name) };
      return { owner, upstream, type, verdict, found: hideEnv(describeEvidence(evidence, timezone)), at };
    }),
  };
}

function summaryOf({ run, counts, groups, abandoned, worked }: RunOverview): RunSummary {
  return {
    id: run.id,
    kind: run.kind,
    status: run.status,
    abandoned,
    revision: run.revision,
    date: run.run_date,
    tickAt: run.tick_at,
    startedAt: run.started_at,
    finishedAt: run.finished_at,
    worked,
    counts,
    groups,
  };
}

export function interventionOf(intervention: Intervention, { hideEnv }: Context): InterventionData {
  const { id, action, subject, actor, note, acted_at } = intervention;
  return {
    id,
    what: hideEnv(describeIntervention(intervention)),
    subject: /^(run|group|transform):/.test(subject) ? toUnit(subject) : undefined,
    isRetry: action === 'retry',
    actor,
    note: note ? hideEnv(note) : undefined,
    at: acted_at,
  };
}

/** The command is kept out of the sentence, because the page adds its options and offers to copy it. */
export function mergeOf(run: Run): RunData['merge'] {
  const { merged } = run.settings;
  const text = describeMerge(run, () => '');
  if (!merged || !text) return undefined;
  const passesOver = merged.dates.length > 0 && !merged.covered;
  return { text, backfill: passesOver ? offeredBackfill(merged) : undefined };
}

function obstacleOf({ stopped, cause, remedies }: Obstacle, context: Context): ObstacleData {
  const [first = cause] = stopped;
  const { kind, name, run, status, reason } = cause;
  return {
    stopped: stopped.map((share) => share.name),
    status: first.status,
    reason: causeOf(first.reason, context),
    firstCause:
      cause === first ? undefined : { unit: { kind, name }, run, status, ...causeOf(reason, context) },
    remedies: remedies.map(offeredRemedy),
  };
}

function transformsOf(context: Context, { transforms, attempts }: RunRecord): RunTransform[] {
  return transforms.map(({ name, status, revision, rows, queuedAt, finishedAt, interval, reason }) => ({
    id: name,
    status,
    revision,
    rows,
    queuedAt,
    finishedAt,
    interval: interval && describeInterval(interval, context.graph.manifest.timezone),
    attempts: (attempts.get(name) ?? []).map((attempt) => attemptOf(attempt, context)),
    ...causeOf(reason, context),
  }));
}

function attemptOf(attempt: Attempt, context: Context): AttemptData {
  const { status, startedAt, finishedAt, gitCommit, interval, reason } = attempt;
  return {
    status,
    startedAt,
    finishedAt,
    duration: finishedAt === null || endedUnseen(reason) ? null : finishedAt - startedAt,
    gitCommit,
    interval: interval && describeInterval(interval, context.graph.manifest.timezone),
    ...causeOf(reason, context),
  };
}
