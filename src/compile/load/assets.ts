import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { error, note, startOf } from '../../diagnostics/diagnostic.ts';
import type { Macro, Seed } from '../../manifest/types.ts';
import { tableNamed } from '../../sql/index.ts';
import type { Env } from '../../template/index.ts';
import type { SeedYaml } from './config.ts';
import { pairWithYaml } from './discover.ts';
import { type ProjectFiles, SQL_EXTENSION } from './files.ts';
import { type Project, resolveSchema } from './project.ts';
import { YamlFile } from './yaml/file.ts';

/** Handlebars partials, named by their path under `macros/`. */
export function readMacros(files: ProjectFiles): Record<string, Macro> {
  const macros = new Map<string, Macro>();
  for (const file of files.list('macros').filter((path) => SQL_EXTENSION.test(path))) {
    const name = file.slice('macros/'.length).replace(SQL_EXTENSION, '');
    macros.set(name, { file, sql: files.read(file)?.text ?? '' });
  }
  return Object.fromEntries(macros);
}

/** Seeds by table. Their rows are not parsed until a run needs them. */
export function readSeeds(files: ProjectFiles, project: Project, env: Env): Record<string, Seed> {
  const seeds = new Map<string, Seed>();
  for (const { file, stem, yaml: yamlFile } of pairWithYaml(files, files.list('seeds'), /\.csv$/i)) {
    const yaml = yamlFile === undefined ? undefined : YamlFile.read<SeedYaml>(files, yamlFile, 'seed');
    const { schema: typed, columns = {}, options = {} } = yaml?.value ?? {};
    const schema =
      yaml && typed ? resolveSchema(yaml, ['schema'], typed, project.dialect, env) : project.naming.schema;
    const table = tableNamed(stem, schema, project.naming);
    const other = seeds.get(table);
    if (other) {
      const notes = [note(startOf(other.file), 'the other one')];
      files.diagnostics.push(
        error('duplicate-writer', startOf(file), `two seeds make ${table}`, 'Rename one of them.', notes),
      );
    }
    seeds.set(table, { file, columns, options, ...digestOf(join(files.root, file)) });
  }
  return Object.fromEntries(seeds);
}

/** The same for every checkout of one commit, whatever git did to its line ends or keeps in LFS. */
function digestOf(path: string): Pick<Seed, 'digest'> {
  try {
    const text = readFileSync(path, 'latin1');
    const pointer = /^version \S+git-lfs\S+\noid sha256:(\w+)\n/.exec(text)?.[1];
    return {
      digest: pointer ?? createHash('sha256').update(text.replaceAll('\r\n', '\n'), 'latin1').digest('hex'),
    };
  } catch {
    // Loading the seed says why it cannot be read.
    return {};
  }
}
