// The real parser of the command line, with nothing behind it.
import { CommanderError } from 'commander';
import { createProgram } from '../../src/cli/program.ts';
import { formatsOf } from '../../src/cli/tasks/spec.ts';

const SHELL_WORD = /(?:'[^']*'|"[^"]*"|[^\s'"])+/g;
const END_OF_COMMAND = /^(#|\||&&|;|\d?>)/;

export function program(execute: Parameters<typeof createProgram>[1] = async () => {}) {
  return createProgram({ writeOut() {}, writeErr() {} }, execute);
}

/** Why a line, as typed into a shell after `etlcraft`, would be refused. */
export async function refusalOf(line: string): Promise<{ code: string; message: string } | undefined> {
  const parser = program(async (spec, parsed) => {
    const { format } = parsed.optsWithGlobals();
    if (!formatsOf(spec).includes(format)) parsed.error(`no format ${format}`);
  });
  try {
    await parser.parseAsync(wordsOf(line), { from: 'user' });
  } catch (cause) {
    if (!(cause instanceof CommanderError)) throw cause;
    if (cause.exitCode !== 0) return cause;
  }
}

function wordsOf(line: string): string[] {
  const words = line.match(SHELL_WORD) ?? [];
  const end = words.findIndex((word) => END_OF_COMMAND.test(word));
  return words
    .slice(0, end < 0 ? undefined : end)
    .map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}
