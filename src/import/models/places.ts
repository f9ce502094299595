// Where each model goes in the new project, and what it is called there.
import { posix } from 'node:path';
import { rulesOf, storedPart } from '../../sql/index.ts';
import type { DbtProject } from '../dbt/project.ts';
import { foldersOf, pathOf } from '../dbt/stale.ts';
import type { DbtNode } from '../dbt/types.ts';
import { storedOf } from '../sql/names.ts';

interface Place {
  id: string;
  path: string;
  /** For its YAML, if the file's stem does not name its table. */
  name: string | undefined;
}

/** A name from the manifest as one part of a path, which leads nowhere else and which a project does not skip. */
function segmentOf(name: string): string {
  const safe = name.normalize().replace(/[\p{Cc}/\\:*?"<>|]|^\.|[. ]$/gu, '_');
  return /^(_group|node_modules|)$/i.test(safe) ? `${safe}_` : safe.slice(0, 120);
}

function foldersFor(dbt: DbtProject, node: DbtNode): string[] {
  const isOwn = node.package_name === dbt.manifest.metadata.project_name;
  const settings = isOwn ? dbt.settings : (dbt.packageSettings.get(node.package_name) ?? {});
  const file = pathOf(node);
  const root = foldersOf(settings, node.resource_type).find((folder) => file.startsWith(folder));
  const within = posix.dirname(root ? file.slice(root.length) : file.slice(file.indexOf('/') + 1));
  const own = within.split('/').filter((folder) => !['', '.', '..'].includes(folder));
  const isSnapshot = node.resource_type === 'snapshot';
  return [...(isOwn ? [] : [node.package_name]), ...(isSnapshot ? ['snapshots'] : []), ...own].map(segmentOf);
}

/** Hands out paths and ids, each once, also where letter case is ignored. */
export class Places {
  readonly #dbt: DbtProject;
  readonly #ids = new Set<string>();
  readonly #paths = new Set<string>();

  constructor(dbt: DbtProject) {
    this.#dbt = dbt;
  }

  take(node: DbtNode): Place {
    const stored = storedOf(this.#dbt, node, node.alias);
    // A transform's name is folded like an unquoted name of SQL, unless it has quotes.
    const isFolded = storedPart(node.alias, false, rulesOf(this.#dbt.dialect)) === stored;
    const name = isFolded ? node.alias : `"${stored.replaceAll('"', '""')}"`;
    const [first, ...deeper] = foldersFor(this.#dbt, node);
    let group = first;
    // Tables of one name in two schemas cannot share a group.
    for (let count = 1; this.#ids.has(`${group ?? 'default'}.${name}`.toLowerCase()); count++) {
      group = segmentOf([first, node.schema, count > 1 && count].filter(Boolean).join('_'));
    }
    const id = `${group ?? 'default'}.${name}`;
    const folder = posix.join('transforms', group ?? '', ...deeper);
    const written = segmentOf(node.resource_type === 'model' ? posix.parse(pathOf(node)).name : node.name);
    let stem = written;
    for (let count = 2; this.#paths.has(`${folder}/${stem}`.toLowerCase()); count++)
      stem = `${written}_${count}`;
    this.#ids.add(id.toLowerCase());
    this.#paths.add(`${folder}/${stem}`.toLowerCase());
    return { id, path: `${folder}/${stem}`, name: name === stem ? undefined : name };
  }
}
