import type { RunReport } from '../audit/queries/history/history.ts';
import type { Intervention } from '../audit/queries/scheduling/interventions.ts';
import type { MissedTicks } from '../audit/queries/scheduling/ticks.ts';
import { type Run, type UnitRun, workedOf } from '../audit/schema/records.ts';
import { describeReason } from '../explain/reasons.ts';
import { isoLoadedAt } from '../explain/source-words.ts';
import type { SourceStatus } from '../explain/sources.ts';
import { placeOf, type TestFailure } from '../gates/reason.ts';
import { ageOf } from '../gates/source.ts';
import type { Upstream } from '../manifest/graph.ts';
import type { Interval } from '../schedule/interval.ts';

// These fields are a promise to users' programs: add to them, and never rename or drop one.

export function iso(instant: number | null | undefined): string | null {
  return instant === null || instant === undefined ? null : new Date(instant).toISOString();
}

export function intervalJson(interval: Interval | undefined) {
  return interval && { interval_start: iso(interval.start), interval_end: iso(interval.end) };
}

export function runJson(run: Run) {
  const { id, revision, status, kind, run_date, git_commit, settings } = run;
  return {
    run: id,
    revision,
    status,
    kind,
    run_date,
    tick_at: iso(run.tick_at),
    started_at: iso(run.started_at),
    finished_at: iso(run.finished_at),
    worked_ms: workedOf(run),
    git_commit,
    started_by: settings.started_by ?? null,
    passed_over: settings.merged?.dates ?? [],
  };
}

export function nameJson({ kind, name }: Upstream) {
  return { kind, id: name };
}

export function missedJson({ owner, first, last, count }: MissedTicks) {
  return { ...nameJson(owner), first: iso(first), last: iso(last), count };
}

export function unitJson(unit: UnitRun, timeZone: string) {
  const { name, status, rows, reason } = unit;
  return {
    id: name,
    status,
    rows,
    reason: reason ? describeReason(reason, timeZone) : '',
    started_at: iso(unit.startedAt),
    finished_at: iso(unit.finishedAt),
    ...intervalJson(unit.interval),
    ...(reason && placeOf(reason)),
    ...(reason?.output && { output: reason.output }),
    ...(reason?.kind === 'tests' && { tests: reason.failures.map(testFailureJson) }),
  };
}

export function testFailureJson({ test, severity, count, sample, error, place }: TestFailure) {
  return {
    test,
    severity,
    count,
    ...(sample && { sample }),
    ...(error !== undefined && { error }),
    ...place,
  };
}

export function reportJson({ run, transforms, groups }: RunReport, timeZone: string) {
  const isHeld = ({ status }: UnitRun) => status === 'held';
  return {
    ...runJson(run),
    transforms: transforms.filter((unit) => !isHeld(unit)).map((unit) => unitJson(unit, timeZone)),
    held: transforms.filter(isHeld).map(({ name }) => name),
    groups: groups.map(({ name, status }) => ({ id: name, status })),
  };
}

export function sourceJson({ table, source, sighting, status, message, checkedAt }: SourceStatus) {
  const { newest, fault } = sighting;
  return {
    table,
    loaded_at: isoLoadedAt(newest),
    status,
    age_seconds: newest === null ? null : Math.floor(ageOf(newest, checkedAt) / 1000),
    checked_at: iso(checkedAt),
    message,
    ...(fault && source.loaded_at?.place),
  };
}

export function interventionJson({ action, subject, actor, note, acted_at }: Intervention) {
  return { action, subject, actor, reason: note ?? '', at: iso(acted_at) };
}
