import type { RunHistory } from '../../app/records/run-record.ts';
import { quotedLines } from '../../app/text/lines.ts';
import { outputLines } from '../../app/text/reason.ts';
import { describeOutcome } from '../../app/text/summary.ts';
import { columns, firstLine, paintStatus, table } from '../../app/text/table.ts';
import { isOfCommand } from '../../audit/queries/runs/attempts.ts';
import { describeEvidence, describeReason } from '../../explain/reasons.ts';
import { describeConsumption } from '../../explain/record-words.ts';
import { endedUnseen } from '../../gates/worked.ts';
import { describeUnit } from '../../manifest/graph.ts';
import { describeMerge } from '../../run/alerts/notices.ts';
import { describeInterval } from '../../schedule/interval.ts';
import { formatInstant, localTime } from '../../schedule/time.ts';
import type { Cli } from '../cli.ts';
import { interventionLines, lengthOf, RESULT_HEADINGS, resultCells, section } from './history.ts';

export function runRecordLines(cli: Cli, { whole, unit, record, sql, timezone }: RunHistory): string[] {
  const { run, transforms, attempts, decisions, consumptions } = record;
  const clock = (instant: number) => localTime(instant, timezone).slice(5);
  const tick = run.tick_at === null ? '' : `, the tick at ${formatInstant(run.tick_at, timezone)}`;
  const commit = run.git_commit ? `, at git commit ${run.git_commit.slice(0, 12)}` : '';
  const starter = run.settings.started_by ? ` by ${run.settings.started_by}` : '';
  const merge = describeMerge(run, (words) => cli.project.command(words));
  const results = transforms.map((share) => [share.name, ...resultCells(cli, share, timezone)]);
  const gates = decisions.map(({ owner, verdict, evidence, at }) => [
    clock(at),
    `${describeUnit(owner)} on ${describeUnit(evidence.upstream)} (${evidence.type})`,
    `${verdict.replace('_', ' ')}: ${describeEvidence(evidence, timezone)}`,
  ]);
  const consumed = consumptions.map((consumption) => `  ${describeConsumption(consumption, timezone)}`);
  const repeated = [...attempts.values()].filter((list) => list.length > 1).flat();
  const tries = repeated.map(({ transform, status, reason, startedAt, finishedAt }) => [
    clock(startedAt),
    transform,
    paintStatus(status, cli.colors),
    lengthOf(finishedAt === null || endedUnseen(reason) ? null : finishedAt - startedAt),
    reason ? firstLine(describeReason(reason, timezone)) : '',
  ]);
  const intervals = transforms.flatMap(({ name, interval }) =>
    interval ? [[name, describeInterval(interval, timezone)]] : [],
  );
  const ownSql = unit?.kind === 'transform' ? sql.get(unit.name) : undefined;
  const isCommand = unit !== undefined && attempts.get(unit.name)?.some(({ id }) => isOfCommand(id));
  const outputs = transforms.flatMap(({ name, status, reason }) => {
    const isWanted = unit?.kind === 'transform' || status !== 'success';
    return isWanted && reason?.output ? section(`The output of ${name}`, outputLines(reason.output)) : [];
  });
  return [
    cli.colors.bold(describeOutcome(whole)),
    `A ${run.kind} run for ${run.run_date}${tick}; started ${formatInstant(run.started_at, timezone)} (${timezone})${starter}${commit}.`,
    ...(merge ? [merge] : []),
    '',
    ...table(['transform', ...RESULT_HEADINGS], results, cli.colors),
    ...section('Intervals', columns(intervals, '  ')),
    ...section('Gates', columns(gates, '  ')),
    ...section('Consumed', consumed),
    ...section('Attempts', columns(tries, '  ')),
    ...interventionLines(record.interventions, timezone),
    ...section(
      `The ${isCommand ? 'command' : 'SQL'} that it ran`,
      ownSql ? quotedLines(ownSql.trimEnd()) : [],
    ),
    ...outputs,
  ];
}
