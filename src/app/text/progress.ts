import type { Run, UnitRun } from '../../audit/schema/records.ts';
import { continued, formatDuration, listed, plural } from '../../diagnostics/words.ts';
import { describeEvidence, describeReason, describeWarning, endedAs } from '../../explain/reasons.ts';
import type { Reason } from '../../gates/reason.ts';
import { describeUnit } from '../../manifest/graph.ts';
import type { Setup } from '../../manifest/types.ts';
import { describeMerge, describeMissed } from '../../run/alerts/notices.ts';
import type { RunEvent } from '../../run/events.ts';
import { describeInterval } from '../../schedule/interval.ts';
import { formatInstant, localClock, localTime } from '../../schedule/time.ts';
import type { Message, Progress } from '../context.ts';
import { joinLines } from './lines.ts';
import type { Log } from './log.ts';
import { cautionOfDoubt, describeOutcome, retryWords, runSummary } from './summary.ts';
import { firstLine, paintStatus } from './table.ts';

const LABEL_WIDTH = 'cancelled'.length;
const MOST_EARLIER_TABLES = 20;

type Printer = { log: Log; setup: Setup; unattended: boolean };

/** Writes what a use case emits to a log. With `hasLiveLine`, the start of a transform is shown there instead. */
export function logProgress(log: Log, event: Message | Progress, hasLiveLine = false): void {
  if (event.type === 'runtime') {
    if (hasLiveLine && event.event.type === 'transform-started') return;
    const text = describe({ ...event, log }, event.event);
    if (text !== undefined) log.print(text);
  } else if (event.type !== 'backfilled' && event.type !== 'tested') {
    log.emit(event);
  }
}

function describe(printer: Printer, event: RunEvent): string | undefined {
  const { log, setup, unattended } = printer;
  switch (event.type) {
    case 'run-started':
      return runStarted(printer, event.run, event.transforms);
    case 'run-ended':
      if (!unattended) return undefined;
      return joinLines(runSummary(log.project, event.report, setup.timezone, log.colors));
    case 'run-recovered':
      return runRecovered(printer, event);
    case 'history-gap': {
      const help = `Scheduled appends are stopped. Look at their tables, then: ${log.project.command('confirm')}`;
      return log.format('warning', event.message, help);
    }
    case 'transform-started':
      return line(printer, event.run, 'start', event.id);
    case 'transform-warning':
      return log.format('warning', `${event.id}: ${describeWarning(event.warning)}`, helpFor(printer, event));
    case 'command-output': {
      const prefix = line(printer, event.run, '', log.colors.dim(`${event.id} |`));
      return joinLines(event.lines.map((text) => `${prefix} ${text}`));
    }
    case 'transform-ended':
      return transformEnded(printer, event.result);
    case 'retrying': {
      const text = `${event.id} in ${formatDuration(event.delay)}${because(printer, event.reason)}`;
      return line(printer, event.run, 'retry', text);
    }
    case 'seed-loaded': {
      const assumed = event.assumed?.length ? `; assumed: ${event.assumed.join('; ')}` : '';
      return line(printer, undefined, 'seed', `${event.table} (${plural(event.rows, 'row')})${assumed}`);
    }
    case 'table-renamed':
      return line(printer, undefined, 'rename', `${event.from} to ${event.to}`);
    case 'taken-from-earlier':
      return event.tables.length > 0 ? takenFromEarlier(printer, event) : undefined;
    case 'copied-to-environment': {
      const rows = event.rows === null ? '' : ` (${plural(event.rows, 'row')})`;
      return line(printer, undefined, 'copy', `${event.table} from the target${rows}`);
    }
    case 'created-in-environment':
      return line(printer, undefined, 'create', `${event.name}, so that it reads the environment's tables`);
    case 'waiting-for-upstream': {
      const { upstream, lookAt } = event;
      const look = lookAt === undefined ? '' : `; next look in ${formatDuration(lookAt - log.project.now())}`;
      const state = `${describeUnit(upstream)}, which ${endedAs(upstream.status)} in run ${upstream.run}`;
      return line(printer, event.run, 'wait', `${describeUnit(event.unit)} waits for ${state}${look}`);
    }
    case 'waiting-for-source':
      return waitingForSource(printer, event);
    case 'waiting-for-table': {
      const text = `${event.id} waits while run ${event.holder} writes ${event.table}`;
      return line(printer, event.run, 'wait', text);
    }
    case 'waiting-for-lock':
      return line(printer, event.run, 'wait', `${event.id} waits ${event.cause}`);
    case 'waiting-for-warehouse':
      return line(
        printer,
        undefined,
        'wait',
        continued(event.message, `waiting up to ${formatDuration(event.waitMs)}`),
      );
    case 'gate-bypassed': {
      const gate = `the gate of ${describeUnit(event.unit)} on ${describeUnit(event.evidence.upstream)}`;
      return line(
        printer,
        event.run,
        'bypassed',
        `${gate}: ${describeEvidence(event.evidence, setup.timezone)}`,
      );
    }
    case 'ticks-missed':
      return log.format('warning', describeMissed(event.ticks, setup.timezone));
    case 'warning':
      return log.format('warning', event.message, event.help);
  }
}

