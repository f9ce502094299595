import { isCommand, type Node } from '../../manifest/graph.ts';
import type { Manifest } from '../../manifest/types.ts';
import type { Prepared } from '../../prepare/index.ts';
import { nameParts, type Statement } from '../../sql/index.ts';
import { ScriptTracer, type Surroundings } from './script.ts';
import { type Column, LastingColumns, type Table, unknownWrite, type Write } from './tables.ts';
import type { Analyser, ProjectColumns, TableColumn, TracedTable, TracedTransform } from './types.ts';

interface PassOptions {
  manifest: Manifest;
  /** Whether the columns under `sources` are all that a source has. */
  wholeSources: boolean;
  /** The columns that a throwaway engine or a seed's file gives a table, at this point of the pass. */
  describe(table: string): Promise<TableColumn[] | undefined>;
}

/** Why the columns of a source are not known. */
export function undeclared(table: string): string {
  return `\`sources\` gives no columns for ${table}`;
}

/** Is given each statement of each transform, in the graph's order, and keeps every table's columns. */
export class ColumnPass {
  readonly #options: PassOptions;
  readonly #tables = new Map<string, Table>();
  readonly #transforms = new Map<string, { uses: Column[]; writes: Write[]; unknown: string | undefined }>();
  /** The branches of the current transform so far. */
  #scripts: ScriptTracer[] = [];

  constructor(options: PassOptions) {
    this.#options = options;
  }

  /** `isBound` is whether a throwaway engine is about to apply the statement. */
  async follow(node: Node, prepared: Prepared, statement: Statement, analyse: Analyser, isBound: boolean) {
    let script = this.#scripts.at(-1);
    if (script?.prepared !== prepared) {
      await script?.end();
      script = new ScriptTracer(node, prepared, this.#surroundings());
      this.#scripts.push(script);
    }
    await script.follow(statement, analyse, isBound);
  }

  /** `fault` says why an engine refuses the transform. */
  async endTransform({ id, transform }: Node, fault?: string): Promise<void> {
    const scripts = this.#scripts;
    this.#scripts = [];
    await scripts.at(-1)?.end();
    const opaque = scripts.flatMap(({ prepared }) => prepared.script.opaque)[0];
    const unread = isCommand(transform) && transform.reads.length > 0 ? 'a command' : opaque?.what;
    const doubt = fault ?? (unread && `the columns of ${unread} cannot be known`);
    let unknown = doubt ?? scripts.find((script) => script.unknown)?.unknown;
    const writes: Write[] = [];
    for (const name of transform.writes) {
      const table = await this.#lastingTable(name);
      // What a command loads comes from outside the project, as a source does.
      if (isCommand(transform) && transform.reads.length === 0) continue;
      table.kind = 'written';
      const isSeen = scripts.some(({ written }) => written.has(name));
      const reason = doubt ?? (isSeen ? undefined : `none of its statements is seen to write ${name}`);
      if (reason) {
        unknown ??= reason;
        table.unknown = reason;
        table.rest = unknownWrite(id, reason);
        for (const column of table.columns) column.writes.push(table.rest);
      }
      writes.push(...table.columns.flatMap((column) => column.writes.filter(({ by }) => by === id)));
    }
    unknown ??= writes.find((write) => write.unknown)?.unknown;
    for (const name of transform.reads) await this.#lastingTable(name);
    this.#transforms.set(id, { uses: scripts.flatMap(({ uses }) => uses), writes, unknown });
  }

  /** `wanted` are tables to give even if no transform named them. */
  async result(wanted: string[]): Promise<ProjectColumns> {
    for (const name of wanted) await this.#lastingTable(name);
    const lasting = new LastingColumns(this.#tables);
    const tables = new Map<string, TracedTable>();
    for (const [name, { kind, columns, unknown }] of this.#tables) {
      const traced = columns.map((column) => ({
        name: column.name,
        type: column.type,
        assumed: column.assumed,
        ...lasting.originOf(column.writes, column),
      }));
      tables.set(name, { kind, columns: traced, unknown });
    }
    const transforms = new Map<string, TracedTransform>();
    for (const [id, { uses, writes, unknown }] of this.#transforms) {
      const used = lasting.originOf([{ sources: uses, unchanged: false }]);
      transforms.set(id, { uses: used.sources, sources: lasting.originOf(writes).sources, unknown });
    }
    return { tables, transforms };
  }

  #surroundings(): Surroundings {
    const { manifest, describe } = this.#options;
    const lastingTable = (name: string) => this.#lastingTable(name);
    return { dialect: manifest.dialect, tables: this.#tables, describe, lastingTable };
  }

  /** A table that no statement has made is a seed or a source. */
  async #lastingTable(name: string): Promise<Table> {
    const known = this.#tables.get(name);
    if (known) return known;
    const { manifest, describe, wholeSources } = this.#options;
    const declared = Object.entries(manifest.sources?.[name]?.columns ?? {}).map(([typed, type]) => ({
      name: nameParts(typed, manifest.dialect).join('.'),
      type,
    }));
    const columns = ((await describe(name)) ?? declared).map((column) => ({ ...column, writes: [] }));
    const seed = manifest.seeds[name];
    const table: Table = { kind: seed ? 'seed' : 'source', columns };
    if (columns.length === 0) table.unknown = seed ? `the seed ${seed.file} does not load` : undeclared(name);
    else if (!seed && !wholeSources) table.unknown = `\`sources\` may list only some columns of ${name}`;
    this.#tables.set(name, table);
    return table;
  }
}
