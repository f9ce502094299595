import type { Message, Progress, RunContext } from '../app/context.ts';
import type { Project } from '../app/project/project.ts';
import { logProgress } from '../app/text/progress.ts';
import { plural } from '../diagnostics/words.ts';
import type { Cli } from './cli.ts';
import type { Io } from './io.ts';
import { LiveLine } from './print/live-line.ts';

/** A reader that is this far behind gets no more of a command's output, which would pile up in memory. */
const MOST_UNREAD = 4_000_000;

/** Calls a use case that opens a runtime, with the process's signals and with its progress on standard error. */
export async function withProgress<Request, Result>(
  cli: Cli,
  useCase: (project: Project, request: Request, context: RunContext) => Promise<Result>,
  request: Request,
  onEvent?: (event: Message | Progress) => void,
): Promise<Result> {
  const live = cli.isTerminal(cli.io.stderr) ? new LiveLine(cli.io) : undefined;
  let signals: ReturnType<typeof takeSignals> | undefined;
  let notShown = 0;
  const context: RunContext = {
    // Signals are taken over only once they are asked for, so that Ctrl-C ends a compile or a query at once.
    get signal() {
      signals ??= takeSignals(cli.io);
      return signals.SIGINT.signal;
    },
    get drain() {
      signals ??= takeSignals(cli.io);
      return signals.SIGTERM.signal;
    },
    emit(event) {
      if (event.type === 'runtime' && event.event.type === 'command-output' && isBehind(cli.io)) {
        notShown += event.event.lines.length;
        return;
      }
      const isLive = live !== undefined && event.type === 'runtime' && !event.unattended;
      live?.clear();
      if (notShown > 0)
        cli.log.print(
          `... ${plural(notShown, 'line')} of output left out, since this log was not being read ...`,
        );
      notShown = 0;
      logProgress(cli.log, event, isLive);
      onEvent?.(event);
      if (isLive) live.follow(event.event);
    },
  };
  return useCase(cli.project, request, context).finally(() => live?.clear());
}

function isBehind({ stderr }: Io): boolean {
  return (stderr.writableLength ?? 0) > MOST_UNREAD;
}

function takeSignals(io: Io) {
  const controllers = { SIGINT: new AbortController(), SIGTERM: new AbortController() };
  io.onSignal((name) => controllers[name].abort());
  return controllers;
}
