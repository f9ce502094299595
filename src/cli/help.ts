import { type Command, Help, type HelpConfiguration } from 'commander';
import { TASKS } from './tasks/index.ts';
import { type CommandSpec, formatsOf } from './tasks/spec.ts';

const NAME_WIDTH = 11;

export const HELP: HelpConfiguration = {
  showGlobalOptions: true,
  formatHelp: (command, help) =>
    command.parent ? Help.prototype.formatHelp.call(help, command, help) : overview(command, help),
  optionDescription(option) {
    const description = Help.prototype.optionDescription.call(this, option);
    return option.mandatory ? `required: ${description}` : description;
  },
};

/** What follows the flags in a command's own help. */
export function formatsAndExamples(spec: CommandSpec): string {
  const examples = spec.examples.map(([line, purpose]) => `  # ${purpose}\n  etlcraft ${line}`);
  return `\nFormats: ${formatsOf(spec).join(', ')}\n\nExamples:\n${examples.join('\n\n')}`;
}

/** Commander's own layout aligns commands with flags, which leaves no room for an example. */
function overview(program: Command, help: Help): string {
  const tasks = TASKS.map(({ heading, commands }) => [`${heading}:`, ...commands.flatMap(entryOf)]);
  const width = help.longestOptionTermLength(program, help);
  const flags = help
    .visibleOptions(program)
    .map((flag) => help.formatItem(flag.flags, width, help.optionDescription(flag), help));
  const paragraphs = [
    ['Usage: etlcraft <command> [options]'],
    [program.description()],
    ...tasks,
    ['Options of every command:', ...flags],
    ["`etlcraft <command> --help` has a command's own options, and more examples."],
  ];
  return `${paragraphs.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

function entryOf({ usage, description, examples: [[example]] }: CommandSpec): string[] {
  const [name = ''] = usage.split(' ');
  return [`  ${name.padEnd(NAME_WIDTH)}${description}`, `  ${' '.repeat(NAME_WIDTH)}$ etlcraft ${example}`];
}
