import { EXIT } from '../../app/exit-status.ts';
import * as app from '../../app/scheduling/scheduler.ts';
import { describeOutcome } from '../../app/text/summary.ts';
import { StoreReplaced } from '../../audit/drivers/driver.ts';
import { continued } from '../../diagnostics/words.ts';
import { formatInstant } from '../../schedule/time.ts';
import type { Cli } from '../cli.ts';
import { withProgress } from '../with-progress.ts';

export async function tick(cli: Cli, options: app.TickRequest): Promise<number> {
  const result = await withProgress(cli, app.tick, options);
  const { reports, fault, now, timezone, exitStatus } = result.details;
  if (fault instanceof StoreReplaced) cli.log.failure(fault);
  else if (fault) cli.log.report('error', continued(fault.message, 'ticks stay due'), fault.help);
  cli.show(result, () => reports.map(describeOutcome));
  // Only on a terminal, because cron would send it by mail.
  if (reports.length === 0 && !fault && !cli.isJson && cli.isTerminal(cli.io.stderr))
    cli.log.print(`Nothing was started at ${formatInstant(now, timezone)}.`);
  return exitStatus;
}

export async function scheduler(cli: Cli, options: app.TickRequest): Promise<number> {
  const { wasAborted } = await withProgress(cli, app.scheduler, options);
  cli.log.print('The scheduler has stopped.');
  return wasAborted ? EXIT.interrupted : EXIT.done;
}
