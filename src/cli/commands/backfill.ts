import type { RunReport } from '../../audit/history.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { plural, shellWord } from '../../diagnostics/words.ts';
import { assertBackfillable, datesBetween } from '../../run/backfill.ts';
import { type RunRequest, startRun } from '../../run/start.ts';
import { addDays } from '../../schedule/time.ts';
import { dateOf } from '../arguments.ts';
import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { load, parseVars, siteOf } from '../load.ts';
import { exitStatusOf } from '../outcome.ts';
import { printDryRun } from '../print/dry-run.ts';
import { reportJson } from '../print/json.ts';
import { RunSummary } from '../print/summary.ts';
import { whileAttended } from '../runtime.ts';
import { selectNodes } from '../selection.ts';
import type { RunOptions } from './run.ts';

interface BackfillOptions extends RunOptions {
  from: string;
  to: string;
  allowAppend?: boolean;
}

export default async function backfill(cli: Cli, options: BackfillOptions): Promise<number> {
  if (!options.select) {
    const help = 'Name what is to run for each date, such as --select daily_sales+.';
    throw new UsageError('a backfill needs a selection', help);
  }
  const vars = parseVars(options.var);
  const loaded = load(cli, options, vars);
  const site = siteOf(loaded);
  const { timezone } = site.setup;
  const from = dateOf(cli, '--from', options.from, timezone);
  const range = datesBetween(from, dateOf(cli, '--to', options.to, timezone));
  const transforms = await selectNodes(cli, loaded, options);
  assertBackfillable(transforms, options.allowAppend === true);
  const dates = transforms.length > 0 ? range : [];
  const requestFor = (runDate: string): RunRequest => {
    return {
      kind: 'backfill',
      graph: loaded.graph,
      transforms,
      runDate,
      settings: { vars },
      failFast: options.failFast,
    };
  };
  if (options.dryRun) {
    printDryRun(cli, requestFor(from));
    cli.log(`That is the first of ${plural(dates.length, 'date')}.`);
    return EXIT.done;
  }
  const reports: RunReport[] = [];
  const status = await whileAttended(cli, site, options, async (runtime, halt) => {
    for (const date of dates) {
      let report: RunReport | undefined;
      try {
        report = await startRun(runtime, requestFor(date), halt);
      } finally {
        if (!report)
          cli.log(`The backfill stopped at ${date}. To go on from there: ${commandFrom(cli, date, options)}`);
      }
      if (!report) return EXIT.interrupted;
      reports.push(report);
      if (!cli.isJson) cli.print(new RunSummary(cli, site, cli.colors).of(report));
      if (exitStatusOf(report) === EXIT.done) continue;
      // Backfilling that date again would repeat what did succeed.
      const rest = date < options.to ? ` && ${commandFrom(cli, addDays(date, 1), options)}` : '';
      cli.log(
        `The backfill stopped at ${date}. To go on from there: ${cli.command(`retry ${report.run.id}`)}${rest}`,
      );
      return exitStatusOf(report);
    }
    return EXIT.done;
  });
  if (cli.isJson) cli.printJson({ runs: reports.map((report) => reportJson(report, timezone)) });
  else if (status === EXIT.done) cli.print(`Backfilled ${plural(dates.length, 'date')}.`);
  return status;
}

function commandFrom(cli: Cli, from: string, options: BackfillOptions): string {
  const { to, select, exclude, state, allowAppend } = options;
  const flags = Object.entries({ from, to, select, exclude, state, var: options.var });
  const words = flags.flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, ...[value].flat()],
  );
  return cli.command(`backfill ${words.map(shellWord).join(' ')}${allowAppend ? ' --allow-append' : ''}`);
}
