import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf } from '../../diagnostics/failure.ts';
import type { Seed } from '../../manifest/types.ts';
import { putInYaml, SeedProblem } from './problem.ts';

export async function readSeedFile(seed: Seed, root: string): Promise<Buffer> {
  try {
    return await readFile(resolve(root, seed.file));
  } catch (cause) {
    throw new SeedProblem(
      `Cannot read ${seed.file}: ${messageOf(cause)}`,
      'Restore the file, or compile again.',
    );
  }
}

export function seedHash(seed: Seed, bytes: Buffer): string {
  const settings = [seed.columns, seed.options].map((mapping) => Object.entries(mapping).sort());
  return createHash('sha256').update(JSON.stringify(settings)).update(bytes).digest('hex');
}

/** The text, without a byte order mark. */
export function decodeSeed(seed: Seed, bytes: Buffer): string {
  const stated = String(seed.options.encoding ?? 'utf-8');
  // What people call Latin-1 is nearly always the Windows superset of it.
  const encoding = markedEncoding(bytes) ?? (stated === 'latin-1' ? 'windows-1252' : stated);
  const text = decode(bytes, encoding);
  if (text !== undefined && !text.includes('\0')) return text;
  // UTF-16 would have a NUL in its first line, or straight after it.
  const [, ...later] = text?.slice(0, text.indexOf('\0')).split('\n') ?? [];
  if (later.join('') !== '')
    throw new SeedProblem(`Line ${later.length + 1} holds a NUL character.`, 'Remove it.', later.length + 1);
  const yaml = `options: {encoding: ${bytes.includes(0) ? 'utf-16' : 'latin-1'}}`;
  throw new SeedProblem(
    `${seed.file} cannot be read as ${stated} text${text === undefined ? '' : ': it holds a NUL character'}.`,
    `Save it as "CSV UTF-8", or name its encoding: for example, ${putInYaml(seed.file, yaml)}.`,
  );
}

/** The encoding that a byte order mark names. */
export function markedEncoding(bytes: Buffer): string | undefined {
  return { fffe: 'utf-16le', feff: 'utf-16be', efbb: 'utf-8' }[bytes.toString('hex', 0, 2)];
}

function decode(bytes: Buffer, encoding: string): string | undefined {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    // Without `stream`, some releases of Node read windows-1252 as ISO 8859-1. With it, UTF-8 is slow.
    return decoder.decode(bytes, { stream: encoding !== 'utf-8' }) + decoder.decode();
  } catch {
    return undefined;
  }
}