function waitingForSource(
  printer: Printer,
  event: Extract<RunEvent, { type: 'waiting-for-source' }>,
): string {
  const { unit, evidence, isSame, lookAt, until } = event;
  const { timezone } = printer.setup;
  const wait = `${describeUnit(unit)} waits until ${localClock(until, timezone)} for new rows of ${describeUnit(evidence.upstream)}`;
  const found = isSame ? '' : `: ${describeEvidence(evidence, timezone)}`;
  const wayOn = isSame || printer.unattended ? '' : ' (--gates off does not wait)';
  const look = `next look in ${formatDuration(Math.max(0, lookAt - printer.log.project.now()))}`;
  return line(printer, event.run, 'wait', `${wait}${found}; ${look}${wayOn}`);
}

function runStarted(printer: Printer, run: Run, transforms: number): string {
  const when =
    run.tick_at === null ? run.run_date : `the tick at ${formatInstant(run.tick_at, printer.setup.timezone)}`;
  const verb = run.reopenings > 0 ? 'reopened' : 'started';
  const { target, environment } = printer.setup;
  const where = `${environment ? `in environment ${environment.spelling} of` : 'on'} target ${target.name}`;
  const what = `${plural(transforms, 'transform')} for ${when}, ${where}`;
  const text = `${stamp(printer)} ${printer.log.colors.bold(`Run ${run.id} ${verb}`)}: ${what}`;
  const merge = describeMerge(run, (words) => printer.log.project.command(words));
  return merge ? joinLines([text, printer.log.format('warning', merge)]) : text;
}

/** The oldest come first, since they are the likeliest to be stale. */
function takenFromEarlier(
  printer: Printer,
  { tables }: Extract<RunEvent, { type: 'taken-from-earlier' }>,
): string {
  const source = `an earlier run of ${printer.setup.environment?.spelling}`;
  const oldestFirst = tables.toSorted((a, b) => (a.written?.at ?? 0) - (b.written?.at ?? 0));
  const lines = oldestFirst.slice(0, MOST_EARLIER_TABLES).map(({ name, written }) => {
    const age =
      written &&
      `, ${written.how} ${formatDuration(Math.max(0, printer.log.project.now() - written.at))} ago`;
    return `${name} from ${source}${age ?? ''}`;
  });
  if (tables.length > lines.length) lines.push(`and ${tables.length - lines.length} newer ones`);
  return joinLines(lines.map((text) => line(printer, undefined, 'use', text)));
}

function runRecovered(
  printer: Printer,
  { report, appended, rest }: Extract<RunEvent, { type: 'run-recovered' }>,
): string {
  const { status, resumable, run_date } = report.run;
  const sentences = [`closed a run whose process had died. ${describeOutcome(report)}`];
  if (appended.length > 0 && !resumable)
    sentences.push(`${listed(appended)} had appended for ${run_date}, and a new run would append again.`);
  const commands = [...(status === 'success' ? [] : [retryWords(report)]), ...(rest ? [rest] : [])];
  const text = commands.map((words) => printer.log.project.command(words)).join(' && ');
  const lead = cautionOfDoubt(report) ?? 'To go on without repeating what succeeded';
  const help = resumable || text === '' ? undefined : `${lead}: ${text}`;
  return printer.log.format('warning', sentences.join(' '), help);
}

function helpFor(
  printer: Printer,
  { warning }: Extract<RunEvent, { type: 'transform-warning' }>,
): string | undefined {
  if (warning.kind === 'appended-again')
    return "To make it safe to repeat, delete the date's rows first, or give it `partition_by` or `unique_key`.";
  if (warning.kind !== 'table-gone') return undefined;
  return `Restore the table, or load its dates again with \`${printer.log.project.command('backfill')}\`.`;
}

function transformEnded(printer: Printer, result: UnitRun): string {
  const { run, name, status, rows, reason, worked, interval } = result;
  const facts = [
    ...(rows === null ? [] : [plural(rows, 'row')]),
    ...(worked === null ? [] : [formatDuration(worked)]),
    ...(interval ? [`interval ${describeInterval(interval, printer.setup.timezone)}`] : []),
  ];
  const details = facts.length > 0 ? printer.log.colors.dim(` (${facts.join(', ')})`) : '';
  const label = paintStatus(status, printer.log.colors, status.padEnd(LABEL_WIDTH));
  return line(printer, run, label, `${name}${details}${because(printer, reason)}`);
}

function because(printer: Printer, reason: Reason | undefined): string {
  const text = reason && firstLine(describeReason(reason, printer.setup.timezone));
  return text ? `: ${text}` : '';
}

function line(printer: Printer, run: number | undefined, label: string, text: string): string {
  const whose = printer.unattended && run !== undefined ? ` run ${run}` : '';
  return `${stamp(printer)}${whose} ${label.padEnd(LABEL_WIDTH)} ${text}`;
}

function stamp(printer: Printer): string {
  const time = localTime(printer.log.project.now(), printer.setup.timezone);
  return printer.log.colors.dim(printer.unattended ? time : time.slice(11));
}
