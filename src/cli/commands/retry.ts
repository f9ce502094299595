import { type RunReport, recentRuns, reportOf } from '../../audit/history.ts';
import type { Run, UnitRun } from '../../audit/records.ts';
import type { Reader } from '../../audit/store.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { listed, shellWord } from '../../diagnostics/words.ts';
import { assertReopenable, reopen, superseded, unfinished } from '../../run/retry.ts';
import { performRun } from '../../run/runner.ts';
import { runIdOf } from '../arguments.ts';
import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { type Loaded, load, loadSite, parseVars } from '../load.ts';
import { conclude } from '../outcome.ts';
import { whileAttended } from '../runtime.ts';
import { selectNodes } from '../selection.ts';
import { actorOf } from '../store.ts';
import type { RunOptions } from './run.ts';

export default async function retry(
  cli: Cli,
  options: RunOptions,
  typed: string | undefined,
): Promise<number> {
  const id = typed === undefined ? undefined : runIdOf(typed);
  const site = loadSite(cli, options);
  return whileAttended(cli, site, options, async (runtime, halt) => {
    const report = await runtime.store.read((reader) => runToRetry(reader, id));
    const { run } = report;
    assertReopenable(run);
    const vars = { ...run.settings.vars, ...parseVars(options.var) };
    const loaded = load(cli, options, vars);
    const isAsked = id !== undefined || options.select !== undefined || run.status !== 'success';
    const again = isAsked ? await toRepeat(cli, loaded, report, options) : [];
    if (again.length === 0) {
      cli.log(`There is nothing to retry in run ${run.id}.`);
      return conclude(cli, site, report) === EXIT.done ? EXIT.done : EXIT.failed;
    }
    const outdated = await runtime.store.read((reader) => superseded(reader, loaded.graph, run, again));
    guardNewerTables(cli, run, outdated, options.select !== undefined);
    warnOfAppends(cli, loaded, again);
    await runtime.connections.probe(halt.stopping);
    if (halt.stopping.aborted) return EXIT.interrupted;
    const { gates = run.settings.gates, fullRefresh = run.settings.full_refresh, failFast } = options;
    const overrides = { gates, full_refresh: fullRefresh };
    const work = await reopen(runtime, {
      graph: loaded.graph,
      report,
      again,
      vars,
      overrides,
      who: actorOf(cli),
    });
    if (!work) {
      const help = `See \`${cli.command(`history --run ${run.id}`)}\`.`;
      throw new UsageError(`another process has just reopened run ${run.id}`, help);
    }
    return conclude(cli, site, await performRun(runtime, { ...work, failFast }, halt));
  });
}

async function runToRetry(reader: Reader, id: number | undefined): Promise<RunReport> {
  if (id !== undefined) return reportOf(reader, id);
  // A mark is often made in order to retry the run before it.
  const latest = (await recentRuns(reader, 1000)).find(({ kind }) => kind !== 'mark');
  if (latest) return reportOf(reader, latest.id);
  throw new UsageError('there is no run to retry', 'Start one with `etlcraft run`.');
}

async function toRepeat(
  cli: Cli,
  loaded: Loaded,
  report: RunReport,
  options: RunOptions,
): Promise<UnitRun[]> {
  if (!options.select && !options.exclude) return unfinished(report);
  const selected = new Set((await selectNodes(cli, loaded, options)).map(({ id }) => id));
  if (!options.select) return unfinished(report).filter(({ name }) => selected.has(name));
  const again = report.transforms.filter(({ name, status }) => selected.has(name) && status !== 'held');
  for (const { name } of again) selected.delete(name);
  if (selected.size === 0) return again;
  const message = `run ${report.run.id} does not include ${listed([...selected])}`;
  const help = 'A retry repeats only what was in the run. Use `etlcraft run` for the rest.';
  if (again.length === 0) throw new UsageError(message, help);
  cli.report('warning', message, help);
  return again;
}

function guardNewerTables(cli: Cli, run: Run, ids: string[], areSelected: boolean): void {
  if (ids.length === 0) return;
  const message = `retrying run ${run.id} takes ${listed(ids)} back to ${run.run_date} from a later date`;
  const without = cli.command(`retry ${run.id} --exclude ${ids.map((id) => shellWord(`${id}+`)).join(' ')}`);
  if (!areSelected)
    throw new UsageError(message, `If you mean that, name it with --select. For the rest: ${without}`);
  cli.report('warning', message, 'Run it again afterwards to bring it up to date.');
}

function warnOfAppends(cli: Cli, { graph }: Loaded, again: UnitRun[]): void {
  const ids = again
    .filter(({ name, status }) => status === 'success' && graph.find(name)?.transform.appends?.length)
    .map(({ name }) => name);
  if (ids.length > 0) cli.report('warning', `repeating ${listed(ids)} appends its rows a second time`);
}
