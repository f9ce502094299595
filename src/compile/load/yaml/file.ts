import type { ErrorObject } from 'ajv';
import { type DiagnosticCode, error, type Place } from '../../../diagnostics/diagnostic.ts';
import type { SourceFile } from '../../../diagnostics/source.ts';
import { suggest } from '../../../diagnostics/suggest.ts';
import { listed } from '../../../diagnostics/words.ts';
import { filesWithKey, type SchemaName, schemaErrors } from '../../../manifest/schemas.ts';
import type { ProjectFiles } from '../files.ts';
import type { Outline } from './common.ts';
import { YamlError } from './document.ts';
import { parseYaml } from './syntax.ts';

export type Path = (string | number)[];

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'a mapping of keys to values',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
  null: 'empty',
};

/** A YAML file that has passed its schema, and that knows where each value stands. */
export class YamlFile<T> {
  readonly value: T;
  readonly #source: SourceFile;
  readonly #outline: Outline;
  readonly #files: ProjectFiles;

  private constructor(files: ProjectFiles, source: SourceFile) {
    const { value, outline } = parseYaml(source.text);
    this.#files = files;
    this.#source = source;
    this.#outline = outline;
    this.value = (value ?? {}) as T;
  }

  get env() {
    return this.#files.env;
  }

  /** Undefined if the file is wrong, which is then reported. */
  static read<T>(files: ProjectFiles, file: string, schema: SchemaName): YamlFile<T> | undefined {
    const source = files.read(file);
    if (!source) return undefined;
    try {
      const yaml = new YamlFile<T>(files, source);
      const problems = schemaErrors(schema, yaml.value);
      for (const problem of problems) yaml.#reportSchemaError(problem);
      return problems.length === 0 ? yaml : undefined;
    } catch (cause) {
      if (!(cause instanceof YamlError)) throw cause;
      files.diagnostics.push(error(cause.code, source.placeAt(cause.offset), cause.message, cause.help));
      return undefined;
    }
  }

  /** The place of a value or of its key; of the nearest thing around it, if it is absent. */
  place(path: Path, part: 'key' | 'value' = 'value'): Place {
    let found = this.#outline;
    for (const step of path) {
      const inner = found.parts?.get(String(step));
      if (!inner) return this.#source.placeAt(found.value);
      found = inner;
    }
    return this.#source.placeAt(found[part]);
  }

  report(path: Path, message: string, help: string, code: DiagnosticCode = 'invalid-config'): undefined {
    return this.reportAt(this.place(path), message, help, code);
  }

  reportAt(place: Place, message: string, help: string, code: DiagnosticCode = 'invalid-config'): undefined {
    this.#files.diagnostics.push(error(code, place, message, help));
    return undefined;
  }

  #reportSchemaError(problem: ErrorObject): void {
    const steps = problem.instancePath.split('/').slice(1);
    const path = steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
    const key = path.findLast((step) => !/^\d+$/.test(step));
    const subject = key === undefined ? 'this file' : `\`${key}\``;
    const { params, keyword } = problem;
    const known = Object.keys(problem.parentSchema?.properties ?? {});
    if (keyword === 'additionalProperties') {
      this.#reportUnknownKey(path, String(params.additionalProperty), known);
    } else if (keyword === 'required') {
      this.report(
        path,
        `${subject} lacks \`${params.missingProperty}\``,
        `Add \`${params.missingProperty}\`.`,
      );
    } else if (keyword === 'enum') {
      const allowed = (params.allowedValues as string[]).map((value) => `\`${value}\``).join(', ');
      this.report(
        path,
        `${subject} must be one of ${allowed}`,
        suggest(String(problem.data), params.allowedValues, 'Use one of those.'),
      );
    } else if (keyword === 'type') {
      const types: string[] = [params.type].flat();
      const message = `${subject} must be ${types.map((type) => TYPE_NAMES[type]).join(' or ')}`;
      this.report(path, message, typeHelp(types, problem.data, known));
    } else if (keyword === 'propertyNames') {
      const message = `\`${params.propertyName}\` cannot name a target`;
      this.report([...path, params.propertyName], message, 'Use letters, digits, `_` and `-`.');
    } else if (keyword === 'minLength' || keyword === 'minItems') {
      this.report(path, `${subject} is empty`, 'Give it a value, or remove it.');
    } else if (keyword === 'minimum' || keyword === 'maximum') {
      const bound = `${keyword === 'minimum' ? 'at least' : 'at most'} ${params.limit}`;
      this.report(path, `${subject} must be ${bound}`, 'Change it, or remove the key for its default.');
    } else if (problem.propertyName === undefined) {
      this.report(
        path,
        `${subject} ${problem.message}`,
        'Change the value, or remove the key for its default.',
      );
    }
  }

  #reportUnknownKey(path: Path, typed: string, known: string[]): void {
    // What follows a colon is a value, and may be a password.
    const [key = '', value] = typed.split(':');
    const homes = path.length === 0 ? filesWithKey(key) : [];
    let help = suggest(key, known, `The keys here are ${listed(known, 30)}.`);
    if (value !== undefined) help = 'Put a space after the colon.';
    // In braces, YAML cuts decimal(10, 2) in two.
    else if (key.endsWith(')')) help = 'Put a value with a comma in quotes, as in "decimal(10, 2)".';
    else if (homes.length > 0) help = `It belongs in ${homes.join(' or ')}.`;
    const message = `unknown key \`${key}${value === undefined ? '' : ':...'}\``;
    this.#files.diagnostics.push(error('invalid-config', this.place([...path, typed], 'key'), message, help));
  }
}

function typeHelp(types: string[], value: unknown, keys: string[]): string {
  if (value === null) return 'Give it a value, or remove the key.';
  if (types.includes('boolean')) return 'Write true or false, without quotes.';
  if (types.includes('string') && typeof value !== 'object') return 'Put the value in quotes.';
  if (types.includes('array')) return 'Write it in square brackets, or start each entry with `- `.';
  if (keys.length > 0)
    return `Write \`key: value\`, with a space after the colon. The keys are ${listed(keys, 30)}.`;
  return types.includes('object') ? 'Write `name: value` pairs.' : 'Write it without quotes or a unit.';
}

/** YAML lets one name stand for a list of one. */
export function asList<T>(value: T | T[] | undefined): T[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}
