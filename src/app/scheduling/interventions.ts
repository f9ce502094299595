// What a person does to step in. Each is recorded, with who did it and why.

import { getRun, reportOf } from '../../audit/queries/history/history.ts';
import { confirmHistoryGaps } from '../../audit/queries/runs/history-gaps.ts';
import { pause as recordPause, requestCancel } from '../../audit/queries/scheduling/interventions.ts';
import type { Run } from '../../audit/schema/records.ts';
import { readStore, type Store, type Writer } from '../../audit/store.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { listed } from '../../diagnostics/words.ts';
import { currentTimetable } from '../../explain/timetable.ts';
import type { Ended } from '../../gates/outcome.ts';
import { unitKey } from '../../manifest/graph.ts';
import { findHistoryGaps } from '../../run/execute/history-gaps.ts';
import { mark as recordMark } from '../../run/mark.ts';
import { liftPause } from '../../run/scheduler/lift-pause.ts';
import type { Context, RunContext } from '../context.ts';
import { iso, nameJson, reportJson, runJson } from '../json.ts';
import { loadOrLastGood } from '../project/last-good.ts';
import type { Project } from '../project/project.ts';
import { confirmWrite } from '../project/protected.ts';
import { type Count, countOf, dateOf, runIdOf } from '../requests.ts';
import { whileAttended, withStore } from '../runtime.ts';
import { cancelProposal, pauseProposal } from './proposals.ts';

const CANCEL_WAIT_MS = 30_000;

export interface Intervention {
  reason?: string | undefined;
}

interface PauseRequest extends Intervention {
  /** Of transforms or groups. */
  names: string[];
}

export interface MarkRequest {
  name: string;
  status: Ended;
  reason: string;
  rows?: Count | undefined;
  date?: string | undefined;
}

export async function pause(project: Project, { names, reason }: PauseRequest, context: RunContext) {
  const { graph } = loadOrLastGood(project, context);
  const units = names.map((name) => graph.unit(name));
  await confirmWrite(project, graph.manifest, `pause ${listed(names)}`);
  return withStore(project, { setup: graph.manifest, context }, async (store) => {
    context.approve?.(await store.read((reader) => pauseProposal('Pause', reader, graph, units)));
    const details = [];
    for (const unit of units) {
      const isNew = await store.write((writer) => recordPause(writer, unitKey(unit), project.actor(reason)));
      details.push({ unit, isNew });
    }
    return { paused: units.map(nameJson), details };
  });
}

export async function resume(project: Project, { names, reason }: PauseRequest, context: RunContext) {
  const { graph } = loadOrLastGood(project, context);
  const units = names.map((name) => graph.unit(name));
  await confirmWrite(project, graph.manifest, `resume ${listed(names)}`);
  return withStore(project, { setup: graph.manifest, context }, async (store) => {
    context.approve?.(await store.read((reader) => pauseProposal('Resume', reader, graph, units)));
    const details = [];
    for (const unit of units) {
      const wasPaused = await store.write((writer) => liftPause(writer, graph, unit, project.actor(reason)));
      details.push({ unit, wasPaused });
    }
    const timetable = await store.read((reader) => currentTimetable(reader, graph));
    const stillPaused = units
      .flatMap((unit) => graph.nodesOf(unit))
      .filter((node) => timetable.isPaused(node));
    return { resumed: units.map(nameJson), still_paused: stillPaused.map(({ id }) => id), details };
  });
}

export function proposePause(project: Project, { names }: PauseRequest, context: Context) {
  const { graph } = loadOrLastGood(project, context);
  const units = names.map((name) => graph.unit(name));
  return readStore(graph.manifest, project, (reader) => pauseProposal('Pause', reader, graph, units));
}

export function proposeResume(project: Project, { names }: PauseRequest, context: Context) {
  const { graph } = loadOrLastGood(project, context);
  const units = names.map((name) => graph.unit(name));
  return readStore(graph.manifest, project, (reader) => pauseProposal('Resume', reader, graph, units));
}

export function proposeCancel(project: Project, request: { run: Count }, context: Context) {
  const id = runIdOf(project, request.run);
  const setup = project.loadSetup(context);
  return readStore(setup, project, (reader) => {
    if (reader) return cancelProposal(project, reader, setup, id);
    throw new UsageError('there is no run to cancel', 'Nothing has run on this target yet.');
  });
}

/** Asks the owner of a run to stop it, and waits a while for that. */
export async function cancel(project: Project, request: Intervention & { run: Count }, context: RunContext) {
  const id = runIdOf(project, request.run);
  const setup = project.loadSetup(context);
  const ask = async (writer: Writer) => {
    const proposal = await cancelProposal(project, writer, setup, id);
    context.approve?.(proposal);
    await requestCancel(writer, id, project.actor(request.reason));
  };
  await confirmWrite(project, setup, `cancel run ${id}`);
  return withStore(project, { setup, context }, async (store) => {
    await store.write(ask, { wakes: true });
    const run = await whenEnded(project, store, id);
    return { ...runJson(run), details: run };
  });
}

/** The run once it has ended, or as it is when the wait is over. */
async function whenEnded(project: Project, store: Store, id: number): Promise<Run> {
  const deadline = project.now() + CANCEL_WAIT_MS;
  for (;;) {
    const { version } = store.changes;
    const run = await store.read((reader) => getRun(reader, id));
    const left = deadline - project.now();
    if (run.finished_at !== null || left <= 0) return run;
    await store.changes.after(version, left, new AbortController().signal);
  }
}

/** Lets scheduled appends go on although the warehouse has commits that the store lacks. */
export async function confirm(project: Project, { reason }: Intervention, context: RunContext) {
  const setup = project.loadSetup(context);
  await confirmWrite(project, setup, 'let scheduled appends go on');
  const gaps = await whileAttended(project, { setup, context }, async (runtime, stop) => {
    const connection = await runtime.connections.connectWaiting(stop.stopping);
    if (!connection) return undefined;
    await findHistoryGaps(runtime, connection).finally(() => connection.release());
    return runtime.store.write((writer) => confirmHistoryGaps(writer, project.actor(reason)));
  });
  const confirmed = gaps.map(({ first, last, commits }) => ({ from: iso(first), to: iso(last), commits }));
  return { confirmed, details: { gaps, timezone: setup.timezone } };
}

/** Records a finished run without executing it. */
export async function mark(project: Project, request: MarkRequest, context: RunContext) {
  const { graph } = loadOrLastGood(project, context);
  const setup = graph.manifest;
  const entry = {
    ...project.actor(),
    unit: graph.unit(request.name),
    status: request.status,
    note: request.reason,
    rows: countOf('--rows', request.rows, 0, Number.MAX_SAFE_INTEGER),
    runDate: dateOf(project, '--date', request.date, setup.timezone),
  };
  await confirmWrite(project, setup, `mark ${request.name} as ${request.status}`);
  const record = async (writer: Writer) => reportOf(writer, await recordMark(writer, graph, entry));
  const report = await withStore(project, { setup, context }, (store) =>
    store.write(record, { wakes: true }),
  );
  return { ...reportJson(report, setup.timezone), details: { unit: entry.unit } };
}
