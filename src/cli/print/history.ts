import type { ProjectHistory, UnitHistory } from '../../app/records/history.ts';
import { describeCounts } from '../../app/text/summary.ts';
import { columns, firstLine, paintStatus, table } from '../../app/text/table.ts';
import type { Intervention } from '../../audit/queries/scheduling/interventions.ts';
import { type UnitRun, workedOf } from '../../audit/schema/records.ts';
import { formatCount, formatDuration } from '../../diagnostics/words.ts';
import { describeReason } from '../../explain/reasons.ts';
import { describeIntervention } from '../../explain/record-words.ts';
import { describeUnit } from '../../manifest/graph.ts';
import { describeMissed } from '../../run/alerts/notices.ts';
import { describeInterval } from '../../schedule/interval.ts';
import { formatInstant } from '../../schedule/time.ts';
import type { Cli } from '../cli.ts';

export function projectHistoryLines(
  cli: Cli,
  { runs, interventions, missed, timezone }: ProjectHistory,
): string[] {
  const hasStarters = runs.some(({ run }) => run.settings.started_by);
  const rows = runs.map(({ run, counts }) => [
    runLabel(run.id, run.revision),
    run.kind,
    run.run_date,
    formatInstant(run.started_at, timezone),
    lengthOf(workedOf(run)),
    paintStatus(run.status, cli.colors),
    describeCounts(counts),
    ...(hasStarters ? [run.settings.started_by ?? ''] : []),
  ]);
  const headings = ['run', 'kind', 'date', `started (${timezone})`, 'took', 'status', 'transforms'];
  if (hasStarters) headings.push('by');
  return [
    ...(rows.length > 0 ? table(headings, rows, cli.colors) : ['Nothing has run yet.']),
    ...section(
      'Missed',
      missed.map((ticks) => `  ${describeMissed(ticks, timezone)}`),
    ),
    ...interventionLines(interventions, timezone),
  ];
}

export function unitHistoryLines(cli: Cli, { unit, shares, interventions, timezone }: UnitHistory): string[] {
  const hasIntervals = shares.some(({ share }) => share.interval);
  const rows = shares.map(({ share, run }) => [
    runLabel(share.run, share.revision),
    run?.kind ?? '',
    run?.run_date ?? '',
    formatInstant(share.startedAt ?? share.queuedAt, timezone),
    ...(hasIntervals ? [share.interval ? describeInterval(share.interval, timezone) : ''] : []),
    ...resultCells(cli, share, timezone),
  ]);
  const headings = [
    'run',
    'kind',
    'date',
    `at (${timezone})`,
    ...(hasIntervals ? ['interval'] : []),
    ...RESULT_HEADINGS,
  ];
  return [
    ...(rows.length > 0
      ? table(headings, rows, cli.colors)
      : [`${describeUnit(unit)} has not been in any run.`]),
    ...interventionLines(interventions, timezone),
  ];
}

export function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', `${title}:`, ...lines] : [];
}

export const RESULT_HEADINGS = ['status', 'rows', 'took', 'reason'];

export function resultCells(
  { colors }: Cli,
  { status, rows, reason, worked }: UnitRun,
  timeZone: string,
): string[] {
  return [
    paintStatus(status, colors),
    rows === null ? '' : formatCount(rows),
    lengthOf(worked),
    reason ? firstLine(describeReason(reason, timeZone)) : '',
  ];
}

export function lengthOf(ms: number | null): string {
  return ms === null ? '' : formatDuration(ms);
}

function runLabel(run: number, revision: number): string {
  return revision > 1 ? `${run} (rev ${revision})` : String(run);
}

export function interventionLines(interventions: Intervention[], timeZone: string): string[] {
  const rows = interventions.map((intervention) => {
    const { actor, note, acted_at } = intervention;
    const what = describeIntervention(intervention);
    return [formatInstant(acted_at, timeZone), actor, note ? `${what}: ${firstLine(note)}` : what];
  });
  return section('Stepped in', columns(rows, '  '));
}
