// Only a transform has tests, and only a transform's run loads a seed. dbt's seeds and sources need one for both.
import type { DbtProject } from '../../dbt/project.ts';
import type { DbtNode, DbtSource } from '../../dbt/types.ts';
import type { Draft, DraftTransform, Yaml } from '../../draft.ts';
import { escapeName, shortTableOf, tableOf } from '../../sql/names.ts';
import { listOf } from '../values.ts';

export type Relation = DbtNode | DbtSource;

/** The transform whose YAML takes a test. */
interface Host {
  yaml: Yaml;
  /** Its YAML file. */
  file: string;
}

export function relationsOf({ manifest }: DbtProject, ids: string[] = []): Relation[] {
  return [...new Set(ids)].flatMap((id) => manifest.nodes[id] ?? manifest.sources[id] ?? []);
}

export class Hosts {
  readonly #dbt: DbtProject;
  readonly #draft: Draft;
  /** By table, since a source may be the table of a seed. */
  readonly #readers = new Map<string, DraftTransform[]>();
  readonly #tested = new Set<string>();
  readonly #added = new Map<string, Host>();
  readonly #group: string;
  readonly #names: Set<string>;

  constructor(dbt: DbtProject, draft: Draft) {
    this.#dbt = dbt;
    this.#draft = draft;
    const transforms = [...draft.transforms.values()];
    for (const transform of transforms.filter(({ sql }) => sql !== undefined)) {
      const tables = relationsOf(dbt, transform.node.depends_on.nodes).map((each) => this.#keyOf(each));
      for (const table of new Set(tables)) {
        if (!this.#readers.has(table)) this.#readers.set(table, []);
        this.#readers.get(table)?.push(transform);
      }
    }
    const ids = transforms.map(({ id }) => id.toLowerCase());
    this.#names = new Set(ids.map((id) => id.slice(id.indexOf('.') + 1)));
    this.#group = unused('inputs', new Set(ids.map((id) => id.slice(0, id.indexOf('.')))));
  }

  /**
   * The host of a test that reads these tables. As in `dbt build`, a failure on a seed or a source holds up all that
   * reads it: the test goes to a staging model that is its only reader, or else to a transform of its own, for which
   * the readers wait.
   */
  for(tables: Relation[]): Host {
    for (const table of tables) this.#tested.add(this.#keyOf(table));
    const [first] = tables;
    const readers = (first && this.#readers.get(this.#keyOf(first))) ?? [];
    const readsNothingElse = ({ node }: DraftTransform) => new Set(node.depends_on.nodes).size === 1;
    const model = tables.map(({ unique_id }) => this.#draft.transforms.get(unique_id)).find(Boolean);
    const host = model ?? (readers.length === 1 ? readers.find(readsNothingElse) : undefined);
    if (host) return { yaml: host.yaml, file: `${host.path}.yml` };
    const key = first ? this.#keyOf(first) : '';
    const added = this.#added.get(key) ?? this.#addTester(first, readers);
    this.#added.set(key, added);
    return added;
  }

  /** Adds a transform that reads the seeds which no model and no test reads. */
  loadUnread(seeds: DbtNode[]): void {
    // A macro may have looked at a seed while dbt compiled, and left SQL that does not name it.
    const named = Object.values(this.#dbt.manifest.nodes).flatMap(({ depends_on, compiled_code }) =>
      relationsOf(this.#dbt, depends_on.nodes).filter(
        ({ relation_name }) => compiled_code?.includes(relation_name ?? '') ?? true,
      ),
    );
    const inSql = new Set(named.map((relation) => this.#keyOf(relation)));
    const isRead = (key: string) => inSql.has(key) && (this.#readers.has(key) || this.#tested.has(key));
    const unread = seeds.filter((seed) => !isRead(this.#keyOf(seed)));
    if (unread.length === 0) return;
    this.#add(
      'load_seeds',
      'A run loads only the seeds that it reads, and nothing else reads these.',
      unread,
    );
  }

  #addTester(table: Relation | undefined, readers: DraftTransform[]): Host {
    const name = table ? `test_${table.name}` : 'tests';
    const { id, ...host } = this.#add(
      name,
      'The tests are in the YAML beside this file.',
      table ? [table] : [],
    );
    for (const { yaml } of readers) yaml.depends_on = [...listOf(yaml.depends_on), id];
    return host;
  }

  #add(wanted: string, comment: string, tables: Relation[]): Host & { id: string } {
    const name = unused(wanted.toLowerCase().replace(/\W/g, '_'), this.#names);
    this.#names.add(name);
    const path = `transforms/${this.#group}/${name}`;
    const queries = tables.map(
      (table) => `select 1 from ${escapeName(shortTableOf(this.#dbt, table))} limit 0;`,
    );
    if (queries.length === 0) queries.push('select 1;');
    if (queries.length === 1) queries.push('select 1; -- A query alone would make a table.');
    const yaml = { writes: [] };
    this.#draft.files.set(`${path}.sql`, `-- ${comment}\n${queries.join('\n')}\n`);
    this.#draft.files.set(`${path}.yml`, { yaml });
    return { id: `${this.#group}.${name}`, yaml, file: `${path}.yml` };
  }

  #keyOf(relation: Relation): string {
    return tableOf(this.#dbt, relation).toLowerCase();
  }
}

function unused(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted}_${count}`;
  return name;
}
