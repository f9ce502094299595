import type { ErrorObject } from 'ajv';
import { type Document, isAlias, isMap, isScalar, isSeq, type Node, parseDocument, visit } from 'yaml';
import { type DiagnosticCode, error, type Place } from '../diagnostics/diagnostic.ts';
import { messageOf } from '../diagnostics/failure.ts';
import type { SourceFile } from '../diagnostics/source.ts';
import { suggest } from '../diagnostics/suggest.ts';
import { listed } from '../diagnostics/words.ts';
import { type SchemaName, schemaErrors } from '../manifest/schemas.ts';
import type { ProjectFiles } from './files.ts';

export type Path = (string | number)[];

const SYNTAX_HELP: Record<string, string> = {
  DUPLICATE_KEY: 'Keep one of the two.',
  TAB_AS_INDENT: 'Indent with spaces.',
  MULTIPLE_DOCS: 'Remove the `---` line, so that the file is one document.',
  BAD_ALIAS: 'Put a value that starts with * in quotes.',
};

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
  readonly #document: Document;
  readonly #files: ProjectFiles;

  private constructor(files: ProjectFiles, source: SourceFile, document: Document) {
    this.#files = files;
    this.#source = source;
    this.#document = document;
    this.value = document.toJS() ?? {};
  }

  /** Undefined if the file is wrong, which is then reported. */
  static read<T>(files: ProjectFiles, file: string, schema: SchemaName): YamlFile<T> | undefined {
    const source = files.read(file);
    if (!source) return undefined;
    const document = parseYaml(source.text);
    const refuse = (offset: number, message: string, help: string) => {
      files.diagnostics.push(error('invalid-config', source.placeAt(offset), message, help));
      return undefined;
    };
    const [syntax] = document.errors;
    if (syntax) {
      const help =
        SYNTAX_HELP[syntax.code] ?? 'Check the indentation, quotes and brackets here and just above.';
      return refuse(syntax.pos[0], `this is not valid YAML: ${syntax.message}`, help);
    }
    const unquoted = source.text.includes('{{') ? unquotedExpression(document) : undefined;
    if (unquoted !== undefined) {
      return refuse(unquoted, 'YAML reads {{ as a mapping', `Quote the value: '{{ env "NAME" }}'.`);
    }
    let yaml: YamlFile<T>;
    try {
      yaml = new YamlFile<T>(files, source, document);
      // An alias inside its own anchor would send every later walk in circles.
      if (source.text.includes('&')) JSON.stringify(yaml.value);
    } catch (cause) {
      const message = `this is not valid YAML: ${messageOf(cause).split('\n')[0]}`;
      return refuse(Math.max(source.text.indexOf('*'), 0), message, SYNTAX_HELP.BAD_ALIAS ?? '');
    }
    const problems = schemaErrors(schema, yaml.value);
    for (const problem of problems) yaml.#reportSchemaError(problem);
    return problems.length === 0 ? yaml : undefined;
  }

  /** The place of a value or of its key; of the nearest thing around it, if it is absent. */
  place(path: Path, part: 'key' | 'value' = 'value'): Place {
    let node: unknown = this.#document.contents;
    let found = node;
    for (const [depth, step] of path.entries()) {
      if (isAlias(node)) node = node.resolve(this.#document);
      const pair = isMap(node) ? node.items.find((item) => String(item.key) === String(step)) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const wantsKey = part === 'key' && depth === path.length - 1;
      found = (wantsKey ? pair?.key : undefined) ?? node ?? pair?.key ?? found;
    }
    return this.#source.placeAt((found as Node | null)?.range?.[0] ?? 0);
  }

  report(path: Path, message: string, help: string, code: DiagnosticCode = 'invalid-config'): undefined {
    this.#files.diagnostics.push(error(code, this.place(path), message, help));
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
      const typed = String(params.additionalProperty);
      const help = /:\S/.test(typed)
        ? 'Put a space after the colon.'
        : suggest(typed, known, `The keys here are ${listed(known, 30)}.`);
      const place = this.place([...path, typed], 'key');
      this.#files.diagnostics.push(
        error('invalid-config', place, `unknown key \`${typed.split(':')[0]}\``, help),
      );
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
    } else if (keyword === 'minProperties' || keyword === 'maxProperties') {
      this.report(path, `each entry of ${subject} has exactly one key`, `Use ${known.join(' or ')}.`);
    } else if (keyword === 'propertyNames') {
      const message = `\`${params.propertyName}\` cannot name a target`;
      this.report([...path, params.propertyName], message, 'Use letters, digits, `_` and `-`.');
    } else if (keyword === 'minLength' || keyword === 'minItems') {
      this.report(path, `${subject} is empty`, 'Give it a value, or remove it.');
    } else if (problem.propertyName === undefined) {
      this.report(
        path,
        `${subject} ${problem.message}`,
        'Change the value, or remove the key for its default.',
      );
    }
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

/** Numbers that would lose digits, such as 01234 or a long id, stay text. */
export function parseYaml(text: string): Document {
  const document = parseDocument(text, { prettyErrors: false, merge: true, logLevel: 'silent' });
  if (!/\b0\d|\d{16}/.test(text)) return document;
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'number' && /^-?(0\d+|\d{16,})$/.test(node.source ?? ''))
        node.value = node.source;
    },
  });
  return document;
}

function unquotedExpression(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Map(_, node) {
      if (node.flow && node.items.some((item) => !isScalar(item.key))) offset ??= node.range?.[0];
    },
  });
  return offset;
}

/** YAML lets one name stand for a list of one. */
export function asList<T>(value: T | T[] | undefined): T[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}
