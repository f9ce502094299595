import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import type { Place } from './diagnostic.ts';

const MAX_SOURCE_BYTES = 10 * 1024 * 1024;
const utf8 = new TextDecoder('utf-8', { fatal: true });
let scratch: Buffer | undefined;

/** The text of a UTF-8 file, with the same line ends wherever it was saved. Throws on other encodings. */
export function readText(path: string): string {
  return decode(readFileSync(path));
}

/** Like `readText`, but undefined for a file of more than 10 MB. One buffer serves all, which spares a stat. */
export function readSource(path: string): string | undefined {
  scratch ??= Buffer.allocUnsafeSlow(MAX_SOURCE_BYTES + 1);
  const descriptor = openSync(path, 'r');
  try {
    for (let size = 0; size <= MAX_SOURCE_BYTES; ) {
      const count = readSync(descriptor, scratch, size, scratch.length - size, null);
      if (count === 0) return decode(scratch.subarray(0, size));
      size += count;
    }
    return undefined;
  } finally {
    closeSync(descriptor);
  }
}

function decode(bytes: Uint8Array): string {
  const text = utf8.decode(bytes);
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

/** The index of the last item whose key is at most `value`, in a list sorted by that key. */
export function lastAtMost<T>(items: readonly T[], value: number, keyOf: (item: T) => number): number {
  let low = 0;
  let high = items.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (keyOf(items[middle] as T) <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** One of the user's files, which converts between offsets and places. */
export class SourceFile {
  readonly file: string;
  readonly text: string;
  #lineStarts: number[] | undefined;

  constructor(file: string, text: string) {
    this.file = file;
    this.text = text;
  }

  placeAt(offset: number): Place {
    const starts = this.#lines();
    const index = lastAtMost(starts, offset, (start) => start);
    return { file: this.file, line: index + 1, column: offset - (starts[index] ?? 0) + 1 };
  }

  offsetOf(line: number, column: number): number {
    return (this.#lines()[line - 1] ?? this.text.length) + column - 1;
  }

  #lines(): number[] {
    if (this.#lineStarts) return this.#lineStarts;
    const starts = [0];
    for (let at = this.text.indexOf('\n'); at >= 0; at = this.text.indexOf('\n', at + 1)) starts.push(at + 1);
    this.#lineStarts = starts;
    return starts;
  }
}
