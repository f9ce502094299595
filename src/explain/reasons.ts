import type { Run } from '../audit/schema/records.ts';
import { formatDuration, listed, plural, shellWord } from '../diagnostics/words.ts';
import type { Unmet } from '../gates/links.ts';
import {
  type Evidence,
  type Interruption,
  onlyWarns,
  type Reason,
  type TestFailure,
  type UnknownCommits,
  type Warning,
} from '../gates/reason.ts';
import { describeUnit } from '../manifest/graph.ts';
import type { DependencyType } from '../manifest/types.ts';
import { formatInstant, localClock } from '../schedule/time.ts';
import { describeSighting } from './source-words.ts';

const INTERRUPTIONS: Record<Interruption, string> = {
  signal: 'the run was interrupted',
  cancel: 'the run was cancelled with `etlcraft cancel`',
  shutdown: 'the scheduler was shut down',
  crash: 'the process that owned the run died',
};

const WANTED: Record<DependencyType, string> = {
  success: 'a new successful run',
  failure: 'a new failed run',
  always: 'a new finished run',
  has_data: 'a new run with data',
};

/** One sentence, without its full stop, that can follow "because". */
export function describeReason(reason: Reason, timeZone: string): string {
  const warnings = (reason.warnings ?? []).map(describeWarning);
  const text = (reason.kind === 'warnings' ? warnings : [describeKind(reason, timeZone), ...warnings]).join(
    '; ',
  );
  return reason.partial ? `${text} (it ran outside a transaction, so some of its changes may stand)` : text;
}

/** Takes out of a reason what only warns, and so is not why the transform ended as it did. */
export function separateWarnings(reason: Reason): { rest: Reason; warnings: string[] } {
  const warnings = (reason.warnings ?? []).map(describeWarning);
  if (reason.kind !== 'tests') return { rest: { ...reason, warnings: [] }, warnings };
  return {
    rest: { ...reason, warnings: [], failures: reason.failures.filter((failure) => !onlyWarns(failure)) },
    warnings: [...reason.failures.filter(onlyWarns).map(describeTestFailure), ...warnings],
  };
}

export function describeWarning(warning: Warning): string {
  switch (warning.kind) {
    case 'appended-again': {
      const { run, date, certain } = warning;
      const earlier = certain ? `has appended for ${date} already` : `may have appended for ${date}`;
      return `run ${run} ${earlier}; unless its SQL leaves them out, it appends its rows a second time`;
    }
    case 'column-order':
      return `${warning.table} has its columns in the order (${warning.columns.join(', ')}), not as written, because what depends on it keeps it from being made anew; write them in that order, or drop the table and run again`;
    case 'dropped-from-environment':
      return `it dropped what stood in its way in the environment ${warning.environment}: ${warning.objects.join(', ')}`;
    case 'table-gone':
      return `it succeeded in run ${warning.run}, but ${warning.table} is gone, so it starts anew without the rows that it had gathered`;
    case 'nothing-to-rename':
      return `there is no ${warning.from} to rename, so ${warning.to} starts without its rows`;
    case 'views-left-behind':
      return `${warning.from} is now ${warning.to}, and these views fail until they are made again with that name: ${warning.views.join(', ')}`;
    case 'not-granted':
      return `${warning.table} did not get its \`grants\`: ${warning.cause}`;
    case 'schema-closed':
      return `${warning.table} is granted to a role that may not use its schema; to let it in: ${warning.statements.join('; ')}`;
    case 'left-processes':
      return 'the command left processes running, which were ended; to let them finish, end it with `wait`';
    case 'unreadable-row-count':
      return 'ETLCRAFT_ROWS_FILE held something other than one whole number, so no rows are counted';
    case 'not-written':
      return `${warning.table} is under \`writes\`, but the target's warehouse has no such table after the command`;
    case 'columns-changed': {
      const changes = [
        ...warning.added.map((name) => `added ${name}`),
        ...warning.dropped.map((name) => `dropped ${name}`),
        ...warning.widened.map(({ name, from, to }) => `widened ${name} from ${from} to ${to}`),
      ];
      return `it changed the columns of ${warning.table}: ${changes.join(', ')}`;
    }
    case 'columns-unfilled':
      return `its query no longer returns ${warning.columns.join(', ')}, which ${warning.table} keeps, as null in new rows`;
    case 'went-back':
      return `it kept the current version of ${plural(warning.keys, 'key')} whose ${warning.column} has gone back; to record such changes too, set \`check_columns\``;
    case 'refresh-refused':
      return `--full-refresh did not rebuild it, since it ${warning.isSnapshot ? 'is a snapshot' : 'has `full_refresh: false`'}`;
    case 'rows-outside':
      return `it left out ${plural(warning.rows, 'row')} of its query, whose ${warning.column} is null or outside the interval`;
    case 'interval-held':
      return `its interval has no new time in it, since it may not pass ${warning.upstream}, which ${warning.hasRun ? 'has come no further' : 'has completed no interval yet'}`;
    case 'interval-adopted':
      return `${warning.table} has rows and no record of an interval, so it goes on from \`start\``;
    case 'interval-restarted':
      return `${warning.table} has been emptied, so its intervals begin again from \`start\``;
    case 'not-refreshed':
      return `its SQL only appends to ${warning.table}, so it goes on from its last interval; to refresh that table, empty it first`;
    case 'backfill-ahead':
      return `this interval reaches past the last end of ${warning.table}, so the next run appends some of these rows again`;
    case 'interval-missed':
      return `${warning.table} holds only its latest interval, which starts after this one does, so rows are missing; make it incremental with \`time_column\`, and run both with --full-refresh`;
    case 'interval-ahead':
      return `all that it reads was built before its interval ends, by ${listed(warning.upstreams)}, and no later interval takes the rows of the time between; run them together, and backfill this interval`;
    case 'interval-repeated':
      return `run ${warning.run} stopped half way outside a transaction, and may have appended some of this interval's rows already`;
    case 'stays-empty':
      return `${warning.table} is empty and stays so: it could not be built whole, and a filter on its max() lets no row in unless it uses coalesce`;
  }
}

