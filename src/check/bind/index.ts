import { type Diagnostic, type Place, startOf } from '../../diagnostics/diagnostic.ts';
import { type Graph, isCommand, type Node, namingOf, tablesRead } from '../../manifest/graph.ts';
import type { Transform } from '../../manifest/types.ts';
import {
  canIncrement,
  type Prepared,
  prepareReachableBranches,
  prepareTests,
  type RenderContext,
} from '../../prepare/index.ts';
import {
  type Dialect,
  outputQuery,
  quoteColumn,
  quoteTable,
  readScript,
  type Statement,
} from '../../sql/index.ts';
import { redact } from '../../template/index.ts';
import { offendingRows } from '../../warehouse/data-tests.ts';
import type { Sandbox } from '../sandbox.ts';
import type { Catalog } from './catalog.ts';
import { openWorkspace, type Workspace } from './engines.ts';
import { explainFault, explainUnlisted } from './explain.ts';
import type { Fault, ScriptBinder } from './script.ts';
import { createSeeds } from './seeds.ts';
import { bindSnapshot } from './snapshot.ts';

export interface Unchecked {
  transform: string;
  file: string;
  reason: string;
  /** Set if it could be checked with the columns that `etlcraft sources` prints. */
  needs_sources?: true;
}

export interface Binding {
  diagnostics: Diagnostic[];
  /** How many transforms bound without a fault, and how many have one. */
  bound: number;
  failed: number;
  unchecked: Unchecked[];
  /** The empty tables that binding left. It can be asked until the sandbox is closed. */
  catalog: Catalog;
}

/** A statement that is about to be bound, in the session and among the tables that those before it left. */
interface PendingStatement {
  catalog: Catalog;
  node: Node;
  prepared: Prepared;
  statement: Statement;
  /** The table that it makes, if it is the bare query of a first build. */
  output: string | undefined;
  /** Set if it will not be bound, such as for reading a table whose columns are not known. */
  reason: string | undefined;
}

export interface BindOptions {
  /** The transforms to bind, in the graph's order and with all that is upstream of them. By default, all. */
  nodes?: Node[];
  beforeTransform?(node: Node, catalog: Catalog): Promise<void>;
  beforeStatement?(pending: PendingStatement): Promise<void>;
  afterTransform?(node: Node, result: BindResult, catalog: Catalog): Promise<void>;
}

/** A transform's first fault, and the first reason for which part of it could not be bound. */
export interface BindResult {
  fault?: Diagnostic;
  reason?: string;
  /** The reason is a column that a source may have, although `sources` does not list it. */
  lacksSourceColumn?: boolean;
  /** Set if that part needs a function, type or sequence that only the warehouse could hold. */
  warning?: Diagnostic;
}

/** Binds every transform in order. Those downstream of a broken one are reported as unchecked, not as errors. */
export async function bindAll(
  graph: Graph,
  context: RenderContext,
  sandbox: Sandbox,
  root: string,
  options: BindOptions = {},
): Promise<Binding> {
  const workspace = await openWorkspace(sandbox, graph.manifest);
  const { catalog } = workspace;
  const diagnostics = [...(await createSources(catalog, graph)), ...(await createSeeds(catalog, root))];
  const binding: Binding = { diagnostics, bound: 0, failed: 0, unchecked: [], catalog };
  for (const node of options.nodes ?? graph.nodes) {
    await options.beforeTransform?.(node, catalog);
    const result = await bindTransform(workspace, context, node, options);
    await options.afterTransform?.(node, result, catalog);
    const { fault, reason, warning } = result;
    if (warning) diagnostics.push(warning);
    if (fault) {
      diagnostics.push(fault);
      binding.failed++;
    } else if (reason) {
      const lacksSource = [...tablesRead(node.transform), ...node.transform.writes].some(
        (table) => reason === withoutColumns(table),
      );
      const remedy = lacksSource || result.lacksSourceColumn ? { needs_sources: true as const } : {};
      binding.unchecked.push({ transform: node.id, file: node.transform.file, reason, ...remedy });
    } else {
      binding.bound++;
    }
  }
  return binding;
}

const withoutColumns = (table: string) => `\`sources\` gives no columns for ${table}`;

async function createSources(catalog: Catalog, { nodes, manifest }: Graph): Promise<Diagnostic[]> {
  // A command's tables are as unknown as a source's.
  const written = new Set(nodes.flatMap(({ transform }) => (isCommand(transform) ? [] : transform.writes)));
  for (const { transform } of nodes) {
    for (const table of [...tablesRead(transform), ...transform.writes]) {
      if (!written.has(table)) catalog.unknown.set(table, withoutColumns(table));
    }
  }
  const diagnostics: Diagnostic[] = [];
  for (const table of Object.keys(manifest.sources ?? {})) {
    const problem = await catalog.createSource(table);
    if (problem) diagnostics.push(problem);
  }
  return diagnostics;
}

