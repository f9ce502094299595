import { UsageError } from '../../../diagnostics/failure.ts';
import { commandIn } from '../../../manifest/environment.ts';
import { type Unit, unitKey } from '../../../manifest/graph.ts';
import { type Run, SET, toRun, toUnitRun, type UnitRun } from '../../schema/records.ts';
import type { Reader } from '../../store.ts';

/** Starts a query of the reader's own runs. */
function selectRuns({ db, scope }: Reader) {
  return db.selectFrom('runs').selectAll().where('scope', '=', scope);
}

/** Starts a query of one transform's or group's shares of runs. */
export function selectShares({ db, scope }: Reader, unit: Unit) {
  return db.selectFrom('unit_runs').selectAll().where('scope', '=', scope).where('unit', '=', unitKey(unit));
}

export async function findRun(reader: Reader, id: number): Promise<Run | undefined> {
  const row = await selectRuns(reader).where('id', '=', id).executeTakeFirst();
  return row && toRun(row);
}

export async function getRun(reader: Reader, id: number): Promise<Run> {
  const run = await findRun(reader, id);
  if (run) return run;
  throw new UsageError(
    `there is no run ${id} of this project and target`,
    `\`${commandIn(reader.environment, 'history')}\` lists the runs.`,
  );
}

/** Newest first. */
export async function recentRuns(reader: Reader, limit: number): Promise<Run[]> {
  return (await selectRuns(reader).orderBy('id', 'desc').limit(limit).execute()).map(toRun);
}

/** Oldest first. */
export async function runsAfter(reader: Reader, id: number): Promise<Run[]> {
  return (await selectRuns(reader).where('id', '>', id).orderBy('id').execute()).map(toRun);
}

/** The runs that share this one's tick, itself included. */
export async function runsOfTick(reader: Reader, { run_date, tick_at }: Run): Promise<Run[]> {
  const query = selectRuns(reader).where('run_date', '=', run_date).where('tick_at', '=', tick_at);
  return (await query.execute()).map(toRun);
}

/** Runs that were cut off and that a scheduler may take up, oldest first. */
export async function resumableRuns(reader: Reader): Promise<Run[]> {
  return (await selectRuns(reader).where('resumable', '=', SET).orderBy('id').execute()).map(toRun);
}

/** The transforms and groups of a run, or of one of its groups, in dependency order. */
export async function unitRuns({ db }: Reader, run: number, group?: string): Promise<UnitRun[]> {
  const all = db.selectFrom('unit_runs').selectAll().where('run', '=', run);
  const query = group === undefined ? all : all.where('group_name', '=', group);
  return (await query.orderBy('position').execute()).map(toUnitRun);
}

export async function findUnitRun(reader: Reader, run: number, unit: Unit): Promise<UnitRun | undefined> {
  const row = await selectShares(reader, unit).where('run', '=', run).executeTakeFirst();
  return row && toUnitRun(row);
}

/** One transform's or group's shares of runs, newest first. */
export async function historyOf(reader: Reader, unit: Unit, limit: number): Promise<UnitRun[]> {
  return (await selectShares(reader, unit).orderBy('run', 'desc').limit(limit).execute()).map(toUnitRun);
}

/** A run with all its shares. */
export interface RunReport {
  run: Run;
  transforms: UnitRun[];
  groups: UnitRun[];
}

export async function reportOf(reader: Reader, id: number): Promise<RunReport> {
  const run = await getRun(reader, id);
  const units = await unitRuns(reader, id);
  const ofKind = (kind: Unit['kind']) => units.filter((unit) => unit.kind === kind);
  return { run, transforms: ofKind('transform'), groups: ofKind('group') };
}
