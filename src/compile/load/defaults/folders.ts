// A `_group.yml` below a group's own folder sets defaults for the files beneath it.
import { posix } from 'node:path';
import type { GroupYaml } from '../config.ts';
import type { ProjectFiles } from '../files.ts';
import { YamlFile } from '../yaml/file.ts';

const GROUP_KEYS = ['schedule', 'rerun_roots', 'catch_up', 'paused', 'depends_on'];

/** By folder. A file that has an error is there as undefined. */
export type Folders = Map<string, YamlFile<GroupYaml> | undefined>;

export function readFolders(files: ProjectFiles, folderFiles: Map<string, string>): Folders {
  return new Map([...folderFiles].map(([folder, file]) => [folder, readFolder(files, file)]));
}

function readFolder(files: ProjectFiles, file: string): YamlFile<GroupYaml> | undefined {
  const yaml = YamlFile.read<GroupYaml>(files, file, 'group');
  for (const key of GROUP_KEYS) {
    if (!yaml || !(key in yaml.value)) continue;
    yaml.reportAt(
      yaml.place([key], 'key'),
      `\`${key}\` belongs to a group, and this folder only sets defaults`,
      "Only a first-level folder is a group. Move the key to that folder's _group.yml, or this folder up beside it.",
    );
  }
  return yaml;
}

/** The YAML of the folders around a file, from the outermost to the nearest. */
export function foldersAround(file: string, folders: Folders): (YamlFile<GroupYaml> | undefined)[] {
  const around = [];
  for (let path = file; folders.size > 0 && path !== posix.dirname(path); path = posix.dirname(path)) {
    if (folders.has(path)) around.unshift(folders.get(path));
  }
  return around;
}