export function describeHistoryGap({ first, last, commits }: UnknownCommits, timeZone: string): string {
  const when = (instant: number) => formatInstant(instant, timeZone);
  const span = when(first) === when(last) ? `at ${when(first)}` : `from ${when(first)} to ${when(last)}`;
  return `the warehouse has ${plural(commits, 'commit')} ${span} that the audit store does not know, as if the store was restored from a copy`;
}

function describeKind(reason: Exclude<Reason, { kind: 'warnings' }>, timeZone: string): string {
  switch (reason.kind) {
    case 'error':
    case 'unavailable':
      return reason.message;
    case 'tests':
      return reason.failures.map(describeTestFailure).join('; ');
    case 'timeout':
      return `it was stopped at its timeout of ${formatDuration(reason.ms)}`;
    case 'link':
      return describeLink(reason);
    case 'gate': {
      const whose = reason.owner.kind === 'group' ? `the gate of group ${reason.owner.name}` : 'its gate';
      const { type, upstream } = reason.evidence;
      const wanted = upstream.kind === 'source' ? 'new rows' : WANTED[type];
      return `${whose} asks for ${wanted} of ${describeUnit(upstream)}, and ${describeEvidence(reason.evidence, timeZone)}`;
    }
    case 'held':
      return `the root ${reason.root} has its first tick of the day at ${localClock(reason.until, timeZone)}`;
    case 'interrupted':
      return INTERRUPTIONS[reason.by];
    case 'fail-fast':
      return `${reason.after} failed, and --fail-fast stopped the run`;
    case 'in-doubt':
      return 'it was cut off outside a transaction, so what it changed is unknown, and it is not repeated unasked';
    case 'recovered':
      return 'its commit marker shows that it committed before it was cut off';
    case 'done-since':
      return `run ${reason.run} has built it for ${reason.date} since, so it was not repeated`;
    case 'history-gap': {
      const wayOn = reason.isConfirmed
        ? 'if they lack the rows of this tick, retry its run'
        : `then let appends go on with \`etlcraft confirm --target ${shellWord(reason.target)}\``;
      return `${describeHistoryGap(reason, timeZone)}, so appending might double rows. Look at its tables; ${wayOn}`;
    }
    case 'removed':
      return 'it is no longer in the project';
    case 'marked':
      return `it was marked so: ${reason.note}`;
  }
}

export function describeTestFailure({ test, count, error, severity }: TestFailure): string {
  if (error !== undefined) return `the test ${test} could not run: ${error}`;
  return `the test ${test} ${severity === 'warn' ? 'warns of' : 'failed on'} ${plural(count, 'row')}`;
}

function describeLink({ upstream, type, found }: Extract<Reason, { kind: 'link' }>): string {
  if (found === 'never-ran') {
    const tables = type === 'success' || type === 'always' ? ', and its tables do not exist' : '';
    return `${upstream} has no result on record${tables}`;
  }
  if (found === 'not-new') {
    return `${upstream} has no ${type === 'failure' ? 'failure' : 'new data'} since this last succeeded`;
  }
  if (type === 'failure') return `it runs only when ${upstream} fails, and that ${endedAs(found)}`;
  return found === 'success' ? `${upstream} changed no rows` : `${upstream} ${endedAs(found)}`;
}

export function endedAs(status: Unmet['found']): string {
  if (status === 'success') return 'succeeded';
  if (status === 'failed') return 'failed';
  return status === 'queued' || status === 'running' ? `is ${status}` : `was ${status}`;
}

export function describeEvidence(
  { finding, run, revision, type, source }: Evidence,
  timeZone: string,
): string {
  if (source) return describeSighting(finding, source, timeZone);
  const judged = `run ${run}${(revision ?? 1) > 1 ? ` (revision ${revision})` : ''}`;
  switch (finding.is) {
    case 'new':
      return `${judged} is new`;
    case 'unchecked':
      return 'gates are off';
    case 'in-progress':
      return `${judged} is still in progress`;
    case 'never-ran':
    case 'unreadable':
      return 'it has no finished run';
    case 'wrong-result':
      return `its latest, ${judged}, ${type === 'has_data' && finding.status === 'success' ? 'changed no rows' : endedAs(finding.status)}`;
    case 'standing-failure':
      return `${finding.transform} stands failed since run ${finding.run}`;
    case 'consumed':
      return `its latest, ${judged}, was already used by run ${finding.by}`;
    case 'reserved':
      return `its latest, ${judged}, is being used by run ${finding.by}`;
  }
}

export function describeOwner(run: Run): string {
  return `process ${run.pid} on ${run.host?.split(' ')[0]}`;
}
