import { type CleanRequest, clean as cleanProject } from '../../app/clean/clean.ts';
import type { Cleaned, Fate } from '../../app/clean/result.ts';
import { EXIT } from '../../app/exit-status.ts';
import { separated } from '../../app/text/lines.ts';
import { table } from '../../app/text/table.ts';
import { plural, shellWord } from '../../diagnostics/words.ts';
import type { Setup } from '../../manifest/types.ts';
import { formatInstant } from '../../schedule/time.ts';
import type { Cli } from '../cli.ts';
import { withProgress } from '../with-progress.ts';

const FATES: Record<Fate['status'], string> = {
  droppable: 'to drop',
  'by-name': 'only by name',
  kept: 'kept',
  dropped: 'dropped',
  failed: 'not dropped',
};

export async function clean(cli: Cli, options: Omit<CleanRequest, 'tables'>, tables: string[]) {
  const request = { ...options, tables };
  const result = await withProgress(cli, cleanProject, request);
  const { setup } = result.details;
  cli.show(result, () => {
    const parts = [...listings(cli, result, setup), closingLines(cli, request, result, setup)];
    return separated(parts);
  });
  return [...result.tables, ...result.environments].some(has('failed')) ? EXIT.failed : EXIT.done;
}

function has(wanted: Fate['status']) {
  return ({ status }: Fate) => status === wanted;
}

function listings({ colors }: Cli, { tables, environments }: Cleaned, setup: Setup): string[][] {
  const time = (iso: string | null) => (iso ? formatInstant(Date.parse(iso), setup.timezone) : '');
  const fate = ({ status, reason }: Fate) =>
    reason ? `${FATES[status]}: ${reason.replace(/\s*\n\s*/g, '; ')}` : FATES[status];
  const listing = (headings: string[], rows: string[][]) =>
    rows.length > 0 ? table(headings, rows, colors) : [];
  return [
    listing(
      [setup.environment ? `In ${setup.environment.spelling}` : 'No longer written', 'Kind', 'Last built'],
      tables.map((each) => [each.table, each.kind, time(each.built_at), fate(each)]),
    ),
    listing(
      ['Environment', 'Last used'],
      environments.map((each) => [each.spelling, time(each.last_used), fate(each)]),
    ),
  ];
}

/** What was done, and the commands that would do more. */
function closingLines({ project }: Cli, request: CleanRequest, result: Cleaned, setup: Setup): string[] {
  const { tables, environments } = result;
  const { unused } = request;
  const all = [...tables, ...environments];
  const command = (...words: string[]) => `\`${project.command(['clean', ...words, '--yes'].join(' '))}\``;
  const counted = (status: Fate['status']) => {
    const count = environments.filter(has(status)).length;
    return count > 0 ? plural(count, 'environment') : plural(tables.filter(has(status)).length, 'table');
  };
  const lines = [...new Set(all.flatMap(({ help }) => help ?? []))];
  if (all.some(has('dropped'))) lines.push(`Dropped ${counted('dropped')}.`);
  if (all.some(has('droppable'))) {
    const words = unused === undefined ? request.tables : ['--unused', unused];
    lines.push(`${command(...words.map(shellWord))} drops ${counted('droppable')}.`);
  }
  if (tables.some(has('by-name'))) lines.push(`${command('TABLE')} drops one by name.`);
  if (unused !== undefined)
    return lines.length > 0 ? lines : [`No environment has been unused for ${unused}.`];
  if (request.tables.length > 0) return lines;
  if (project.options.environment !== undefined)
    return all.length > 0 ? lines : [`There is no environment ${project.options.environment}.`];
  if (tables.length === 0 && !setup.environment) lines.push('The project has left no table behind.');
  if (environments.length === 0) return [...lines, 'There are no environments.'];
  return [...lines, `${command('-e NAME')} drops an environment.`];
}
