import type { Colors } from 'picocolors/types.js';
import type { RunReport } from '../../audit/queries/history/history.ts';
import { type UnitRun, workedOf } from '../../audit/schema/records.ts';
import { type LineLookup, lineLookup } from '../../diagnostics/print.ts';
import { formatCount, formatDuration, listed } from '../../diagnostics/words.ts';
import { describeReason, endedAs } from '../../explain/reasons.ts';
import type { Status } from '../../gates/outcome.ts';
import { append } from '../../manifest/graph.ts';
import { nameWord } from '../../manifest/names.ts';
import { isInDoubt } from '../../run/recover/retry.ts';
import type { Project } from '../project/project.ts';
import { continuedLines } from './lines.ts';
import { evidenceLines } from './reason.ts';
import { paintStatus } from './table.ts';

const MOST_REASONS = 50;
const STATUSES: Status[] = ['success', 'failed', 'skipped', 'cancelled', 'held', 'running', 'queued'];

export function describeCounts(counts: Partial<Record<Status, number>>): string {
  return STATUSES.filter((status) => counts[status])
    .map((status) => `${formatCount(counts[status] ?? 0)} ${status === 'success' ? 'succeeded' : status}`)
    .join(', ');
}

/** Such as "Run 3 failed in 2s: 5 succeeded, 1 failed, 3 skipped." */
export function describeOutcome({ run, transforms }: RunReport): string {
  const counts: Partial<Record<Status, number>> = {};
  for (const { status } of transforms) counts[status] = (counts[status] ?? 0) + 1;
  const revision = run.revision > 1 ? ` (revision ${run.revision})` : '';
  const worked = run.status === 'cancelled' ? null : workedOf(run);
  const length = worked === null ? '' : ` in ${formatDuration(worked)}`;
  return `Run ${run.id}${revision} ${endedAs(run.status)}${length}: ${describeCounts(counts)}.`;
}

/** The close of a run: why each transform did not simply succeed, and what to do next. */
export function runSummary(project: Project, report: RunReport, timeZone: string, colors: Colors): string[] {
  const lineAt = lineLookup(project.root);
  const alike = groupedByReason(report, timeZone);
  const reasons = alike
    .slice(0, MOST_REASONS)
    .flatMap((units) => reasonLines(units, timeZone, lineAt, colors));
  if (alike.length > MOST_REASONS)
    reasons.push(`... and more; \`${project.command(`history --run ${report.run.id}`)}\` lists them all.`);
  const outcome = colors.bold(paintStatus(report.run.status, colors, describeOutcome(report)));
  return [...(reasons.length > 0 ? ['', ...reasons, ''] : []), outcome, ...adviceFor(project, report)];
}

/** Transforms that ended alike for one reason share a line. Failures come first. */
function groupedByReason({ transforms }: RunReport, timeZone: string): UnitRun[][] {
  const alike = new Map<string, UnitRun[]>();
  const rank = ({ status }: UnitRun) => (status === 'failed' ? -1 : STATUSES.indexOf(status));
  for (const unit of transforms.toSorted((a, b) => rank(a) - rank(b))) {
    if (!unit.reason || describeReason(unit.reason, timeZone) === '') continue;
    const own = unit.status === 'failed' || unit.status === 'success' ? unit.name : '';
    append(alike, `${unit.status} ${own} ${describeReason(unit.reason, timeZone)}`, unit);
  }
  return [...alike.values()];
}

function reasonLines(units: UnitRun[], timeZone: string, lineAt: LineLookup, colors: Colors): string[] {
  const { status, reason } = units[0] as UnitRun;
  if (!reason) return [];
  const isWarning = status === 'success' && (reason.kind === 'tests' || reason.warnings !== undefined);
  const label = isWarning ? colors.yellow('warning') : paintStatus(status, colors);
  const names = listed(
    units.map(({ name }) => name),
    20,
  );
  const heading = `${colors.bold(`${label} ${names}`)}: ${continuedLines(describeReason(reason, timeZone))}`;
  return [heading, ...(reason.kind === 'link' ? [] : evidenceLines(reason, lineAt, colors))];
}

/** The retry that goes on with a run. A plain one would leave out what is in doubt, and skip what follows it. */
export function retryWords({ run, transforms }: RunReport): string {
  const doubtful = transforms.filter(isInDoubt).map(({ name }) => nameWord(name, '', '+'));
  return doubtful.length > 0 ? `retry ${run.id} -s ${doubtful.join(' ')}` : `retry ${run.id}`;
}

/** What must be said before `retryWords`, if it repeats something that is in doubt. */
export function cautionOfDoubt({ transforms }: RunReport): string | undefined {
  const doubtful = transforms.filter(isInDoubt).map(({ name }) => name);
  return doubtful.length > 0
    ? `Look at the tables of ${listed(doubtful)}. If it is safe to repeat`
    : undefined;
}

function adviceFor(project: Project, report: RunReport): string[] {
  const { run, transforms } = report;
  const retry = (more = '') => project.command(`retry ${run.id}${more}`);
  const advice: string[] = [];
  const caution = cautionOfDoubt(report);
  if (caution) advice.push(`${caution}: ${project.command(retryWords(report))}`);
  const isOnlyDoubt = caution && transforms.every((unit) => unit.status !== 'failed' || isInDoubt(unit));
  // A gate that judged this run's own failure is mended with it.
  const failedRun = run.status === 'failed' ? run.id : undefined;
  if (transforms.some(({ reason }) => reason?.kind === 'gate' && reason.evidence.run !== failedRun))
    advice.push(`A gate kept transforms from running. To run them all the same: ${retry(' --gates off')}`);
  if (run.resumable)
    advice.push(`The next \`etlcraft tick\` or a scheduler takes it up, as does: ${retry()}`);
  else if (transforms.some(({ reason }) => reason?.kind === 'history-gap' && !reason.isConfirmed))
    advice.push(`Look at the tables, then: ${project.command('confirm')}`);
  else if (isOnlyDoubt) return advice;
  else if (run.status === 'failed') advice.push(`Once it is mended: ${retry()}`);
  else if (run.status === 'cancelled') advice.push(`To go on: ${retry()}`);
  return advice;
}
