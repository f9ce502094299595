import { findRun, historyOf } from '../../audit/queries/history/history.ts';
import { recentInterventions } from '../../audit/queries/scheduling/interventions.ts';
import type { Reader } from '../../audit/store.ts';
import { Failure, UsageError } from '../../diagnostics/failure.ts';
import { type Unit, unitKey } from '../../manifest/graph.ts';
import type { Context, RunContext } from '../context.ts';
import { interventionJson, missedJson, runJson, unitJson } from '../json.ts';
import { loadOrLastGood } from '../project/last-good.ts';
import type { Project } from '../project/project.ts';
import { type Count, countOf, runIdOf } from '../requests.ts';
import { readRecords } from '../runtime.ts';
import { runHistory } from './run-record.ts';
import { eventsDuring, listRuns } from './runs.ts';

export interface HistoryRequest {
  /** Of a transform or group. */
  name?: string | undefined;
  run?: Count | undefined;
  limit?: Count | undefined;
}

export type ProjectHistory = Awaited<ReturnType<typeof projectHistory>>['details'];
export type UnitHistory = Awaited<ReturnType<typeof unitHistory>>['details'];

/** The runs of the project or of one transform or group, or else one run. `details.of` says which. */
export async function history(project: Project, request: HistoryRequest, context: RunContext) {
  const run = request.run === undefined ? undefined : runIdOf(project, request.run);
  const limit = countOf('--limit', request.limit) ?? 20;
  const setup = project.loadSetup(context);
  const { timezone } = setup;
  return readRecords(project, { setup, context }, async (reader) => {
    const unit =
      request.name === undefined ? undefined : await unitNamed(project, reader, request.name, context);
    if (!reader) return emptyHistory(project, run);
    if (run !== undefined) return runHistory(project, reader, run, unit, timezone);
    return unit
      ? unitHistory(reader, unit, limit, timezone)
      : projectHistory(reader, project.now(), limit, timezone);
  });
}

function emptyHistory(project: Project, run: number | undefined) {
  if (run === undefined) return { runs: [], interventions: [], missed_ticks: [], details: undefined };
  throw new UsageError(
    `there is no run ${run}: nothing has run yet`,
    `Start with \`${project.command('run')}\`.`,
  );
}

/** The latest runs, with the ticks that were missed and who stepped in during that time. */
async function projectHistory(reader: Reader, now: number, limit: number, timezone: string) {
  const runs = await listRuns(reader, now, limit);
  const { interventions, missed } = await eventsDuring(reader, runs, limit);
  return {
    runs: runs.map(({ run, counts, groups }) => {
      return { ...runJson(run), counts, groups: groups.map(({ name, status }) => ({ id: name, status })) };
    }),
    interventions: interventions.map(interventionJson),
    missed_ticks: missed.map(missedJson),
    details: { of: 'project' as const, runs, interventions, missed, timezone },
  };
}

async function unitHistory(reader: Reader, unit: Unit, limit: number, timezone: string) {
  const shares = [];
  for (const share of await historyOf(reader, unit, limit))
    shares.push({ share, run: await findRun(reader, share.run) });
  const interventions = await recentInterventions(reader, limit, unitKey(unit));
  return {
    runs: shares.map(({ share, run }) => ({
      run: share.run,
      revision: share.revision,
      kind: run?.kind,
      run_date: run?.run_date,
      ...unitJson(share, timezone),
    })),
    interventions: interventions.map(interventionJson),
    details: { of: 'unit' as const, unit, shares, interventions, timezone },
  };
}

/** What has left the project, or does not compile, is still found by its whole id. */
async function unitNamed(project: Project, reader: Reader | undefined, name: string, context: Context) {
  try {
    return loadOrLastGood(project, context).graph.unit(name);
  } catch (cause) {
    if (!(cause instanceof Failure) || !reader) throw cause;
    const unit: Unit = name.startsWith('group:')
      ? { kind: 'group', name: name.slice('group:'.length) }
      : { kind: 'transform', name };
    if ((await historyOf(reader, unit, 1)).length === 0) throw cause;
    return unit;
  }
}
