// Prepares SQL for an environment. Import this only once there is one.

import type { Place } from '../diagnostics/diagnostic.ts';
import {
  type Environment,
  schemaInEnvironment,
  schemaInTarget,
  tableInEnvironment,
} from '../manifest/environment.ts';
import { keepsRows, namingOf } from '../manifest/graph.ts';
import type { DataTest, Manifest, Transform } from '../manifest/types.ts';
import {
  confineSql,
  emptyFootprint,
  type Footprint,
  type Layer,
  type ObjectKind,
} from '../sql/confine/index.ts';
import { type Naming, nameParts, outputQuery, quoteTable } from '../sql/index.ts';
import { TemplateError } from '../template/index.ts';
import type { Confinement, RenderContext } from './context.ts';
import type { Prepared } from './prepared.ts';
import { confineTransform } from './remembered.ts';

export type { Footprint, SchemaObject } from '../sql/confine/index.ts';

/** What is known of the warehouse. Names are the user's own: printed, or for a schema, stored. */
export interface Catalog {
  /** Whether the environment has it now, or has dropped it. */
  has(name: string, kind: ObjectKind): boolean;
  /** The answers to a footprint's `lookups`. Without one, we go by what the project makes. */
  targetHas?: ((name: string, kind: ObjectKind) => boolean | undefined) | undefined;
  /** The names of the other environments, whose schemas no script may write. */
  others?: string[];
}

export interface Refusal {
  place: Place;
  message: string;
  help: string;
}

/** What `prepare` takes as `context.environment`. It throws `TemplateError` for SQL that must not be sent. */
export function confinement(environment: Environment, catalog: Catalog): Confiner {
  return new Confiner(environment, catalog, ({ place, message, help }) => {
    throw new TemplateError(place, message, help);
  });
}

export class Confiner implements Confinement {
  readonly environment: Environment;
  readonly catalog: Catalog;
  readonly #refuse: (refusal: Refusal) => void;
  #named: Set<string> | undefined;

  constructor(environment: Environment, catalog: Catalog, refuse: (refusal: Refusal) => void) {
    this.environment = environment;
    this.catalog = catalog;
    this.#refuse = refuse;
  }

