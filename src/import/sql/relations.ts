// Finds the table that a `ref`, a `source` or a name in compiled SQL means, and writes what reads it.
import { append } from '../../manifest/graph.ts';
import { memoize } from '../../manifest/memoize.ts';
import { rulesOf, type Token } from '../../sql/index.ts';
import { ADAPTERS } from '../dbt/adapters.ts';
import type { DbtProject } from '../dbt/project.ts';
import { isModelSnapshotOrSeed } from '../dbt/read-manifest.ts';
import type { DbtNode } from '../dbt/types.ts';
import { escapeBraces } from './handlebars.ts';
import {
  escapeName,
  identifierOf,
  type Relation,
  schemaOf,
  shortTableOf,
  tableOf,
  typedPart,
} from './names.ts';

interface Index {
  byRef: Map<string, DbtNode[]>;
  bySource: Map<string, Relation[]>;
  byTable: Map<string, Relation[]>;
}

const keyOf = (parts: (string | null | undefined)[]) => parts.join('\0').toLowerCase();

const indexOf = memoize((dbt: DbtProject): Index => {
  const index: Index = { byRef: new Map(), bySource: new Map(), byTable: new Map() };
  for (const node of Object.values(dbt.manifest.nodes)) {
    if (!isModelSnapshotOrSeed(node)) continue;
    append(index.byRef, node.name, node);
    append(index.byTable, keyOf([node.database, node.schema, node.alias]), node);
  }
  for (const source of Object.values(dbt.manifest.sources)) {
    append(index.bySource, `${source.source_name}\0${source.name}`, source);
    append(index.byTable, keyOf([source.database, source.schema, source.identifier]), source);
  }
  return index;
});

/** Of several that match, the one that dbt linked the reader to. */
function chosen(reader: DbtNode, candidates: Relation[] = []): Relation | undefined {
  if (candidates.length === 1) return candidates[0];
  const linked = candidates.filter(({ unique_id }) => reader.depends_on.nodes?.includes(unique_id));
  return linked.length === 1 ? linked[0] : undefined;
}

export function findRef(dbt: DbtProject, reader: DbtNode, names: string[], version: unknown) {
  const inPackage = names.length === 2 ? names[0] : undefined;
  const candidates = indexOf(dbt)
    .byRef.get(names.at(-1) ?? '')
    ?.filter((node) => inPackage === undefined || node.package_name === inPackage)
    .filter((node) => String(node.version ?? '') === String(version ?? node.latest_version ?? ''));
  return chosen(reader, candidates);
}

export function findSource(dbt: DbtProject, reader: DbtNode, names: string[]) {
  return chosen(reader, indexOf(dbt).bySource.get(names.join('\0')));
}

/** By its database, schema and name. */
export function findTable(dbt: DbtProject, reader: DbtNode, parts: (string | null | undefined)[]) {
  return chosen(reader, indexOf(dbt).byTable.get(keyOf(parts)));
}

/** The names that may be those of common table expressions. */
export function localNames(tokens: Token[]): Set<string> {
  const isDefined = (index: number) =>
    ['with', 'recursive', ','].includes(tokens[index - 1]?.text.toLowerCase() ?? '') &&
    ['as', '(', 'using'].includes(tokens[index + 1]?.text.toLowerCase() ?? '');
  return new Set(tokens.flatMap(({ word }, index) => (word && isDefined(index) ? word : [])));
}

/** A relation's name in a reader's template. It has a schema wherever the bare name could mean something else. */
export function nameIn(dbt: DbtProject, reader: DbtNode, relation: Relation, locals: Set<string>): string {
  const short = shortTableOf(dbt, relation);
  const full = tableOf(dbt, relation);
  const name = identifierOf(relation);
  const isClear = short === full || !(locals.has(name.toLowerCase()) || viewMisses(dbt, reader, name));
  if (isClear) return escapeName(short);
  return /^\w+\./.test(full) ? `{{ target.schema }}.${escapeBraces(short)}` : escapeName(full);
}

/** Whether the reader is a view that would look for a bare name in its own schema, when another program reads it. */
function viewMisses(dbt: DbtProject, reader: DbtNode, name: string): boolean {
  const { viewsSearchOwnSchema, fallbackSchema } = rulesOf(dbt.dialect);
  const isView = ['view', 'ephemeral'].includes(reader.config.materialized ?? '');
  if (!viewsSearchOwnSchema || !isView || schemaOf(dbt, reader) === undefined) return false;
  const hasNamesake = indexOf(dbt).byTable.has(keyOf([reader.database, reader.schema, name]));
  return hasNamesake || dbt.schema !== fallbackSchema;
}

export function isMicrobatch({ config }: DbtNode): boolean {
  return config.materialized === 'incremental' && config.incremental_strategy === 'microbatch';
}

/** The same, cut to the interval if dbt would give the reader only one batch of it. */
export function inputIn(dbt: DbtProject, reader: DbtNode, relation: Relation, locals: Set<string>): string {
  const name = nameIn(dbt, reader, relation, locals);
  const time = relation.config?.event_time;
  if (!isMicrobatch(reader) || typeof time !== 'string') return name;
  const { timePrefix = '', namesSubqueries } = ADAPTERS.get(dbt.manifest.metadata.adapter_type) ?? {};
  const column = escapeBraces(time);
  const filter = `${column} >= ${timePrefix}'{{ interval_start }}' and ${column} < ${timePrefix}'{{ interval_end }}'`;
  const alias = namesSubqueries
    ? ` as ${escapeBraces(typedPart(dbt, relation, identifierOf(relation)))}`
    : '';
  return `(select * from ${name} where ${filter})${alias}`;
}
