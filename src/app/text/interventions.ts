// What the commands and the page say once a person has stepped in.

import type { Run } from '../../audit/schema/records.ts';
import { listed } from '../../diagnostics/words.ts';
import { describeOwner, endedAs } from '../../explain/reasons.ts';
import { describeUnit, type Unit } from '../../manifest/graph.ts';
import { nameWord } from '../../manifest/names.ts';
import type { ChangedUpstream } from '../../run/recover/changed-upstreams.ts';
import { type Context, warn } from '../context.ts';
import type { Project } from '../project/project.ts';

export function describePause({ unit, isNew }: { unit: Unit; isNew: boolean }): string {
  const name = describeUnit(unit);
  return isNew ? `Paused ${name}: ticks leave it out.` : `${name} was paused already.`;
}

export function describeResume({ unit, wasPaused }: { unit: Unit; wasPaused: boolean }): string {
  const name = describeUnit(unit);
  return wasPaused ? `Resumed ${name}.` : `${name} was not paused by \`etlcraft pause\`.`;
}

export function warnOfStillPaused(project: Project, ids: string[], context: Context): void {
  const [first] = ids;
  if (first === undefined) return;
  const help = `\`${project.command(`why ${nameWord(first)}`)}\` says by what.`;
  warn(context, `still paused: ${listed(ids)}`, help);
}

export function describeCancel(run: Run): string {
  if (run.finished_at !== null) return `Run ${run.id} ${endedAs(run.status)}.`;
  return `Run ${run.id} is to stop, but ${describeOwner(run)} has not ended it yet.`;
}

/** `rest` is the words of the command for the dates that a retried run's backfill never reached. */
export function warnOfRestOfBackfill(
  project: Project,
  date: string,
  rest: string | undefined,
  context: Context,
): void {
  if (rest) warn(context, `the backfill stopped at ${date}`, `For its other dates: ${project.command(rest)}`);
}

export function warnOfChangedUpstreams(
  project: Project,
  run: number,
  changed: ChangedUpstream[],
  context: Context,
): void {
  if (changed.length === 0) return;
  const ids = changed.map(({ id }) => id);
  const files = listed([...new Set(changed.map(({ file }) => file))]);
  const command = project.command(`retry ${run} -s ${ids.map((id) => nameWord(id, '', '+')).join(' ')}`);
  warn(
    context,
    `this retry leaves out ${listed(ids)}, which succeeded in run ${run} before a change to ${files}`,
    `To build with the change, and repeat what is downstream: ${command}`,
  );
}
