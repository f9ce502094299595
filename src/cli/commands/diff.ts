import { diff } from '../../check/diff/index.ts';
import { localDate } from '../../schedule/time.ts';
import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { type LoadOptions, load } from '../load.ts';
import { diffAsMarkdown, diffAsText } from '../print/diff.ts';
import { sidesOf } from '../state.ts';

export default function diffCommand(cli: Cli, options: LoadOptions, ref: string): number {
  const { base, head } = sidesOf(cli, load(cli, options), ref, options);
  const found = diff(base, head, cli.io.env, localDate(cli.io.clock.now(), head.manifest.timezone));
  const ok = !found.lost_tables.some(({ breaks }) => breaks);
  const compared = { ref, diff: found, base, head };
  if (cli.isJson) cli.printJson({ ok, ref, ...found });
  else cli.print(cli.format === 'markdown' ? diffAsMarkdown(compared) : diffAsText(compared));
  return ok ? EXIT.done : EXIT.failed;
}
