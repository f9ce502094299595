import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The program that the environment variable names, or else the first of these names on the PATH. */
export function findBrowser(variable, names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const path = process.env[variable] || onPath;
  if (!path)
    throw new Error(`There is no ${names[0]} on the PATH. Install it, or set ${variable} to its path.`);
  return path;
}
