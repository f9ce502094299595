import type { RunRecord } from '../../app/records/run-record.ts';
import { findRunRecord, listRuns, type RunOverview } from '../../app/records/runs.ts';
import { describeEvidence } from '../../explain/reasons.ts';
import type { RunData, RunListData, RunSummary, RunTransform } from '../data/runs.ts';
import { type Context, causeOf } from './context.ts';

const PAGE_LENGTH = 50;
const RUN_ID = /^\d{1,15}$/;

export async function runListData(
  { reader, now }: Context,
  before: string,
  length = PAGE_LENGTH,
): Promise<RunListData | undefined> {
  if (before !== '' && !RUN_ID.test(before)) return undefined;
  if (!reader) return { runs: [], hasOlder: false };
  const found = await listRuns(reader, now, length + 1, before === '' ? undefined : Number(before));
  return { runs: found.slice(0, length).map(summaryOf), hasOlder: found.length > length };
}

export async function runData(context: Context, id: string): Promise<RunData | undefined> {
  const { reader, now } = context;
  const record = reader && RUN_ID.test(id) ? await findRunRecord(reader, now, Number(id)) : undefined;
  if (!record) return undefined;
  return {
    ...summaryOf(record),
    now,
    gitCommit: record.run.git_commit,
    transforms: transformsOf(context, record),
    gates: record.decisions.map(({ owner, verdict, evidence, at }) => {
      const { type } = evidence;
      const upstream = { ...evidence.upstream, name: context.hideEnv(evidence.upstream.name) };
      const found = context.hideEnv(describeEvidence(evidence, context.graph.manifest.timezone));
      return { owner, upstream, type, verdict, found, at };
    }),
  };
}

function summaryOf({ run, counts, abandoned, worked }: RunOverview): RunSummary {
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
  };
}

function transformsOf(context: Context, { transforms, attempts }: RunRecord): RunTransform[] {
  return transforms.map(({ name, status, rows, queuedAt, finishedAt, reason }) => ({
    id: name,
    status,
    rows,
    queuedAt,
    finishedAt,
    attempts: (attempts.get(name) ?? []).map(({ status, startedAt, finishedAt }) => ({
      status,
      startedAt,
      finishedAt,
    })),
    ...causeOf(reason, context),
  }));
}
