import { CommanderError, type OutputConfiguration } from 'commander';
import { EXIT } from '../app/exit-status.ts';
import { oneLine } from '../app/text/escape.ts';
import { escapeControls } from '../diagnostics/controls.ts';
import { hintForDbtHabit } from './dbt-habits.ts';
import type { Io } from './io.ts';
import { createProgram } from './program.ts';

const BEFORE_SUGGESTION = /\n(?=\(Did you mean|$)/;

/** Runs one command line and gives its exit status. Only bugs throw. */
export async function main(argv: string[], io: Io): Promise<number> {
  let status: number = EXIT.done;
  const output: OutputConfiguration = {
    writeOut: (text) => io.stdout.write(text),
    writeErr: (text) => io.stderr.write(text),
    outputError: (text, write) => write(refusalText(text)),
  };
  const program = createProgram(output, async (spec, parsed) => {
    const { dispatch } = await import('./dispatch.ts');
    status = await dispatch(spec, io, parsed.optsWithGlobals(), parsed.processedArgs);
  });
  try {
    await program.parseAsync(argv, { from: 'user' });
  } catch (cause) {
    if (!(cause instanceof CommanderError)) throw cause;
    if (cause.exitCode === 0) return EXIT.done;
    const hint = hintForDbtHabit(cause.message);
    const message = hint ? (cause.message.split(BEFORE_SUGGESTION)[0] ?? '') : cause.message;
    const error = { message: message.replace(/^error: /, ''), help: hint ?? 'Add --help for usage.' };
    if (program.opts().format === 'json')
      io.stdout.write(
        `${escapeControls(JSON.stringify({ ok: false, error, diagnostics: [] }, null, 2), '\n')}\n`,
      );
    return EXIT.usage;
  }
  return status;
}

/** The message quotes the command line, and may end with a suggestion on a line of its own. */
function refusalText(text: string): string {
  const lines = text.split(BEFORE_SUGGESTION).map(oneLine);
  const hint = hintForDbtHabit(text);
  return hint ? `${lines[0]}\n  help: ${hint}\n` : lines.join('\n');
}
