import { createRequire } from 'node:module';
import { posix } from 'node:path';
import type Picomatch from 'picomatch';
import { error, note, startOf } from '../../diagnostics/diagnostic.ts';
import { suggest } from '../../diagnostics/suggest.ts';
import { statesCommand } from './command.ts';
import { PROJECT_FILES, type ProjectFiles, SQL_EXTENSION, YAML_EXTENSION } from './files.ts';
import { reportExcludedSettings } from './own-yaml.ts';

/** A SQL or CSV file, with the YAML beside it. A command's YAML is its `file` too. */
interface Pair {
  file: string;
  stem: string;
  yaml: string | undefined;
}

export interface Discovered {
  transforms: (Pair & { group: string; pathInGroup: string })[];
  /** The `_group.yml` of each group that has one. */
  groupFiles: Map<string, string>;
  /** Those of deeper folders, by the folder's path. */
  folderFiles: Map<string, string>;
}

export const GROUP_FILE = /(^|\/)_group\.ya?ml$/i;

export function discover(files: ProjectFiles, folder: string, exclude: string[]): Discovered {
  const inside = (path: string) => (folder === '.' ? path : path.slice(folder.length + 1));
  const isExcluded = globMatcher(exclude);
  const reserved = new Set([...PROJECT_FILES, 'macros', 'seeds']);
  const hiddenYaml: string[] = [];
  const paths = files.list(folder, (path) => {
    if (reserved.has(path)) return true;
    if (!isExcluded(inside(path))) return false;
    if (YAML_EXTENSION.test(path) && !exclude.includes(inside(path))) hiddenYaml.push(path);
    return true;
  });
  if (hiddenYaml.length > 0) reportHiddenSettings(files, hiddenYaml, paths);
  const groupOf = (path: string) => /^([^/]+)\//.exec(inside(path))?.[1]?.normalize() ?? 'default';

  const groupFiles = new Map<string, string>();
  const folderFiles = new Map<string, string>();
  for (const path of paths.filter((candidate) => GROUP_FILE.test(candidate))) {
    const isDeeper = inside(path).split('/').length > 2;
    const found = isDeeper ? folderFiles : groupFiles;
    const key = isDeeper ? posix.dirname(path) : groupOf(path);
    const other = found.get(key);
    if (other) reportTwin(files, path, other);
    else found.set(key, path);
  }
  // The YAML of an excluded script is excluded with it.
  const isWanted = (path: string) =>
    !GROUP_FILE.test(path) &&
    !(YAML_EXTENSION.test(path) && isExcluded(inside(path).replace(YAML_EXTENSION, '.sql')));
  const pairs = pairWithYaml(files, paths.filter(isWanted), SQL_EXTENSION);
  const transforms = pairs.map(({ file, stem, yaml }) => {
    const pathInGroup = [...inside(file).normalize().split('/').slice(1, -1), stem].join('/');
    return { file, stem, yaml, group: groupOf(file), pathInGroup };
  });
  return { transforms, groupFiles, folderFiles };
}

/** Reports excluded YAML that would configure a script which is not excluded. */
function reportHiddenSettings(files: ProjectFiles, hidden: string[], paths: string[]): void {
  const scripts = paths.filter((path) => SQL_EXTENSION.test(path));
  const bases = new Set(scripts.map((path) => path.replace(SQL_EXTENSION, '').toLowerCase()));
  for (const yaml of hidden) {
    if (bases.has(yaml.replace(YAML_EXTENSION, '').toLowerCase())) {
      reportExcludedSettings(files, yaml, 'transform');
    } else if (GROUP_FILE.test(yaml)) {
      const folder = yaml.slice(0, yaml.lastIndexOf('/') + 1);
      if (scripts.some((path) => path.startsWith(folder))) reportExcludedSettings(files, yaml, 'group');
    }
  }
}

/** Pairs each file that has the extension with its YAML, and reports YAML that is left over. */
export function pairWithYaml(files: ProjectFiles, paths: string[], extension: RegExp): Pair[] {
  const all = paths.filter((path) => extension.test(path)).map(unpaired);
  const isSql = extension === SQL_EXTENSION;
  const yamlFiles = paths.filter((path) => YAML_EXTENSION.test(path));
  if (yamlFiles.length === 0) return all;
  const pairs = new Map<string, Pair>();
  for (const pair of all) {
    const base = pair.file.replace(extension, '');
    if (!pairs.has(base.toLowerCase())) pairs.set(base.toLowerCase(), pair);
    pairs.set(base, pair);
  }
  for (const yaml of yamlFiles) {
    const base = yaml.replace(YAML_EXTENSION, '');
    const pair = pairs.get(base) ?? pairs.get(base.toLowerCase());
    if (pair?.yaml) reportTwin(files, yaml, pair.yaml);
    else if (pair) pair.yaml = yaml;
    else if (isSql && statesCommand(files, yaml)) all.push({ ...unpaired(yaml), yaml });
    else reportOrphan(files, yaml, all, isSql);
  }
  return all;
}

function unpaired(file: string): Pair {
  // macOS may spell an accented letter as two characters.
  const stem = file.slice(file.lastIndexOf('/') + 1, file.lastIndexOf('.')).normalize();
  return { file, stem, yaml: undefined };
}

function reportOrphan(files: ProjectFiles, yaml: string, pairs: Pair[], isSql: boolean): void {
  const { dir, name } = posix.parse(yaml);
  const free = pairs.filter((pair) => !pair.yaml && pair.file.startsWith(dir)).slice(0, 1000);
  const names = [...free.map((pair) => `${pair.stem}.yml`), ...(isSql ? ['_group.yml'] : [])];
  const otherwise = `Add that file or delete this one${isSql ? ', or list it under `exclude`. To run a program instead, give it a `command`' : ''}.`;
  const message = `there is no ${name}.${isSql ? 'sql' : 'csv'} beside this file`;
  const help = suggest(`${name}.yml`, names, otherwise);
  files.diagnostics.push(error('orphan-yaml', startOf(yaml), message, help));
}

export function reportTwin(files: ProjectFiles, file: string, other: string): void {
  const notes = [note(startOf(other), 'the other one')];
  const message = 'two files configure the same thing';
  files.diagnostics.push(error('duplicate-name', startOf(file), message, 'Keep one of them.', notes));
}

export function globMatcher(globs: string[]): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  const picomatch = createRequire(import.meta.url)('picomatch') as typeof Picomatch;
  return picomatch(globs.map((glob) => glob.replaceAll('\\', '/').replace(/(.)\/$/, '$1')));
}
