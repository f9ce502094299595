import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that ships with etlcraft. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('etlcraft/package.json')), path);
}
