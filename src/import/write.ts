// Puts the draft on disk: all of it, or nothing.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { Failure, messageOf, UsageError } from '../diagnostics/failure.ts';
import type { Draft } from './draft.ts';
import { yamlText } from './yaml-text.ts';

function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** With its links followed, though it may not exist yet. */
function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}

export function checkOutput(dir: string, output: string): void {
  if (isInside(realPath(dir), realPath(output))) {
    throw new UsageError(
      `${output} is inside the dbt project, which is never changed`,
      'Give --output a folder beside it.',
    );
  }
  if (existsSync(output) && !(statSync(output).isDirectory() && readdirSync(output).length === 0)) {
    throw new UsageError(`${output} is not an empty folder`, 'Give --output a new or empty one.');
  }
}

/** Runs `work` with the folder in place, and leaves nothing behind if that throws. */
export function inOutput<T>(output: string, work: () => T): T {
  let created: string | undefined;
  let isOurs = false;
  try {
    created = mkdirSync(output, { recursive: true });
    isOurs = true;
    return work();
  } catch (cause) {
    const written = created ? [created] : isOurs ? readdirSync(output).map((name) => join(output, name)) : [];
    for (const path of written) rmSync(path, { recursive: true, force: true });
    if (cause instanceof Failure || !(cause instanceof Error && 'syscall' in cause)) throw cause;
    throw new UsageError(
      `cannot write the project: ${messageOf(cause)}`,
      'Nothing was written. Mend that, and import again.',
    );
  }
}

export function filesOf(draft: Draft): Draft['files'] {
  const files: Draft['files'] = new Map([['etlcraft.yml', { yaml: draft.project }], ...draft.files]);
  for (const { path, sql, yaml } of draft.transforms.values()) {
    if (sql !== undefined) files.set(`${path}.sql`, `${sql}\n`);
    if (Object.keys(yaml).length > 0) files.set(`${path}.yml`, { yaml });
  }
  return files;
}

export function writeFiles(output: string, files: Draft['files']): void {
  const folders = new Set<string>();
  for (const [path, content] of files) {
    const file = resolve(output, path);
    if (!isInside(output, file) || file.includes('\0')) {
      throw new UsageError(
        `the manifest names ${path}, which is outside the output folder`,
        'Run `dbt compile` again.',
      );
    }
    if (!folders.has(dirname(file))) mkdirSync(dirname(file), { recursive: true });
    folders.add(dirname(file));
    if (typeof content === 'string') writeFileSync(file, content);
    else if ('yaml' in content) writeFileSync(file, yamlText(content.yaml));
    else copyFileSync(content.copyOf, file);
  }
}
