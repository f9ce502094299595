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

/** The text, with no byte order mark and with plain line ends. */
export function decodeSeed(seed: Seed, bytes: Buffer): string {
  const stated = String(seed.options.encoding ?? 'utf-8');
  const text = decode(bytes, decoderLabel(stated, bytes));
  if (text !== undefined && !text.includes('\0')) return text.replace(/\r\n?/g, '\n');
  const likely = bytes.includes(0) ? 'utf-16' : 'latin-1';
  const yaml = putInYaml(seed.file, `options: {encoding: ${likely}}`);
  throw new SeedProblem(
    `${seed.file} cannot be read as ${stated} text.`,
    `Save it as "CSV UTF-8", or name its encoding: for example, ${yaml}.`,
  );
}

/** What people call Latin-1 is nearly always the Windows superset of it. */
function decoderLabel(encoding: string, bytes: Buffer): string {
  if (encoding === 'latin-1') return 'windows-1252';
  return encoding === 'utf-16' && bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : encoding;
}

function decode(bytes: Buffer, encoding: string): string | undefined {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    // Without `stream`, some releases of Node read windows-1252 as ISO 8859-1.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return undefined;
  }
}
