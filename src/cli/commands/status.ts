import { EXIT } from '../../app/exit-status.ts';
import { commandFor, status as statusOfProject } from '../../app/records/status.ts';
import { why as explain } from '../../app/records/why.ts';
import { continuedLines, separated } from '../../app/text/lines.ts';
import { evidenceLines } from '../../app/text/reason.ts';
import { paintStatus, table } from '../../app/text/table.ts';
import { lineLookup } from '../../diagnostics/print.ts';
import { listed, plural } from '../../diagnostics/words.ts';
import { commandWords } from '../../explain/remedies.ts';
import type { ProjectStatus } from '../../explain/status.ts';
import type { Explanation, Step } from '../../explain/why.ts';
import { isLive } from '../../gates/outcome.ts';
import { describeUnit, type Graph } from '../../manifest/graph.ts';
import { describeMissed } from '../../run/alerts/notices.ts';
import { formatInstant } from '../../schedule/time.ts';
import type { Cli } from '../cli.ts';
import { withProgress } from '../with-progress.ts';

const MOST_PROBLEMS = 30;

export async function status(cli: Cli): Promise<number> {
  const result = await withProgress(cli, statusOfProject, {});
  cli.show(result, () => statusLines(cli, result.details.graph, result.details));
  return result.ok ? EXIT.done : EXIT.failed;
}

function statusLines(
  cli: Cli,
  graph: Graph,
  { groups, problems, sources, missed, unattended }: ProjectStatus,
): string[] {
  const { colors } = cli;
  const { timezone } = graph.manifest;
  const when = (instant: number | undefined) =>
    instant === undefined ? '-' : formatInstant(instant, timezone);
  // No scheduler works in an environment.
  const hasTicks = !graph.manifest.environment;
  const rows = groups.map(({ name, lastRun, nextTick, paused }) => [
    name,
    lastRun ? `${paintStatus(lastRun.status, colors)} in run ${lastRun.run}` : 'never',
    when(lastRun?.finishedAt ?? lastRun?.queuedAt),
    ...(hasTicks ? [when(nextTick)] : []),
    describePaused(graph, name, paused),
  ]);
  const headers = ['group', 'last run', `at (${timezone})`, ...(hasTicks ? ['next tick'] : []), 'paused'];
  const lines = [...table(headers, rows, colors), ''];
  for (const ticks of missed) lines.push(`${colors.yellow('missed')}: ${describeMissed(ticks, timezone)}`);
  for (const { message, checkedAt } of sources.filter(({ status }) => status === 'warn'))
    lines.push(`${colors.yellow('warn')}: ${message}, as checked on ${when(checkedAt)}`);
  const fresh = sources.filter(({ status }) => status === 'fresh');
  if (fresh.length > 0) {
    const oldest = Math.min(...fresh.map(({ checkedAt }) => checkedAt));
    lines.push(
      `${colors.green('fresh')}: ${listed(fresh.map(({ table }) => table))}, as checked on ${when(oldest)}`,
    );
  }
  for (const { kind, message } of problems.slice(0, MOST_PROBLEMS))
    lines.push(`${colors.red(kind)}: ${continuedLines(message)}`);
  if (problems.length > MOST_PROBLEMS) lines.push(`... and ${problems.length - MOST_PROBLEMS} more`);
  const first = problems.find(({ unit }) => unit)?.unit;
  if (first) lines.push(`For the cause and the cure: ${cli.project.command(commandFor(first, graph))}`);
  if (problems.some(({ source }) => source))
    lines.push(`To check the sources now: ${cli.project.command('freshness')}`);
  if (problems.length === 0) lines.push('Nothing stands failed, and nothing is overdue.');
  if (unattended && hasTicks)
    lines.push(
      'No scheduler has seen these schedules yet. Start `etlcraft scheduler`, or call `etlcraft tick` from cron.',
    );
  return lines;
}

function describePaused(graph: Graph, group: string, paused: string[]): string {
  if (paused.length > 0 && paused.length === graph.members(group).length) return 'all';
  return paused.length > 3
    ? plural(paused.length, 'transform')
    : paused.map((id) => graph.shortName(id)).join(', ');
}

/** Of a longer chain, the steps nearest to each end are shown. */
const STEPS_AT_EACH_END = 6;

export async function why(cli: Cli, _options: object, name: string) {
  const result = await withProgress(cli, explain, { name });
  cli.show(result, () => whyLines(cli, result.details, result.details.timezone));
}

function whyLines({ colors, project }: Cli, explanation: Explanation, timezone: string): string[] {
  const { unit, steps, notes, remedies, nextRun } = explanation;
  const lineAt = lineLookup(project.root);
  const stepLines = ({ summary, status, reason, because, isEdited }: Step, index: number) => {
    const hasMovedOn = status === 'success' || isLive(status);
    const lead = index === 0 ? '' : hasMovedOn ? 'since then, ' : 'because ';
    const end = because ? `: ${continuedLines(because)}` : index === steps.length - 1 ? '.' : '';
    const heading = `${lead}${colors.bold(paintStatus(status, colors, summary))}${end}`;
    if (!reason) return [heading];
    if (!isEdited) return [heading, ...evidenceLines(reason, lineAt, colors)];
    const edited = `  ${colors.bold('note')}: the file has changed since`;
    return [heading, ...evidenceLines(reason, () => undefined, colors), edited];
  };
  const chain = steps.map(stepLines);
  const hidden = chain.length - 2 * STEPS_AT_EACH_END;
  if (hidden > 1) chain.splice(STEPS_AT_EACH_END, hidden, [`... through ${hidden} more ...`]);
  const paragraphs = [
    chain.length > 0 ? chain.flat() : [`${describeUnit(unit)} has not been in a manual or scheduled run.`],
    notes.map(continuedLines),
    remedies.flatMap(({ advice, commands }) => [
      `${advice}:`,
      ...commands.map((command) => `  ${project.command(commandWords(command))}`),
    ]),
    [
      nextRun === undefined
        ? 'No tick is going to run it.'
        : `It runs next at ${formatInstant(nextRun, timezone)} (${timezone}).`,
    ],
  ];
  return separated(paragraphs);
}
