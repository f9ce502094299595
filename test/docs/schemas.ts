// The JSON Schemas of the YAML files, as a reader of the reference sees them.
import { read } from './markdown.ts';

const FILES = Object.fromEntries(
  ['project', 'group', 'transform', 'seed'].map((name) => [name, JSON.parse(read(`schemas/${name}.json`))]),
);

/** Puts in place of each `$ref` the very object that it names, so that a shared part is known by its identity. */
function resolveRefs(node, file: string): void {
  for (const [key, child] of Object.entries(node)) {
    if (typeof child !== 'object' || child === null) continue;
    if (!child.$ref) resolveRefs(child, file);
    else {
      const [other, pointer] = child.$ref.split('#/');
      node[key] = pointer
        .split('/')
        .reduce((at, part) => at[part], FILES[other.replace('.json', '') || file]);
    }
  }
}
for (const [file, schema] of Object.entries(FILES)) resolveRefs(schema, file);

export const { project, group, transform, seed } = FILES;

export interface KeyFacts {
  /** JSON's names of types. */
  types: string[];
  values: unknown[];
  maximum?: number;
  required: boolean;
  default?: unknown;
}

/** Every key within a schema, by its path. It does not enter the parts that are described elsewhere. */
export function keysOf(schema, elsewhere: Set<object>, prefix = ''): [string, KeyFacts][] {
  const keys: [string, KeyFacts][] = [];
  const enter = (part, path: string) => {
    if (typeof part === 'object' && !elsewhere.has(part)) keys.push(...keysOf(part, elsewhere, path));
  };
  for (const [name, part] of Object.entries(schema.properties ?? {})) {
    if (part === true) continue;
    keys.push([prefix + name, { ...factsOf(part), required: schema.required?.includes(name) ?? false }]);
    enter(part, `${prefix}${name}.`);
  }
  enter(schema.additionalProperties, `${prefix}*.`);
  enter(schema.items, prefix.replace(/\.$/, '[].'));
  enter(schema.else, prefix);
  for (const variant of schema.allOf ?? [])
    enter(variant.then, `${variant.if.properties.type.const}: ${prefix}`);
  return keys;
}

function factsOf(schema) {
  const branches = [schema, schema.then, schema.else].filter(Boolean);
  return {
    types: branches.flatMap((branch) => branch.type ?? []).sort(),
    values: branches.flatMap((branch) => branch.enum ?? []),
    maximum: schema.maximum,
    default: schema.default,
  };
}
