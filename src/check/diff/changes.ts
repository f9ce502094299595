import { type Graph, isRoot, type Node, tablesRead } from '../../manifest/graph.ts';
import { withoutSecrets } from '../../manifest/secrets.ts';
import type { DeclaredColumn, Dependency, Manifest, Transform } from '../../manifest/types.ts';
import { prepareAllBranches, type RenderContext, testBranches } from '../../prepare/index.ts';
import { normalizeSql } from '../../sql/index.ts';
import { type Env, TemplateError } from '../../template/index.ts';

/** A transform on both sides that is not the same. */
interface Change {
  id: string;
  /** `sql`, `seed`, `links`, or the YAML keys whose values differ. */
  what: string[];
}

export interface Changes {
  added: string[];
  removed: string[];
  changed: Change[];
}

/** Both in dependency order. Macros and variables count through the SQL that they render to. */
export function compareTransforms(base: Graph, head: Graph, env: Env): Changes {
  const before = { graph: base, manifest: base.manifest, env, setup: setupOf(base) };
  const after = { graph: head, manifest: head.manifest, env, setup: setupOf(head) };
  const hasSameValues = templateValues(base) === templateValues(head);
  const changed = head.nodes.flatMap((node) => {
    const old = base.find(node.id);
    if (!old) return [];
    const oldAspects = aspectsOf(before, old);
    const what = Object.entries(aspectsOf(after, node))
      .filter(([key, value]) => canonical(value) !== canonical(oldAspects[key]))
      .map(([key]) => key);
    const [was, is] = [old.transform, node.transform];
    const rendersAlike = !is.templated || (hasSameValues && was.schema === is.schema);
    const isUntouched = was.sql === is.sql && was.templated === is.templated && rendersAlike;
    const sameSql = isUntouched || sqlOf(before, old) === sqlOf(after, node);
    // What is inferred from the SQL is worth naming only if the SQL itself is unchanged.
    const stated = sameSql ? what : ['sql', ...what.filter((key) => !INFERRED.includes(key))];
    return stated.length > 0 ? { id: node.id, what: stated } : [];
  });
  const missingFrom = (graph: Graph, nodes: Node[]) =>
    nodes.map(({ id }) => id).filter((id) => !graph.find(id));
  return { added: missingFrom(base, head.nodes), removed: missingFrom(head, base.nodes), changed };
}

/** All that a template can take from its project. */
function templateValues({ manifest: { dialect, target, vars, macros } }: Graph): string {
  return JSON.stringify([dialect, target.name, target.schema, target.catalog, vars, macros]);
}

/** The target's `setup` as a saved manifest would have it. */
function setupOf({ manifest: { dialect, target } }: Graph): string | undefined {
  return withoutSecrets(target)
    .setup?.map((entry) => normalizeSql(entry, dialect))
    .join(' ; ');
}

const INFERRED = ['reads', 'writes', 'links', 'seed', 'freshness'];

