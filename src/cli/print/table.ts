import { stripVTControlCharacters } from 'node:util';
import type { Colors } from 'picocolors/types.js';
import type { Status } from '../../gates/outcome.ts';

/** Lines with aligned columns. */
export function columns(rows: string[][], indent = ''): string[] {
  const widthOf = (cell: string) => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, index: number) => cell + ' '.repeat((widths[index] ?? 0) - widthOf(cell));
  return rows.map((row) => `${indent}${row.map(pad).join('  ')}`.trimEnd());
}

export function table(headings: string[], rows: string[][], colors: Colors): string[] {
  return columns([headings.map((heading) => colors.dim(heading)), ...rows]);
}

export function paintStatus(status: Status, colors: Colors, text: string = status): string {
  if (status === 'success') return colors.green(text);
  if (status === 'failed') return colors.red(text);
  return status === 'skipped' || status === 'cancelled' ? colors.yellow(text) : colors.cyan(text);
}

/** The first line of a text that came from an engine or from data, without what would steer a terminal. */
export function firstLine(text: string): string {
  return plain(text.split('\n')[0] ?? '');
}

export function plain(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, ' ');
}
