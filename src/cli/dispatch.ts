import { Interrupted } from '../app/context.ts';
import { EXIT, exitStatusOfFailure } from '../app/exit-status.ts';
import { diagnosticsOf } from '../app/project/project.ts';
import { Failure, UsageError } from '../diagnostics/failure.ts';
import { Cli, type GlobalOptions } from './cli.ts';
import type { Io } from './io.ts';
import { type CommandSpec, formatsOf } from './tasks/spec.ts';

/** Runs a parsed command, and turns expected failures into messages and exit statuses. */
export async function dispatch(
  spec: CommandSpec,
  io: Io,
  options: GlobalOptions,
  args: unknown[],
): Promise<number> {
  const cli = new Cli(io, options);
  try {
    const formats = formatsOf(spec);
    if (!formats.includes(cli.format)) {
      throw new UsageError(
        `this command has no format \`${cli.format}\``,
        `Use one of ${formats.join(', ')}.`,
      );
    }
    const command = await spec.load();
    return (await command(cli, options as never, ...(args as never[]))) ?? EXIT.done;
  } catch (cause) {
    if (cause instanceof Interrupted) return EXIT.interrupted;
    if (!(cause instanceof Failure)) throw cause;
    cli.log.failure(cause);
    const diagnostics = diagnosticsOf(cause);
    if (cli.isJson)
      cli.printJson({ ok: false, error: { message: cause.message, help: cause.help }, diagnostics });
    return exitStatusOfFailure(cause);
  }
}
