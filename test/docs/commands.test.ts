import type { Command, Option } from 'commander';
import { expect, test } from 'vitest';
import { EXIT } from '../../src/app/exit-status.ts';
import { TASKS } from '../../src/cli/tasks/index.ts';
import { program } from './command-line.ts';
import { codeIn, proseOf, type Row, rowsWith, sectionsOf } from './markdown.ts';

const PAGE = 'docs/commands.md';
const SECTIONS = sectionsOf(PAGE);
const PROGRAM = program();
const SPECS = TASKS.flatMap(({ commands }) => commands);
const nameIn = (usage: string) => usage.split(' ')[0];

function proseUnder(word: string): string {
  return SECTIONS.find(({ heading }) => `${heading} `.startsWith(`${word} `))?.prose ?? '';
}

/** What stands in backquotes in the paragraph that starts with these words. */
function listedAfter(start: string, prose: string): string[] {
  return codeIn(prose.split('\n\n').find((paragraph) => paragraph.startsWith(start)));
}

function statedBy(row: Row | undefined) {
  return { flags: codeIn(row?.Flag)[0], fallback: row?.Default?.replaceAll('`', '') };
}

/** Most defaults are applied by the use case, and only stated in the flag's description. */
function factsOf({ flags, mandatory, defaultValue, description }: Option) {
  const fallback = defaultValue ?? /\(default: (.*)\)$/.exec(description)?.[1] ?? '';
  return { flags, fallback: mandatory ? 'required' : fallback };
}

function expectFlags(rows: (Row | undefined)[], options: readonly Option[]) {
  expect(new Set(rows.map(statedBy))).toEqual(new Set(options.map(factsOf)));
  for (const { flags, argChoices } of options.filter((option) => option.argChoices)) {
    const row = rows.find((each) => statedBy(each).flags === flags);
    expect(codeIn(row?.Meaning), flags).toEqual(argChoices);
  }
}

const SHARED = rowsWith('Flag', proseUnder('Shared flags'));
const sharedFlagsOf = (command: Command) => listedAfter('[Shared flags]', proseUnder(command.name()));

test('the page has the tasks and the commands of --help, in its order', () => {
  const expected = TASKS.flatMap(({ heading, commands }) => [
    heading,
    ...commands.map(({ usage }) => nameIn(usage)),
  ]);
  const headings = SECTIONS.map(({ heading }) => (/^[a-z]/.test(heading) ? nameIn(heading) : heading));
  expect(headings.slice(headings.indexOf(expected[0]))).toEqual(expected);
  const overview = rowsWith('Use', proseOf(PAGE)).flatMap((row) => [row.To, ...codeIn(row.Use)]);
  expect(overview).toEqual(expected);
});

test('the flags of every command', () => {
  expectFlags(
    rowsWith('Flag', proseUnder('Flags of every command')),
    PROGRAM.createHelp().visibleOptions(PROGRAM),
  );
});

test.each(PROGRAM.commands.map((command) => [command.name(), command] as const))(
  'the flags and formats of %s',
  (name, command) => {
    const prose = proseUnder(name);
    const shared = sharedFlagsOf(command).map((flag) =>
      SHARED.find((row) => row.Flag?.split(/[` ]/).includes(flag)),
    );
    expectFlags([...rowsWith('Flag', prose), ...shared], command.options);
    const spec = SPECS.find(({ usage }) => nameIn(usage) === name);
    expect(listedAfter('Further formats:', prose)).toEqual(spec?.formats ?? []);
  },
);

test('each shared flag belongs to some command', () => {
  const listed = new Set(PROGRAM.commands.flatMap(sharedFlagsOf));
  expect(new Set(SHARED.map((row) => /--[\w-]+/.exec(row.Flag ?? '')?.[0]))).toEqual(listed);
});

test('the exit statuses', () => {
  const statuses = rowsWith('Status', proseUnder('Exit statuses')).map((row) => Number(row.Status));
  expect(statuses).toEqual(Object.values(EXIT));
});
