import * as app from '../../app/scheduling/interventions.ts';
import {
  describeCancel,
  describePause,
  describeResume,
  warnOfStillPaused,
} from '../../app/text/interventions.ts';
import { describeHistoryGap } from '../../explain/reasons.ts';
import { describeUnit } from '../../manifest/graph.ts';
import type { Cli } from '../cli.ts';
import { withProgress } from '../with-progress.ts';

export async function pause(cli: Cli, { reason }: app.Intervention, names: string[]) {
  const result = await withProgress(cli, app.pause, { names, reason });
  cli.show(result, () => result.details.map(describePause));
}

export async function resume(cli: Cli, { reason }: app.Intervention, names: string[]) {
  const result = await withProgress(cli, app.resume, { names, reason });
  cli.show(result, () => result.details.map(describeResume));
  warnOfStillPaused(cli.project, result.still_paused, cli.log);
}

export async function cancel(cli: Cli, { reason }: app.Intervention, id: string) {
  const result = await withProgress(cli, app.cancel, { run: id, reason });
  cli.show(result, () => describeCancel(result.details));
}

export async function confirm(cli: Cli, options: app.Intervention) {
  const result = await withProgress(cli, app.confirm, options);
  const { gaps, timezone } = result.details;
  cli.show(result, () => {
    if (gaps.length === 0)
      return 'There is nothing to confirm: no commit that the audit store lacks is stopping appends.';
    return [
      ...gaps.map((gap) => `Confirmed: ${describeHistoryGap(gap, timezone)}.`),
      'Later ticks append again. A tick from before then, or one that was stopped, does not by itself.',
      `If the tables lack its rows: ${cli.project.command('retry RUN')}`,
    ];
  });
}

export async function mark(cli: Cli, options: app.MarkRequest, name: string) {
  const result = await withProgress(cli, app.mark, { ...options, name });
  const marked = describeUnit(result.details.unit);
  cli.show(result, () => `Recorded run ${result.run}: ${marked} is marked ${options.status}.`);
}
