// The statements that create the project's views and routines, apart from whatever else their scripts do.

import type { Place } from '../../diagnostics/diagnostic.ts';
import { type Graph, type Node, namingOf } from '../../manifest/graph.ts';
import type { Transform } from '../../manifest/types.ts';
import { type Prepared, prepare, type RenderContext } from '../../prepare/index.ts';
import { findCalls, type Naming, outputQuery, readScript, type Statement } from '../../sql/index.ts';
import { mayDefine } from '../../sql/lex/guesses.ts';
import { asReplacement } from '../../sql/statements/replacement.ts';

/** A table or view, or a macro or function, by the user's printed name. */
export interface Readable {
  name: string;
  kind: 'table' | 'routine';
}

export interface Definition extends Readable {
  node: Node;
  place: Place;
  secrets: Set<string>;
  /** Creates or replaces it, and does nothing else. Undefined if no statement does, as after a RENAME. */
  transform: Transform | undefined;
}

export const keyOf = ({ kind, name }: { kind: string; name: string }) => `${kind} ${name}`;

export class Definitions {
  readonly #naming: Naming;
  readonly #context: RenderContext;
  /** By `keyOf`, the transform that creates it. */
  readonly #creators = new Map<string, Node>();
  readonly #routines = new Set<string>();
  readonly #definitions = new Map<string, Definition>();
  readonly #reads = new Map<Definition, Readable[]>();

  /** The context must not be an environment's: definitions go by the user's names. */
  constructor(graph: Graph, context: RenderContext) {
    this.#naming = namingOf(graph.manifest);
    this.#context = context;
    const macrosMayDefine = Object.values(graph.manifest.macros).some(({ sql }) => mayDefine(sql));
    for (const node of graph.nodes) {
      const { materialize, writes, templated, sql } = node.transform;
      const add = (kind: Readable['kind'], name: string) => this.#creators.set(keyOf({ kind, name }), node);
      if (materialize === 'view') add('table', writes[0] as string);
      if (!mayDefine(sql) && !(templated && macrosMayDefine)) continue;
      const { script } = prepare({ ...node.transform, tests: [] }, context);
      for (const { table, creates } of script.writes) if (creates === 'view') add('table', table);
      for (const { routine } of script.routines) {
        add('routine', routine);
        this.#routines.add(routine);
      }
    }
  }

  /** Undefined unless it is a view or a routine of the project's. A materialized view counts as a table. */
  of(object: Readable): Definition | undefined {
    const key = keyOf(object);
    const node = this.#creators.get(key);
    if (!node) return undefined;
    const definition = this.#definitions.get(key) ?? this.#define(object, node);
    if (definition) this.#definitions.set(key, definition);
    else this.#creators.delete(key);
    return definition;
  }

  /** What a view or routine reads or calls itself. With a search path, all that a name may mean. */
  readsOf(definition: Definition): Readable[] {
    const known = this.#reads.get(definition);
    if (known) return known;
    const { transform, node } = definition;
    const tables = transform
      ? readScript(transform.sql, this.#naming).reads.flatMap((use) => [
          use.table,
          ...(use.alternatives ?? []),
        ])
      : [...node.transform.reads, ...node.transform.writes];
    const reads = [
      ...tables.map((name): Readable => ({ name, kind: 'table' })),
      ...this.callsIn(transform?.sql ?? ''),
    ].filter((read) => keyOf(read) !== keyOf(definition));
    this.#reads.set(definition, reads);
    return reads;
  }

  /** The project's routines that this SQL calls. */
  callsIn(sql: string): Readable[] {
    return findCalls(sql, this.#naming, this.#routines).map(({ routine }) => ({
      name: routine,
      kind: 'routine',
    }));
  }

  #define({ name, kind }: Readable, node: Node): Definition | undefined {
    const { templated: _, materialize, ...rest } = node.transform;
    const prepared = prepare({ ...node.transform, tests: [] }, this.#context);
    const isBareQuery = kind === 'table' && materialize === 'view' && rest.writes[0] === name;
    const statements = isBareQuery
      ? [outputQuery(prepared.script) ?? []].flat()
      : this.#creating({ name, kind }, prepared);
    if (statements.some(({ modifiers }) => modifiers?.includes('materialized'))) return undefined;
    const texts = statements.flatMap((statement) => [
      ...settingsBefore(statement, prepared),
      isBareQuery
        ? textOf(statement, prepared)
        : asReplacement(prepared.sql, statement, this.#naming.dialect),
    ]);
    const transform: Transform = {
      ...rest,
      ...(isBareQuery && { materialize }),
      sql: texts.join(';\n'),
      writes: kind === 'table' ? [name] : [],
      tests: [],
    };
    const place = prepared.placeAt(statements[0]?.start ?? 0);
    return {
      name,
      kind,
      node,
      place,
      secrets: prepared.secrets,
      transform: texts.length > 0 ? transform : undefined,
    };
  }

  /** The last statement that creates a view, or those that create each overload of a routine. */
  #creating({ name, kind }: Readable, prepared: Prepared): Statement[] {
    const creations = prepared.script.statements.filter(
      ({ verb, temporary }) => verb === 'create' && !temporary,
    );
    if (kind === 'table')
      return creations.filter((each) => each.kind === 'create-view' && each.target?.table === name).slice(-1);
    return creations.filter((statement) => {
      const sql = [...settingsBefore(statement, prepared), textOf(statement, prepared)].join(';\n');
      return readScript(sql, this.#naming).routines.some(({ routine }) => routine === name);
    });
  }
}

function textOf({ start, end }: Statement, { sql }: Prepared): string {
  return sql.slice(start, end);
}

/** Such as USE and SET search_path, which decide what its names mean. */
function settingsBefore(statement: Statement, prepared: Prepared): string[] {
  return prepared.script.statements
    .filter(({ kind, start, holdsQuery }) => kind === 'session' && !holdsQuery && start < statement.start)
    .map((setting) => textOf(setting, prepared));
}