  script(prepared: Prepared, transform: Transform, context: RenderContext): Prepared {
    const { materialize } = transform;
    // The runner reports SQL that cannot be read, and sends none of it.
    if (prepared.script.problem) return { ...prepared, footprint: emptyFootprint() };
    const naming = namingOf(context.manifest);
    const layer = this.#layer(context);
    const [table] = prepared.writes;
    const start = materialize && outputQuery(prepared.script)?.start;
    const isView = materialize === 'view';
    const adds = keepsRows(transform);
    const output = table === undefined || start === undefined ? undefined : { start, table, isView, adds };
    const { text, script, originalOffset, unsafe, footprint } = confineTransform(
      transform,
      prepared.sql,
      naming,
      layer,
      output,
    );
    for (const { start, ...rest } of unsafe) this.#refuse({ place: prepared.placeAt(start), ...rest });

    const own = [...footprint.creates, ...footprint.copies, ...footprint.drops];
    const afterwards: Layer = {
      ...layer,
      has: (name, kind) => own.some((one) => one.name === name && one.kind === kind) || layer.has(name, kind),
    };
    const footprints = [footprint];
    const tests = prepared.tests.map((test) => this.#test(test, naming, afterwards, footprints));
    return {
      ...prepared,
      sql: text,
      script,
      writes: prepared.writes.map((name) => tableInEnvironment(name, this.environment, naming.dialect)),
      tests,
      footprint: merged(footprints),
      placeAt: (offset) => prepared.placeAt(originalOffset(offset)),
    };
  }

  tests(tests: DataTest[], context: RenderContext): DataTest[] {
    const layer = this.#layer(context);
    return tests.map((test) => this.#test(test, namingOf(context.manifest), layer, []));
  }

  /** Any SQL that belongs to no transform. `placeAt` gives the place of an offset. */
  query(sql: string, context: RenderContext, placeAt: (offset: number) => Place) {
    const confined = confineSql(sql, namingOf(context.manifest), this.#layer(context));
    for (const { start, ...rest } of confined.unsafe) this.#refuse({ place: placeAt(start), ...rest });
    return {
      sql: confined.text,
      footprint: merged([confined.footprint]),
      originalOffset: confined.originalOffset,
    };
  }

  #test(test: DataTest, naming: Naming, layer: Layer, footprints: Footprint[]): DataTest {
    const confine = (sql: string) => {
      const { text, unsafe, footprint } = confineSql(sql, naming, layer);
      for (const { message, help } of unsafe) this.#refuse({ place: test.place, message, help });
      footprints.push(footprint);
      return text;
    };
    const renamed = (table: string) => {
      confine(`select * from ${quoteTable(table, naming.dialect)}`);
      return layer.has(table, 'table') ? tableInEnvironment(table, this.environment, naming.dialect) : table;
    };
    if (test.kind === 'sql') return { ...test, sql: confine(test.sql) };
    if (test.kind === 'relationships') return { ...test, table: renamed(test.table), to: renamed(test.to) };
    return { ...test, table: renamed(test.table) };
  }

  #layer({ manifest }: RenderContext): Layer {
    const { environment, catalog } = this;
    const names = [environment.name, ...(catalog.others ?? [])];
    return {
      schemaFor: (schema) => schemaInEnvironment(schema, environment),
      isReserved: (schema) =>
        schema.startsWith('_etlcraft') ||
        names.some((name) => schemaInTarget(schema, { name }) !== undefined),
      has: (name, kind) => catalog.has(name, kind),
      targetHas: (name, kind) => catalog.targetHas?.(name, kind) ?? this.#projectHas(manifest, name, kind),
    };
  }

  /** A guess at what the target has: what the project reads or makes, and the schemas that it needs there. */
  #projectHas(manifest: RenderContext['manifest'], name: string, kind: ObjectKind): boolean {
    this.#named ??= namedByProject(manifest);
    if (kind !== 'schema') return this.#named.has(name);
    const isInTarget = (one: string) => !this.catalog.has(one, 'table') && !this.catalog.has(one, 'routine');
    return [...this.#named].some((one) => nameParts(one, manifest.dialect)[0] === name && isInTarget(one));
  }
}

function namedByProject({ transforms = {}, seeds, sources }: Partial<Manifest>): Set<string> {
  const named = Object.values(transforms).flatMap(({ reads, writes, dependencies }) => [
    ...reads,
    ...writes,
    ...dependencies.flatMap(({ via }) => via ?? []),
  ]);
  return new Set([...named, ...Object.keys({ ...seeds, ...sources })]);
}

/** One footprint for a script and its tests, without repeats. */
function merged(footprints: Footprint[]): Footprint {
  const all = <Key extends keyof Footprint>(key: Key) => {
    const entries = footprints.flatMap((footprint): unknown[] => footprint[key]);
    return [...new Map(entries.map((entry) => [JSON.stringify(entry), entry])).values()] as Footprint[Key];
  };
  const creates = all('creates');
  const [script, ...tests] = footprints;
  // What a test reads of the script's own making was not there before.
  const tested = tests
    .flatMap(({ reads }) => reads)
    .filter(({ name }) => ![...creates, ...(script?.reads ?? [])].some((one) => one.name === name));
  return {
    schemas: all('schemas'),
    copies: all('copies'),
    changes: all('changes'),
    reads: [...(script?.reads ?? []), ...new Map(tested.map((read) => [read.name, read])).values()],
    creates,
    drops: all('drops'),
    emptied: all('emptied'),
    lookups: all('lookups'),
  };
}

/** An engine's message, with `mart.orders` for `mart__alice.orders`. */
export function withUsersNames(text: string, { name }: Pick<Environment, 'name'>): string {
  return text.replace(new RegExp(String.raw`(?<=[^\s"'.])__${name}(?![\p{L}\p{N}_$])`, 'gu'), '');
}
