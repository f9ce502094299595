import { type RawBuilder, sql } from 'kysely';
import { countGroup, countRun, countTransform, type Ending } from '../../../gates/ending.ts';
import { type Ended, isLive } from '../../../gates/outcome.ts';
import { wasCutOff } from '../../../gates/reason.ts';
import { endedUnseen, timeExecuting } from '../../../gates/worked.ts';
import { carryOut, type PlannedWrite, type Stamp } from '../../drivers/planned-write.ts';
import { flag, type Run, reasonJson, toUnitRun, type UnitRun } from '../../schema/records.ts';
import type { Tables } from '../../schema/tables.ts';
import type { Store, Writer } from '../../store.ts';
import { getRun, unitRuns } from '../history/history.ts';
import { attemptEnd, attemptsOf } from './attempts.ts';
import type { OwnedRun } from './open-run.ts';
import { clearStanding, forgetMendedFailures, standUndone } from './standing.ts';

type Row = Tables['unit_runs'];

export async function endTransform(
  writer: Writer,
  run: Run,
  id: string,
  ending: Ending,
  attempt?: string,
): Promise<UnitRun> {
  const { idleAfter } = countTransform(run.kind, ending);
  if (idleAfter !== undefined) await forgetMendedFailures(writer, id, idleAfter);
  return endedUnit(await carryOut(writer, transformEnd(writer, run, id, ending, attempt)));
}

/** `endTransform` as a write of its own, which most endings need not read anything for. */
export async function recordEnding(
  store: Store,
  owned: OwnedRun,
  id: string,
  ending: Ending,
  attempt?: string,
): Promise<UnitRun> {
  const run = owned.record;
  const options = { wakes: true, isEnding: true };
  if (countTransform(run.kind, ending).idleAfter !== undefined)
    return store.writeAs(owned, (writer) => endTransform(writer, run, id, ending, attempt), options);
  const plan = (stamp: Stamp) => transformEnd(stamp, run, id, ending, attempt);
  return endedUnit(await store.writePlanned(owned, plan, options));
}

/** How a transform ended, with its last attempt if it made one. */
function transformEnd(
  stamp: Stamp,
  run: Run,
  id: string,
  ending: Ending,
  attempt?: string,
): PlannedWrite<Row> {
  const { status, reason } = ending;
  const { failing, judged, isResult, standsFailed } = countTransform(run.kind, ending);
  const { statements, answer } = unitEnd(stamp, run, `transform:${id}`, status, {
    row_count: ending.rows ?? null,
    reason: reasonJson(reason),
    failing: flag(failing),
    judged: flag(judged),
    result_order: isResult ? stamp.sequence : null,
    ...(standsFailed !== undefined && { standing: flag(standsFailed) }),
    ...(endedUnseen(reason) && { worked_ms: 0 }),
  });
  const before = attempt ? attemptEnd(stamp, attempt, ending) : [];
  if (standsFailed !== undefined) before.push(clearStanding(stamp.scope, id));
  return { statements: [...before, ...statements], answer };
}

/** Ends a group run whose transforms have all ended. Its rows are theirs, unless they are stated. */
export async function endGroup(
  writer: Writer,
  run: Run,
  group: string,
  statedRows?: number,
): Promise<UnitRun> {
  const members = (await unitRuns(writer, run.id, group)).filter(({ kind }) => kind === 'transform');
  const { status, failing, judged, isResult } = countGroup(members);
  const counts = members.flatMap(({ rows }) => rows ?? []);
  const starts = members.flatMap(({ startedAt }) => startedAt ?? []);
  const end = unitEnd(writer, run, `group:${group}`, status, {
    row_count: statedRows ?? (counts.length > 0 ? counts.reduce((sum, rows) => sum + rows) : null),
    failing: flag(failing),
    judged: flag(judged),
    result_order: isResult ? writer.sequence : null,
    started_at: starts.length > 0 ? starts.reduce((first, start) => Math.min(first, start)) : null,
    worked_ms: await workedIfInterrupted(writer, run, members),
  });
  return endedUnit(await carryOut(writer, end));
}

