import type { Project } from '../../app/project/project.ts';
import { describedColumns } from '../../app/review/descriptions.ts';
import { type DescribedColumn, mayInherit, tracedColumn } from '../../check/declared/descriptions.ts';
import { Failure } from '../../diagnostics/failure.ts';
import { type Graph, type Node, reach } from '../../manifest/graph.ts';
import type { ColumnsData } from '../data/columns.ts';

type Tables = Map<string, DescribedColumn[]>;

/** Finds the columns of one version of a project, when they are first asked for. */
export class PageColumns {
  readonly graph: Graph;
  readonly #project: Project;
  readonly #tables = new Map<Node, Promise<Tables>>();
  /** Each analysis starts an engine, so they take turns. */
  #last: Promise<unknown> = Promise.resolve();

  constructor(project: Project, graph: Graph) {
    this.#project = project;
    this.graph = graph;
  }

  /** One analysis serves these transforms and all that are upstream. */
  #analyse(nodes: Node[]): void {
    const tables = this.#last
      .then(() => describedColumns(this.#project, this.graph, nodes))
      .catch(onlyDeclared);
    this.#last = tables.catch(() => {});
    for (const node of reach(nodes, 'upstream')) if (!this.#tables.has(node)) this.#tables.set(node, tables);
  }

  /** By id, for the transforms that declare or may inherit something. Analysing all would slow a large project. */
  async described(): Promise<Map<string, ColumnsData | undefined>> {
    const { nodes } = this.graph;
    const chosen = [
      ...new Set([...nodes.filter(({ transform }) => transform.columns), ...mayInherit(this.graph, nodes)]),
    ];
    if (chosen.length > 0) this.#analyse(chosen);
    return new Map(await Promise.all(chosen.map(async ({ id }) => [id, await this.of(id)] as const)));
  }

  async of(id: string): Promise<ColumnsData | undefined> {
    const node = this.graph.find(id);
    if (!node) return undefined;
    if (!this.#tables.has(node)) this.#analyse([node]);
    const tables = await this.#tables.get(node);
    const { hideEnv } = this.#project;
    const shown = node.transform.writes.map((table) => ({
      table: hideEnv(table),
      columns: this.#withDeclared(node, table, tables?.get(table) ?? []).map(
        ({ name, type, description, from }) => ({
          name: hideEnv(name),
          type: type && hideEnv(type),
          description,
          from: from && hideEnv(`${from.table}.${from.column}`),
        }),
      ),
    }));
    return { tables: shown.filter(({ columns }) => columns.length > 0) };
  }

  /** What the YAML says is shown even where the analysis does not know the column, or its type. */
  #withDeclared({ transform }: Node, table: string, found: DescribedColumn[]): DescribedColumn[] {
    const columns = found.map((column) => ({ ...column }));
    for (const { name, type, description } of transform.columns?.filter((each) => each.table === table) ??
      []) {
      const column = tracedColumn(columns, name, this.graph.manifest.dialect);
      if (column) column.type ??= type?.sql;
      else columns.push({ name, type: type?.sql, description });
    }
    return columns;
  }
}

function onlyDeclared(cause: unknown): Tables {
  if (!(cause instanceof Failure)) throw cause;
  return new Map();
}
