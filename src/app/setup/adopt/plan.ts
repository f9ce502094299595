// Chooses the settings that make a project of a folder of SQL.
import { basename, join, posix } from 'node:path';
import { GROUP_FILE } from '../../../compile/load/discover.ts';
import { PROJECT_FILES, ProjectFiles, SQL_EXTENSION, YAML_EXTENSION } from '../../../compile/load/files.ts';
import { hasOurKeys, peekAtYaml } from '../../../compile/load/own-yaml.ts';
import { isLauncher } from '../../../sql/dialects/signs.ts';
import type { Dialect } from '../../../sql/index.ts';
import { chooseDialect, type DialectChoice } from './dialect.ts';
import { asGlob, globsFor } from './globs.ts';

export interface Plan {
  name: string;
  transforms: string;
  scriptCount: number;
  dialect: DialectChoice;
  /** Folders that belong to something else, within `transforms`. */
  foreignFolders: { folder: string; what: string }[];
  /** How many YAML files of other tools `exclude` leaves out, beyond those folders. */
  foreignYaml: number;
  /** Scripts that only have a SQL client run the others, which `exclude` leaves out too. */
  launchers: string[];
  exclude: string[];
  /** A file name that repeats, if transforms are therefore named by their paths. */
  repeated: string | undefined;
  /** Every `{{` starts an array or JSON, so nothing is a template. */
  hasOnlyPlainBraces: boolean;
  dbtProjects: string[];
}

/** By a file that marks them. */
const FOREIGN_FOLDERS = new Map([
  ['dbt_project.yml', 'a dbt project'],
  ['pyvenv.cfg', 'a Python environment'],
  ...PROJECT_FILES.map((name) => [name, 'a project of its own'] as const),
]);

export function planAdoption(root: string, present: string[], asked: Dialect | undefined): Plan {
  const transforms = chooseFolder(present);
  const prefix = transforms === '.' ? '' : `${transforms}/`;
  const inside = present
    .filter((file) => file.startsWith(prefix) && !/^(macros|seeds)\//.test(file))
    .map((file) => file.slice(prefix.length));
  const foreignFolders = foreignFoldersIn(inside);
  const files = inside.filter((file) => !foreignFolders.some(({ folder }) => file.startsWith(`${folder}/`)));
  const reader = new ProjectFiles(join(root, transforms));
  const sqlFiles = files.filter((file) => SQL_EXTENSION.test(file));
  const texts = new Map(sqlFiles.map((file) => [file, reader.read(file)?.text ?? '']));
  const launchers = sqlFiles.filter((file) => isLauncher(texts.get(file) ?? ''));
  const scripts = sqlFiles.filter((file) => !launchers.includes(file));
  const yaml = files.filter((file) => YAML_EXTENSION.test(file));
  const own = ownYaml(join(root, transforms), yaml, scripts, transforms === 'transforms');
  const foreign = yaml.filter((file) => !own.has(file));
  return {
    name: basename(root) || 'project',
    transforms,
    scriptCount: sqlFiles.length,
    dialect: chooseDialect(
      root,
      sqlFiles.map((file) => prefix + file),
      asked,
    ),
    foreignFolders,
    foreignYaml: foreign.length,
    launchers,
    exclude: [
      ...foreignFolders.map(({ folder }) => `${asGlob(folder)}/**`),
      ...globsFor([...foreign, ...launchers], [...scripts, ...own.keys()]).map(({ glob }) => glob),
    ],
    repeated: repeatedName(scripts, own),
    hasOnlyPlainBraces: hasOnlyPlainBraces([...texts.values()]),
    dbtProjects: dbtProjectsIn(present),
  };
}

function chooseFolder(present: string[]): string {
  const scripts = present.filter((file) => SQL_EXTENSION.test(file));
  if (scripts.every((file) => /^(transforms|macros)\//.test(file))) return 'transforms';
  // The rest of a dbt project is Jinja macros, packages and compiled copies.
  const isDbt = present.includes('dbt_project.yml') && scripts.some((file) => file.startsWith('models/'));
  return isDbt ? 'models' : '.';
}

function foreignFoldersIn(files: string[]): Plan['foreignFolders'] {
  const marked = new Map<string, string>();
  for (const file of files) {
    const what = FOREIGN_FOLDERS.get(posix.basename(file));
    if (what && file.includes('/')) marked.set(posix.dirname(file), what);
  }
  return outermost([...marked.keys()]).map((folder) => ({ folder, what: marked.get(folder) as string }));
}

/** Without their packages, which are dbt projects too. */
function dbtProjectsIn(present: string[]): string[] {
  if (present.includes('dbt_project.yml')) return ['.'];
  const environments = present.filter((file) => file.endsWith('/pyvenv.cfg')).map(posix.dirname);
  const projects = present.filter((file) => file.endsWith('/dbt_project.yml')).map(posix.dirname);
  return outermost([...environments, ...projects]).filter((folder) => projects.includes(folder));
}

function outermost(folders: string[]): string[] {
  return folders.filter((folder) => !folders.some((other) => folder.startsWith(`${other}/`)));
}

/**
 * Our own YAML files, with what they hold. Outside `transforms/`, a `command` key is not enough: other tools use
 * that word too, and the next run would execute it.
 */
function ownYaml(folder: string, yaml: string[], scripts: string[], takesCommands: boolean) {
  const bases = new Set(scripts.map((file) => baseOf(file)));
  const own = new Map<string, Record<string, unknown>>();
  for (const file of yaml) {
    const isBeside = bases.has(baseOf(file));
    if (!isBeside && !takesCommands && !GROUP_FILE.test(file)) continue;
    // One that does not parse stays, so that its error is shown.
    const value = peekAtYaml(folder, file) ?? {};
    if (GROUP_FILE.test(file) || (hasOurKeys(value) && (isBeside || takesCommands))) own.set(file, value);
  }
  return own;
}

function baseOf(file: string): string {
  return file.slice(0, file.lastIndexOf('.')).toLowerCase();
}

/** A file name that stands twice in a group, or `query.sql` if it stands twice at all. */
function repeatedName(scripts: string[], own: Map<string, Record<string, unknown>>): string | undefined {
  const named = new Set([...own].filter(([, { name }]) => name !== undefined).map(([file]) => baseOf(file)));
  const seen = new Set<string>();
  for (const file of scripts.filter((script) => !named.has(baseOf(script)))) {
    const stem = posix.parse(file).name;
    const group = file.slice(0, file.indexOf('/') + 1);
    const key = stem.toLowerCase() === 'query' ? 'query' : group + stem;
    if (seen.has(key)) return posix.basename(file);
    seen.add(key);
  }
  return undefined;
}

/** As in PostgreSQL's '{{1,2},{3,4}}'. An expression starts with a name or a sign, and `\{{` is a template's escape. */
function hasOnlyPlainBraces(texts: string[]): boolean {
  const braces = texts.flatMap((text) => text.match(/\\?\{\{\s*.?/g) ?? []);
  return braces.length > 0 && braces.every((start) => /^\{\{\s*["\d]$/.test(start));
}
