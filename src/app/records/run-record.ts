import { type RunReport, reportOf } from '../../audit/queries/history/history.ts';
import { type Attempt, attemptsOf, executedSql } from '../../audit/queries/runs/attempts.ts';
import {
  type Consumption,
  consumptionsOf,
  type Decision,
  decisionsOf,
} from '../../audit/queries/runs/gates.ts';
import { type Intervention, interventionsOn } from '../../audit/queries/scheduling/interventions.ts';
import type { Reader } from '../../audit/store.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { describeEvidence, describeReason } from '../../explain/reasons.ts';
import { isoLoadedAt } from '../../explain/source-words.ts';
import { append, describeUnit, type Unit } from '../../manifest/graph.ts';
import { intervalJson, interventionJson, iso, nameJson, reportJson } from '../json.ts';
import type { Project } from '../project/project.ts';

/** What is stored of a run, or of one transform or group in it. The page shows the same. */
export interface RunRecord extends RunReport {
  /** By transform. */
  attempts: Map<string, Attempt[]>;
  decisions: Decision[];
  consumptions: Consumption[];
  /** Oldest first. */
  interventions: Intervention[];
}

export type RunHistory = Awaited<ReturnType<typeof runHistory>>['details'];

export async function recordOf(reader: Reader, report: RunReport): Promise<RunRecord> {
  const { id } = report.run;
  const names = new Set(report.transforms.flatMap(({ name, group }) => [name, group]));
  const isShown = ({ owner }: { owner: Unit }) => names.has(owner.name);
  const attempts = new Map<string, Attempt[]>();
  for (const attempt of await attemptsOf(reader, id)) {
    if (names.has(attempt.transform)) append(attempts, attempt.transform, attempt);
  }
  const decisions = (await decisionsOf(reader, id)).filter(isShown);
  const consumptions = (await consumptionsOf(reader, id)).filter(isShown);
  return {
    ...report,
    attempts,
    decisions,
    consumptions,
    interventions: await interventionsOn(reader, report),
  };
}

export async function runHistory(
  project: Project,
  reader: Reader,
  id: number,
  unit: Unit | undefined,
  timezone: string,
) {
  const whole = await reportOf(reader, id);
  const transforms = whole.transforms.filter(
    ({ name, group }) => !unit || unit.name === (unit.kind === 'group' ? group : name),
  );
  if (unit && transforms.length === 0) {
    const help = `\`${project.command(`history --run ${id}`)}\` shows what was.`;
    throw new UsageError(`${describeUnit(unit)} was not in run ${id}`, help);
  }
  const record = await recordOf(reader, { ...whole, transforms });
  const sql = new Map<string, string | undefined>();
  for (const name of record.attempts.keys()) sql.set(name, await executedSql(reader, id, name));
  const details = { of: 'run' as const, whole, unit, record, sql, timezone };
  return { ...recordJson(record, sql, timezone), details };
}

function recordJson(record: RunRecord, sql: Map<string, string | undefined>, timeZone: string) {
  const { attempts, decisions, consumptions } = record;
  const json = reportJson(record, timeZone);
  const attemptJson = ({ status, reason, gitCommit, startedAt, finishedAt, interval }: Attempt) => ({
    status,
    reason: reason ? describeReason(reason, timeZone) : '',
    ...(reason?.output && { output: reason.output }),
    git_commit: gitCommit,
    started_at: iso(startedAt),
    finished_at: iso(finishedAt),
    ...intervalJson(interval),
  });
  return {
    ...json,
    transforms: json.transforms.map((transform) => ({
      ...transform,
      sql: sql.get(transform.id) ?? null,
      attempts: (attempts.get(transform.id) ?? []).map(attemptJson),
    })),
    gates: decisions.map(({ owner, verdict, evidence, at }) => ({
      owner: nameJson(owner),
      upstream: nameJson(evidence.upstream),
      type: evidence.type,
      decision: verdict,
      upstream_run: evidence.run,
      upstream_revision: evidence.revision,
      reason: describeEvidence(evidence, timeZone),
      ...(evidence.source && { loaded_at: isoLoadedAt(evidence.source.newest) }),
      at: iso(at),
    })),
    interventions: record.interventions.map(interventionJson),
    consumed: consumptions.map(({ owner, upstream, run, revision }) => {
      return {
        owner: nameJson(owner),
        upstream: nameJson(upstream),
        ...(upstream.kind === 'source'
          ? { upstream_run: null, upstream_revision: null, loaded_at: isoLoadedAt(run) }
          : { upstream_run: run, upstream_revision: revision }),
      };
    }),
  };
}
