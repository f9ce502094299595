import { expect, test } from 'vitest';
import { main } from '../../src/cli/main.ts';
import { program, refusalOf } from './command-line.ts';

const NAMES = program().commands.map((command) => command.name());

async function helpOf(...words: string[]): Promise<string[]> {
  let text = '';
  const stdout = { write: (part) => (text += part) };
  expect(await main([...words, '--help'], { stdout })).toBe(0);
  const lines = text.split('\n');
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  return lines;
}

function examplesIn(lines: string[]): string[] {
  return lines.flatMap((line) => /^ +(?:\$ )?etlcraft (.*)/.exec(line)?.[1] ?? []);
}

test('the overview has an example of each command, under its task', async () => {
  const lines = await helpOf();
  const examples = examplesIn(lines);
  expect(examples.map((example) => example.split(' ')[0])).toEqual(NAMES);
  for (const example of examples) expect(await refusalOf(example), example).toBeUndefined();
  expect(lines[lines.indexOf('Repair:') + 1]).toMatch(/^ {2}retry /);
});

test.each(NAMES)('the examples in the help of %s are of that command, and parse', async (name) => {
  const examples = examplesIn(await helpOf(name));
  expect(examples).not.toEqual([]);
  for (const example of examples) {
    expect(example.split(' ')[0]).toBe(name);
    expect(await refusalOf(example), example).toBeUndefined();
  }
});

test.each([
  ['rnu', 'unknown command'],
  ['run --selct orders', 'unknown option'],
  ['run --gates maybe', 'Allowed choices'],
  ['why', 'missing required argument'],
  ['why my report', 'too many arguments'],
  ['prune', 'required option'],
  ['ls --format csv', 'no format csv'],
])('an example such as `%s` would be caught', async (line, message) => {
  expect((await refusalOf(line))?.message).toContain(message);
});
