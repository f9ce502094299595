import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { PROJECT_FILES, ProjectFiles, SQL_EXTENSION } from '../../compile/files.ts';
import { messageOf, UsageError } from '../../diagnostics/failure.ts';
import { plural, shellWord } from '../../diagnostics/words.ts';
import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { packageFile } from '../package.ts';

export default function init(cli: Cli, _options: unknown, dir = cli.options.projectDir ?? '.'): number {
  const folder = cli.resolve(dir);
  if (PROJECT_FILES.some((name) => existsSync(join(folder, name)))) {
    throw new UsageError(
      `${folder} is a project already`,
      'Run `etlcraft compile` there, or name another folder.',
    );
  }
  const scripts = new ProjectFiles(folder).list('.').filter((file) => SQL_EXTENSION.test(file));
  let created: string[];
  try {
    created = scripts.length > 0 ? adopt(folder, scripts) : copyTemplate(folder);
  } catch (cause) {
    throw new UsageError(
      `cannot create a project in ${folder}: ${messageOf(cause)}`,
      'Name a folder that you may write to.',
    );
  }
  const go = folder === cli.io.cwd ? '' : `cd ${shellWord(dir)} && `;
  if (cli.isJson) {
    cli.printJson({ folder, created });
  } else if (scripts.length > 0) {
    cli.print([
      `Found ${plural(scripts.length, 'SQL file')}, and wrote etlcraft.yml. Add .etlcraft/ and *.duckdb to .gitignore.`,
      `Next: ${go}etlcraft compile`,
    ]);
  } else {
    cli.print([`Created a small shop project in ${folder}.`, `Next: ${go}etlcraft run`]);
  }
  return EXIT.done;
}

function adopt(folder: string, scripts: string[]): string[] {
  const isConventional = scripts.every((file) => /^(transforms|macros)\//.test(file));
  const settings = { name: basename(folder) || 'project', transforms: isConventional ? 'transforms' : '.' };
  const hint = '# exclude: [scratch/**]   # files that are not transforms\n';
  writeFileSync(join(folder, 'etlcraft.yml'), stringify(settings) + hint, { flag: 'wx' });
  return ['etlcraft.yml'];
}

function copyTemplate(folder: string): string[] {
  const template = packageFile('project-template');
  const created: string[] = [];
  for (const file of readdirSync(template, { recursive: true, encoding: 'utf8' }).sort()) {
    // Left over if someone ran the template where it lies.
    if (/^\.etlcraft|\.duckdb/.test(file)) continue;
    // npm does not ship a file named .gitignore.
    const name = file === '_gitignore' ? '.gitignore' : file;
    const destination = join(folder, name);
    if (statSync(join(template, file)).isDirectory() || existsSync(destination)) continue;
    mkdirSync(dirname(destination), { recursive: true });
    copyFileSync(join(template, file), destination, constants.COPYFILE_EXCL);
    created.push(name);
  }
  return created;
}
