import { EXIT } from '../../app/exit-status.ts';
import { countDiagnostics } from '../../app/project/project.ts';
import * as app from '../../app/review/check.ts';
import { describeBinding, MOST_REASONS_PRINTED } from '../../app/text/binding.ts';
import type { Coverage } from '../../check/index.ts';
import { formatCount, listed, plural } from '../../diagnostics/words.ts';
import { append } from '../../manifest/graph.ts';
import type { Cli } from '../cli.ts';
import { printDiagnostics } from '../print/diagnostics.ts';

export async function check(cli: Cli, options: app.CheckRequest): Promise<number> {
  const result = await app.check(cli.project, options);
  const { ok, details: coverage } = result;
  const counts = countDiagnostics(result.diagnostics);
  const outcome = `${ok ? cli.colors.green('Passed') : cli.colors.red('Failed')}: ${counts}.`;
  await printDiagnostics(cli, result, coverage ? [...describeCoverage(coverage), outcome] : []);
  if (!coverage && !cli.isJson)
    cli.log.report('error', `${counts}; nothing more can be checked until it compiles`);
  return ok ? EXIT.done : EXIT.usage;
}

function describeCoverage(coverage: Coverage): string[] {
  const { unit_tests, statements, simulated } = coverage;
  const rejected = statements.rejected > 0 ? `; it could not read ${statements.rejected}` : '';
  const cutShort = simulated.complete
    ? ''
    : '; the timetable is too dense for more, or to find what never runs';
  return [
    ...describeBinding(coverage),
    ...describeUnitTests(unit_tests),
    `Confirmed the links of ${plural(statements.confirmed, 'statement')} with a full parser${rejected}.`,
    simulated.days > 0
      ? `Simulated ${plural(simulated.days, 'day')} from ${simulated.from}${cutShort}.`
      : 'There is no schedule to simulate.',
  ];
}

function describeUnitTests({ passed, failed, not_run }: Coverage['unit_tests']): string[] {
  if (passed + failed + not_run.length === 0) return [];
  const byReason = new Map<string, string[]>();
  for (const { file, line, reason } of not_run) append(byReason, reason, `${file}:${line}`);
  const reasons = [...byReason].map(([reason, places]) => `  ${listed(places, 3)}: ${reason}`);
  const failures = failed > 0 ? `; ${failed} failed` : '';
  const rest = not_run.length > 0 ? `; ${not_run.length} not run:` : '.';
  return [
    `Unit tests: ${formatCount(passed)} passed${failures}${rest}`,
    ...reasons.slice(0, MOST_REASONS_PRINTED),
  ];
}