async function bindTransform(
  workspace: Workspace,
  context: RenderContext,
  node: Node,
  options: BindOptions,
): Promise<BindResult> {
  const { catalog } = workspace;
  const { transform } = node;
  const result: BindResult = {};
  for (const table of transform.writes) await catalog.createSchemaOf(table);
  const lost = new Set<string>();
  if (isCommand(transform) && (transform.tests || transform.columns)) {
    const reason = transform.writes.map((table) => catalog.unknown.get(table)).find(Boolean);
    if (reason) return { reason };
  }
  const modes = prepareReachableBranches(transform, context);
  for (const prepared of modes) {
    for (const name of prepared.script.creations) await catalog.createSchemaOf(name);
    const binder = await bindScript(workspace, node, prepared, result, options);
    // Columns come from the first build. SQL that we could neither read nor bind may have changed any table.
    const hasUnreadSql = prepared.script.opaque.length > 0 && (result.fault ?? result.reason) !== undefined;
    for (const table of prepared.mode === 'increment' ? [] : transform.writes) {
      if (binder.lost.has(table) || hasUnreadSql) lost.add(table);
      else if (prepared.script.writes.some((write) => write.table === table && write.creates))
        catalog.unknown.delete(table);
    }
    if (lost.size > 0) break;
  }
  for (const table of lost) {
    const state = result.fault ? 'has an error' : 'is unchecked';
    // We pass on the first cause, and not this transform, because that is the one that the user must mend.
    const cause = result.reason?.startsWith('upstream, ') ? result.reason : undefined;
    catalog.unknown.set(table, (!result.fault && cause) || `upstream, ${node.id} ${state}`);
    await catalog.createSource(table);
  }
  if (!result.fault && lost.size === 0) await bindSettings(workspace, context, node, modes[0], result);
  return result;
}

async function bindScript(
  { catalog, binderFor }: Workspace,
  node: Node,
  prepared: Prepared,
  result: BindResult,
  { beforeStatement }: BindOptions,
): Promise<ScriptBinder> {
  const { sql, script, mode, secrets, placeAt } = prepared;
  const { materialize, writes } = node.transform;
  const binder = binderFor(sql, script);
  const query = materialize && mode === 'first-build' ? outputQuery(script) : undefined;
  for (const statement of script.statements) {
    const output = statement === query ? writes[0] : undefined;
    const obstacle = await binder.bind(statement, output, (reason) =>
      beforeStatement?.({ catalog, node, prepared, statement, output, reason }),
    );
    if (output && !obstacle) result.fault ??= await bindSnapshot(node.transform, catalog);
    if (!obstacle || result.fault) continue;
    if ('reason' in obstacle) {
      result.reason ??= redact(obstacle.reason, secrets);
      continue;
    }
    await record(catalog, node, result, obstacle, placeAt(obstacle.offset), secrets);
  }
  if (binder.leavesState) await catalog.resetSession();
  return binder;
}

async function record(
  catalog: Catalog,
  node: Node,
  result: BindResult,
  fault: Fault,
  place: Place,
  secrets: Set<string>,
): Promise<void> {
  const { mayBeIn = [], foreignName } = fault;
  if (mayBeIn.length > 0) {
    // It may be a misspelling, so the first of these is reported in place of any other reason.
    if (result.lacksSourceColumn !== undefined) return;
    result.reason = redact(await explainUnlisted(catalog, fault, place), secrets);
    result.lacksSourceColumn = mayBeIn.some(
      (table) => catalog.manifest.sources?.[catalog.partial.get(table) ?? ''],
    );
    return;
  }
  const found = await explainFault(catalog, node, fault, place, secrets);
  if (foreignName === undefined) {
    result.fault = found;
    return;
  }
  result.warning ??= found;
  result.reason ??= redact(`${foreignName} is neither built in nor created upstream`, secrets);
}

/** Binds what the YAML says of columns: the key of an incremental table, and the data tests. */
async function bindSettings(
  { catalog, binderFor }: Workspace,
  context: RenderContext,
  node: Node,
  firstBuild: Prepared,
  result: BindResult,
): Promise<void> {
  const { transform } = node;
  const { secrets } = firstBuild;
  const { dialect } = catalog.manifest;
  const incremental = canIncrement(transform, firstBuild)
    ? prepareTests(transform, context, 'increment', secrets)
    : [];
  // A test that is no template is the same object in both modes.
  const tests = [...new Set([...firstBuild.tests, ...incremental])];
  const queries = tests.map((test) => ({
    sql: offendingRows(test, dialect),
    place: test.place,
    what: 'a test',
  }));
  for (const { sql, place, what } of [...keyQuery(transform, dialect), ...queries]) {
    const script = readScript(sql, namingOf(catalog.manifest));
    const [statement] = script.statements;
    const obstacle = statement && (await binderFor(sql, script).bind(statement));
    if (!obstacle || 'reason' in obstacle) continue;
    const table = statement.mentions[0]?.table ?? '';
    const message = `in ${what}: ${obstacle.message.replace('Table "tested"', table).replace('column tested.', `column ${table}.`)}`;
    await record(catalog, node, result, { ...obstacle, message }, place, secrets);
    if (result.fault) return;
  }
}

function keyQuery(
  { unique_key, partition_by, writes, file }: Transform,
  dialect: Dialect,
): { sql: string; place: Place; what: string }[] {
  const key = unique_key ?? (partition_by === undefined ? [] : [partition_by]);
  if (key.length === 0) return [];
  const columns = key.map((name) => `tested.${quoteColumn(name, dialect)}`).join(', ');
  const sql = `select ${columns} from ${quoteTable(writes[0] ?? '', dialect)} as tested`;
  return [{ sql, place: startOf(file), what: unique_key ? '`unique_key`' : '`partition_by`' }];
}
