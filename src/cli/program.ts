import { Command, type OutputConfiguration } from 'commander';
import metadata from '../../package.json' with { type: 'json' };
import { formatsAndExamples, HELP } from './help.ts';
import { TASKS } from './tasks/index.ts';
import type { CommandSpec } from './tasks/spec.ts';

/** The parser of the command line. It hands a parsed command to `execute`, and throws a `CommanderError` otherwise. */
export function createProgram(
  output: OutputConfiguration,
  execute: (spec: CommandSpec, parsed: Command) => Promise<void>,
): Command {
  const program = new Command('etlcraft')
    .description('Compile a folder of plain SQL into a graph, then run it on schedule.')
    .option('--project-dir <dir>', 'the project, or a folder inside it (default: the current folder)')
    .option('-t, --target <name>', 'a target of etlcraft.yml (default: its default_target)')
    .option(
      '-e, --environment <name>',
      "work in a private layer over the target (default: the target's environment)",
    )
    .option('--format <format>', 'text, json, or another that the command has', 'text')
    .version(metadata.version)
    .configureHelp(HELP)
    .configureOutput(output)
    .showHelpAfterError('(add --help for usage)')
    .helpCommand(false)
    .exitOverride();
  for (const spec of TASKS.flatMap(({ commands }) => commands)) {
    const command = program.command(spec.usage).description(spec.description);
    for (const option of spec.options ?? []) command.addOption(option);
    command.addHelpText('after', () => formatsAndExamples(spec));
    command.action(() => execute(spec, command));
  }
  return program;
}