/** Equal for values that differ only in where, and in which order, their keys were written. */
function canonical(value: unknown): string | undefined {
  if (typeof value !== 'object') return JSON.stringify(value);
  return JSON.stringify(value, (key, item) => {
    if (key === 'place' && typeof item === 'object') return undefined;
    if (typeof item !== 'object' || item === null || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

function isDeclared(dependency: Dependency): boolean {
  return dependency.kind === 'gate' || dependency.declared === true;
}

/** One of the two projects. */
type Side = RenderContext & { graph: Graph; manifest: Manifest; setup: string | undefined };

function sqlOf(side: Side, { transform }: Node): string {
  const texts = normalized(side, transform.sql, () =>
    prepareAllBranches({ ...transform, tests: [] }, side).map(({ sql }) => sql),
  );
  return texts.join('\0');
}

/** All that makes a transform what it is, beside its SQL, under the names that a user knows. */
function aspectsOf(side: Side, node: Node): Record<string, unknown> {
  const { transform } = node;
  const { seeds } = side.manifest;
  const group = side.graph.groups.get(transform.group);
  const seedsRead = tablesRead(transform).filter((table) => Object.hasOwn(seeds, table));
  const inferred = transform.dependencies.filter((dependency) => !isDeclared(dependency));
  return {
    seed: seedsRead.map((table) => ({ ...seeds[table], file: undefined })),
    command: transform.command,
    reads: transform.reads,
    writes: transform.writes,
    links: inferred.map((link) => link.transform).sort(),
    materialize: transform.materialize,
    unique_key: transform.unique_key,
    partition_by: transform.partition_by,
    updated_at: transform.snapshot?.updated_at,
    check_columns: transform.snapshot?.check_columns,
    deletes: transform.snapshot?.deletes,
    valid_columns: transform.snapshot?.valid_columns,
    on_schema_change: transform.on_schema_change,
    full_refresh: transform.full_refresh,
    properties: transform.properties,
    time_column: transform.intervals?.time_column?.name,
    lookback: transform.intervals?.lookback_ms,
    grain: transform.intervals?.grain,
    start: transform.intervals?.start,
    renamed_from: transform.renamed_from?.table,
    indexes: transform.indexes?.map(canonical).sort(),
    grants: transform.grants?.privileges.map(canonical).sort(),
    tests: testsOf(side, node),
    columns: declared(transform, ({ type }) => type?.sql),
    description: [transform.description, declared(transform, ({ description }) => description)],
    unit_tests: transform.unit_tests,
    tags: transform.tags?.toSorted(),
    schedule: transform.schedule ?? (isRoot(transform) ? group?.schedule : undefined),
    ready_by: transform.ready_by,
    paused: transform.paused === true || group?.paused === true,
    depends_on: [...(group?.gates ?? []), ...transform.dependencies.filter(isDeclared)].map(
      ({ via: _via, followed: _followed, ...stated }) => ({ ...stated, loaders: undefined }),
    ),
    freshness: freshnessOf(side, node),
    needs: transform.needs,
    rerun_roots: group?.rerun_roots,
    catch_up: group?.catch_up,
    retries: transform.retries,
    retry_delay: transform.retry_delay_ms,
    timeout: transform.timeout_ms,
    transaction: transform.transaction,
    setup: transform.command === undefined ? side.setup : undefined,
  };
}

/** `loaded_at` and the age limits of the sources that it reads or has a gate on. */
function freshnessOf({ graph, manifest: { sources } }: Side, { transform }: Node) {
  if (!sources) return {};
  const dependencies = [...(graph.groups.get(transform.group)?.gates ?? []), ...transform.dependencies];
  const gated = dependencies.flatMap((each) => (each.kind === 'gate' && each.source) || []);
  const settings = [...transform.reads, ...gated].flatMap((table) => {
    const { loaded_at, warn_after_ms, error_after_ms } = sources[table] ?? {};
    return loaded_at ? [[table, [loaded_at.column, warn_after_ms, error_after_ms]]] : [];
  });
  return Object.fromEntries(settings);
}

/** One thing that `columns` says, by column. */
function declared({ columns = [] }: Transform, aspect: (column: DeclaredColumn) => string | undefined) {
  return Object.fromEntries(columns.map((column) => [`${column.table}.${column.name}`, aspect(column)]));
}

/** Whether a run of the transform would do anything else for this change. */
export function changesRuns({ what }: Change, { target }: Manifest): boolean {
  return what.some((key) =>
    key === 'description' ? target.comments : !['unit_tests', 'freshness'].includes(key),
  );
}

/** A test that runs downstream counts on both sides, so that `state:modified` selects what runs it. */
function testsOf(side: Side, node: Node): unknown[] {
  const { transform } = node;
  const hosted = transform.tests?.filter(({ of }) => of !== undefined) ?? [];
  return [...side.graph.testsOf(node), ...hosted].map((test) => {
    if (test.kind !== 'sql') return test;
    const sql = normalized(side, test.sql, () => testBranches(test, transform, side));
    return { severity: test.severity, sql };
  });
}

/** The distinct forms that SQL takes, without comments and white space. */
function normalized(side: Side, template: string, render: () => string[]): string[] {
  let texts = [template];
  try {
    texts = render();
  } catch (cause) {
    // A saved manifest may ask for an environment variable that is not set here.
    if (!(cause instanceof TemplateError)) throw cause;
  }
  return [...new Set(texts.map((sql) => normalizeSql(sql, side.manifest.dialect)))];
}
