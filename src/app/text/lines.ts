// All text is printed through `printable`, which escapes every control in it. Our own colours and line breaks
// get through because they carry a mark that no file name, value or message can know.
import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';
import type { Colors } from 'picocolors/types.js';
import { oneLine } from './escape.ts';

const MARK = `\0${Math.random().toString(36).slice(2)}`;
const LINE_BREAK = `${MARK}\n`;
const OWN_COLOR = new RegExp(`${MARK}(\x1b\\[\\d+m)`);

/** Several lines as one text to print. A bare `\n` would be shown escaped. */
export function joinLines(lines: string[]): string {
  return lines.join(LINE_BREAK);
}

/** Puts an empty line between those of the blocks that hold anything. */
export function separated(blocks: string[][]): string[] {
  return blocks
    .filter((block) => block.length > 0)
    .flatMap((block, index) => (index > 0 ? ['', ...block] : block));
}

/** A message of several lines, such as an engine's. A bar keeps what it quotes from the start of a line. */
export function continuedLines(text: string): string {
  return text.replace(/\r?\n/g, `${LINE_BREAK}  | `);
}

/** Users' text, such as SQL, with each of its lines behind a bar. */
export function quotedLines(text: string): string[] {
  return text.split(/\r?\n/).map((line) => `  | ${line.replaceAll('\t', '    ')}`.trimEnd());
}

/** How many columns a line takes when it is printed. */
export function printedWidth(line: string): number {
  return stripVTControlCharacters(printable(line)).length;
}

export function printable(text: string): string {
  const printableLine = (line: string) =>
    line
      .split(OWN_COLOR)
      .map((part, index) => (index % 2 === 1 ? part : oneLine(part)))
      .join('');
  return text.split(LINE_BREAK).map(printableLine).join('\n');
}

export function createColors(isEnabled: boolean): Colors {
  const colors = picocolors.createColors(isEnabled);
  if (!isEnabled) return colors;
  const marked = Object.entries(colors).map(([name, paint]) => {
    if (typeof paint !== 'function') return [name, paint];
    const [open, close] = paint(' ')
      .split(' ')
      .map((code: string) => MARK + code);
    // A colour inside this one ends with the same code.
    return [name, (text: unknown) => open + String(text).replaceAll(close, close + open) + close];
  });
  return Object.fromEntries(marked);
}
