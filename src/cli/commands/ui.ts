import { isAbsolute, relative } from 'node:path';
import { EXIT } from '../../app/exit-status.ts';
import { countDiagnostics } from '../../app/project/project.ts';
import { continuedLines } from '../../app/text/lines.ts';
import { Failure } from '../../diagnostics/failure.ts';
import { TOKEN_VARIABLE } from '../../ui/actions/access.ts';
import { type DocsRequest, writeDocs } from '../../ui/docs.ts';
import { type ServeRequest, serve } from '../../ui/server.ts';
import type { Cli } from '../cli.ts';
import { withProgress } from '../with-progress.ts';

export function ui(cli: Cli, options: ServeRequest) {
  return withProgress(
    cli,
    async (project, request, context) => {
      const server = await serve(project, request, context, errorReporter(cli));
      const stopped = new Promise((resolve) => cli.io.onSignal(resolve));
      const { url, token } = server;
      const tokenLine = token
        ? `Actions are on. Their token: ${token}`
        : `Actions are on, with the token in ${TOKEN_VARIABLE}.`;
      cli.show({ url, token }, () => [
        `Serving ${url} until you press Ctrl-C.`,
        ...(request.actions ? [tokenLine] : []),
      ]);
      await stopped;
      await server.close();
    },
    options,
  );
}

export async function docs(cli: Cli, options: DocsRequest): Promise<number> {
  const result = await writeDocs(cli.project, options, cli.log);
  const shown =
    options.output && isAbsolute(options.output) ? result.file : relative(cli.io.cwd, result.file);
  cli.show(result, () => (result.ok ? `Wrote ${shown}.` : []));
  if (result.ok) return EXIT.done;
  const counts = countDiagnostics(result.diagnostics);
  cli.log.report('error', `the project does not compile: ${counts}; ${shown} shows only those`);
  return EXIT.usage;
}

/** The page asks every second, so an error that lasts is reported once. */
function errorReporter({ log }: Cli): (cause: unknown) => void {
  let last: string | undefined;
  return (cause) => {
    if (String(cause) === last) return;
    last = String(cause);
    if (cause instanceof Failure) log.report('warning', cause.message, cause.help);
    else log.print(continuedLines((cause instanceof Error && cause.stack) || last));
  };
}
