import { randomUUID } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { copyFile, link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { Unavailable } from '../../../../diagnostics/failure.ts';
import { duckDbMessage } from '../errors.ts';

/** In DuckDB 2's own format, no loader or BI tool that is built on DuckDB 1 could open the file. */
const STORAGE_VERSION = 'v1.2.0';

/** Every empty file of that version has the same bytes. Writing them again spares starting DuckDB twice. */
let emptyFile: Buffer | undefined;

/**
 * Puts an empty database in place in one step, if the file is missing. DuckDB creates a file before it locks
 * and fills it, so a second process could find it half written, or a crash leave it so.
 */
export async function createFile(path: string, storageVersion = STORAGE_VERSION): Promise<void> {
  if (existsSync(path)) return;
  await mkdir(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.etlcraft-${randomUUID()}.duckdb`);
  try {
    await writeEmptyFile(draft, storageVersion);
    // Some disks have no links. Both ways fail if another process was first.
    await link(draft, path)
      .catch(() => copyFile(draft, path, constants.COPYFILE_EXCL))
      .catch((cause: unknown) => {
        if (!existsSync(path)) throw cause;
      });
  } finally {
    await rm(draft, { force: true });
  }
}

async function writeEmptyFile(path: string, storageVersion: string): Promise<void> {
  const isDefault = storageVersion === STORAGE_VERSION;
  if (isDefault && emptyFile) return writeFile(path, emptyFile, { flush: true });
  const settings = { threads: '1', storage_compatibility_version: storageVersion };
  (await DuckDBInstance.create(path, settings).catch(explainVersion)).closeSync();
  if (isDefault) emptyFile = await readFile(path);
}

function explainVersion(cause: unknown): never {
  if (!/version|set config/i.test(duckDbMessage(cause))) throw cause;
  throw new Unavailable(
    "DuckDB does not know the warehouse's `storage_version`",
    'Write the oldest release that is to open the file, such as v1.2.0, or latest.',
  );
}