/** Null if these transforms ran in one go, so that the time from start to end is the time worked. */
async function workedIfInterrupted(writer: Writer, run: Run, transforms: UnitRun[]): Promise<number | null> {
  if (run.reopenings === 0 && !transforms.some(({ reason }) => endedUnseen(reason))) return null;
  const names = new Set(transforms.map(({ name }) => name));
  const attempts = (await attemptsOf(writer, run.id)).filter(({ transform }) => names.has(transform));
  return timeExecuting(attempts, writer.now);
}

/** Records a status and, with it, consumes or releases the upstream runs that the unit had reserved. */
function unitEnd(
  { now }: Stamp,
  run: Run,
  unit: string,
  status: Ended,
  columns: { [Name in keyof Row]?: Row[Name] | RawBuilder<Row[Name]> },
): PlannedWrite<Row> {
  const isSuccess = status === 'success';
  const settle = isSuccess
    ? sql`update consumptions set consumed_at = ${now}`
    : sql`delete from consumptions`;
  const changes = Object.entries(columns).map(([name, value]) => sql`${sql.raw(name)} = ${value}`);
  if (isSuccess) changes.push(sql`revision = revision + reopened`);
  const ofUnit = sql`run = ${run.id} and unit = ${unit}`;
  return {
    statements: [
      sql`${settle} where ${ofUnit} and consumed_at is null`,
      sql`update unit_runs set status = ${status}, awaited = 0, reopened = 0, finished_at = ${now},
        ${sql.join(changes)} where ${ofUnit}`,
    ],
    answer: sql<Row>`select * from unit_runs where ${ofUnit}`,
  };
}

function endedUnit([row]: Row[]): UnitRun {
  if (!row) throw new Error('The unit that has ended is not in its run.');
  return toUnitRun(row);
}

/** Closes a run. Transforms that have not ended are given `rest`. */
export async function endRun(writer: Writer, run: Run, rest: Ending): Promise<void> {
  const { db, now } = writer;
  const units = await unitRuns(writer, run.id);
  const transforms: UnitRun[] = [];
  for (const unit of units.filter(({ kind }) => kind === 'transform')) {
    transforms.push(isLive(unit.status) ? await endTransform(writer, run, unit.name, rest) : unit);
  }
  for (const unit of units) {
    if (unit.kind === 'group' && isLive(unit.status)) await endGroup(writer, run, unit.name);
  }
  const { cancel_requested } = await getRun(writer, run.id);
  const { status, revision, canGoOn, resumable, undone, isAnnounced } = countRun(
    { ...run, isCancelled: Boolean(cancel_requested) },
    transforms,
  );
  // A gate check that was cut off is kept, so that it goes on with what is left of its wait.
  if (!canGoOn) await db.deleteFrom('gate_checks').where('run', '=', run.id).execute();
  await standUndone(writer, undone);
  await db
    .updateTable('runs')
    .set({
      status,
      finished_at: now,
      worked_ms: await workedIfInterrupted(writer, run, transforms),
      lease_until: null,
      revision,
      resumable: flag(resumable),
      unannounced: flag(isAnnounced),
    })
    .where('id', '=', run.id)
    .execute();
}

/** Keeps schedulers from taking up a run that was cut off. `undone` leaves out what is paused, which is no fault. */
export async function leaveUnfinished(writer: Writer, run: number, undone: UnitRun[]): Promise<void> {
  await standUndone(
    writer,
    undone.filter(({ reason }) => wasCutOff(reason)),
  );
  const columns = { resumable: flag(false), ...(undone.length > 0 && { unannounced: flag(true) }) };
  await writer.db.updateTable('runs').set(columns).where('id', '=', run).execute();
}
