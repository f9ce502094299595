import { formatPlace } from '../../diagnostics/diagnostic.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { plural } from '../../diagnostics/words.ts';
import type { Node } from '../../manifest/graph.ts';
import { Templates } from '../../manifest/templates.ts';
import type { RunRequest } from '../../run/start.ts';
import { TemplateError } from '../../template/index.ts';
import type { Cli } from '../cli.ts';

/** Prints the order and the rendered SQL. With no warehouse to ask, incremental tables are taken to exist. */
export function printDryRun(cli: Cli, { graph, transforms, held = [], runDate, settings }: RunRequest): void {
  const templates = new Templates(graph.manifest, cli.io.env, settings.vars);
  const render = ({ id, transform }: Node) => {
    const mayIncrement = (transform.materialize ?? 'incremental') === 'incremental';
    try {
      const { redacted } = templates.transform(transform, {
        runDate,
        isIncremental: mayIncrement && !settings.full_refresh,
      });
      return { id, file: transform.file, writes: transform.writes, sql: redacted };
    } catch (cause) {
      if (!(cause instanceof TemplateError)) throw cause;
      throw new UsageError(`${formatPlace(cause.place)}: ${cause.message}`, cause.help);
    }
  };
  const rendered = transforms.map(render);
  if (cli.isJson) {
    cli.printJson({
      run: null,
      run_date: runDate,
      transforms: rendered,
      held: held.map(({ node }) => node.id),
    });
    return;
  }
  for (const [index, { id, file, writes, sql }] of rendered.entries()) {
    const heading = `-- ${index + 1}. ${id} (${file})${writes.length > 0 ? ` writes ${writes.join(', ')}` : ''}`;
    cli.print([cli.colors.bold(heading), sql.trim(), '']);
  }
  cli.log(
    `A dry run of ${plural(rendered.length, 'transform')} for ${runDate}: nothing was executed or recorded.`,
  );
}
