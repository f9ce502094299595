import { createRequire } from 'node:module';
import type { Ajv, ErrorObject } from 'ajv';
import group from '../../schemas/group.json' with { type: 'json' };
import manifest from '../../schemas/manifest.json' with { type: 'json' };
import project from '../../schemas/project.json' with { type: 'json' };
import seed from '../../schemas/seed.json' with { type: 'json' };
import transform from '../../schemas/transform.json' with { type: 'json' };

const SCHEMAS = { group, manifest, project, seed, transform };
export type SchemaName = keyof typeof SCHEMAS;

let ajv: Ajv | undefined;

/** Every way in which a value departs from one of the files in `schemas/`. */
export function schemaErrors(name: SchemaName, value: unknown): ErrorObject[] {
  ajv ??= new (createRequire(import.meta.url)('ajv') as typeof Ajv)({
    schemas: Object.values(SCHEMAS),
    allErrors: true,
    verbose: true,
    strict: false,
    // Checking our own schemas on each start costs more than using them; a test does it.
    meta: false,
    validateSchema: false,
    code: { optimize: false },
  });
  ajv.validate(`${name}.json`, value);
  return (ajv.errors ?? []).filter((error) => error.keyword !== 'if');
}

/** The kinds of YAML file that have this key at their top level. */
export function filesWithKey(key: string): string[] {
  const homes = [project, group, transform].filter(({ properties }) => Object.hasOwn(properties, key));
  return homes.map(({ title }) => title);
}
