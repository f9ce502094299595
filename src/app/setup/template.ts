// The files of project-template/, which ship with the package.
import { constants, copyFileSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const TEMPLATE = join(
  dirname(createRequire(import.meta.url).resolve('etlcraft/package.json')),
  'project-template',
);

/** By the names that they get in a project: npm does not ship a file named .gitignore. */
export function templateFiles(): string[] {
  // These are left over if someone ran the template where it lies.
  const isLeftOver = (file: string) => /^\.etlcraft|^data\b|\.duckdb/.test(file);
  return readdirSync(TEMPLATE, { recursive: true, encoding: 'utf8' })
    .filter((file) => !isLeftOver(file) && statSync(join(TEMPLATE, file)).isFile())
    .map((file) => (file === '_gitignore' ? '.gitignore' : file))
    .sort();
}

export function copyTemplate(folder: string, kept: string[]): string[] {
  const created = templateFiles().filter((file) => !kept.includes(file));
  for (const file of created) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    copyFileSync(pathInTemplate(file), join(folder, file), constants.COPYFILE_EXCL);
  }
  return created;
}

export function pathInTemplate(file: string): string {
  return join(TEMPLATE, file === '.gitignore' ? '_gitignore' : file);
}
