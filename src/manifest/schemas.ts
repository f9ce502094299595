import type { ErrorObject } from 'ajv';
import validators from '#validators';
import group from '../../schemas/group.json' with { type: 'json' };
import project from '../../schemas/project.json' with { type: 'json' };
import transform from '../../schemas/transform.json' with { type: 'json' };

export type SchemaName = keyof typeof validators;

/** Every way in which a value departs from one of the files in `schemas/`. */
export function schemaErrors(name: SchemaName, value: unknown): ErrorObject[] {
  const validate = validators[name];
  validate(value);
  return (validate.errors ?? []).filter((error) => error.keyword !== 'if');
}

/** The kinds of YAML file that have this key at their top level. */
export function filesWithKey(key: string): string[] {
  const homes = [project, group, transform].filter(({ properties }) => Object.hasOwn(properties, key));
  return homes.map(({ title }) => title);
}
