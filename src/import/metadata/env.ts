// dbt fills in `env_var` before it writes its manifest. To keep those values out of the new project, each setting is
// held against the Jinja in the files that it may have come from.
import { join } from 'node:path';
import { memoize } from '../../manifest/memoize.ts';
import type { DbtProject } from '../dbt/project.ts';
import type { DbtNode, DbtResource, DbtSource } from '../dbt/types.ts';
import type { Yaml } from '../draft.ts';
import { looksAtTarget } from '../sql/reach.ts';
import { readText, readYaml } from './dbt-files.ts';
import { profileOf } from './project/profile.ts';
import { isMapping, listOf, mappingOf } from './values.ts';

/** Stands for a value that came from the environment in a way that `env` cannot say. */
export const HIDDEN = '{{ env }}';

const JINJA = /\{\{[\s\S]*?\}\}|\{%[\s\S]*%\}/;
const ENV_VAR =
  /\{\{-?\s*env_var\(\s*(["'])(\w+)\1\s*(?:,\s*(?:default\s*=\s*)?(?:(["'])([^"'\\{}]*)\3|(\d+))\s*)?\)\s*(?:\|\s*(?:int|as_number|as_text|string)\s*)?-?\}\}/g;
const VAR = /\bvar\(\s*["']([^"']+)["']/g;
const TARGET_SCHEMA = /\{\{-?\s*target\.schema\s*-?\}\}/g;
const CONFIG_CALL = /\bconfig\s*\(([\s\S]*?)\)\s*-?[}%]\}/g;
const SECTIONS: Record<string, string[]> = {
  model: ['models'],
  snapshot: ['snapshots'],
  seed: ['seeds'],
  source: ['sources'],
  test: ['data_tests', 'tests'],
  unit_test: ['unit_tests'],
};

/** Jinja with each `env_var` as our `env`. Undefined if it holds anything else. */
export function withOurEnv(jinja: string): string | undefined {
  if (/\{[{%#]/.test(jinja.replace(ENV_VAR, ''))) return undefined;
  return jinja.replace(ENV_VAR, (_all, _quote, name, _other, text, number) => {
    const fallback = text ?? number;
    return fallback === undefined ? `{{ env "${name}" }}` : `{{ env "${name}" "${fallback}" }}`;
  });
}

/** Whether `restore` found something of the environment in this value. */
export function holdsEnv(value: unknown): boolean {
  return (JSON.stringify(value) ?? '').includes('{{ env ');
}

/** A scalar as it was written, and the keys that lead to it. */
interface Written {
  keys: string[];
  text: string;
}

export const tracerOf = memoize((dbt: DbtProject) => new EnvTracer(dbt));

export class EnvTracer {
  readonly #dbt: DbtProject;
  /** The variables whose own value comes from the environment. */
  readonly #envVars = new Set<string>();
  readonly #files = new Map<string, Yaml>();
  readonly #variableFiles = new Map<string, boolean>();
  readonly #written = new Map<DbtResource, Written[]>();

  constructor(dbt: DbtProject) {
    this.#dbt = dbt;
    const vars = scalarsOf(dbt.settings.vars);
    for (let known = -1; known < this.#envVars.size; ) {
      known = this.#envVars.size;
      for (const { keys, text } of vars) {
        const names = keys.filter((key) => !dbt.packages.has(key) || keys.length === 1);
        if (this.reachesEnv(text)) this.#envVars.add(names[0] ?? '');
      }
    }
  }

  reachesEnv(jinja: string): boolean {
    if (/\benv_var\s*\(/.test(jinja)) return true;
    return (
      this.#envVars.size > 0 && [...jinja.matchAll(VAR)].some(([, name = '']) => this.#envVars.has(name))
    );
  }

  /** Settings of a resource, in which each text that came from the environment is `{{ env "NAME" }}` or `HIDDEN`. */
  restore<T extends object>(resource: DbtResource, settings: T): T {
    const written = this.#writtenFor(resource);
    if (written.length === 0) return settings;
    const templates = written
      .filter(({ text }) => JINJA.test(text))
      .map(({ keys, text }) => ({ keys, text: this.#withProfileSchema(text) }));
    const restored = (value: unknown, key: string): unknown => {
      if (Array.isArray(value)) return value.map((item) => restored(item, key));
      if (isMapping(value))
        return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, restored(item, name)]));
      if (typeof value !== 'string' || value === '') return value;
      const isUnderKey = ({ keys }: Written) => keys.at(-1) === key.replace(/^\+/, '');
      if (written.some((each) => isUnderKey(each) && each.text === value)) return value;
      const fitting = templates.filter((each) => isUnderKey(each) && mayGive(each.text, value));
      if (!fitting.some(({ text }) => this.reachesEnv(text))) return value;
      const [only = '', another] = new Set(fitting.map(({ text }) => text));
      // A description is only read by people, so it may keep any Jinja.
      if (key.endsWith('description')) return another === undefined ? only : '';
      return (another === undefined && withOurEnv(only)) || HIDDEN;
    };
    return restored(settings, '') as T;
  }

  /** The settings of a resource that the environment decides, by their first key. */
  keysFromEnv(resource: DbtResource): string[] {
    return firstKeys(this.#writtenFor(resource).filter(({ text }) => this.reachesEnv(text)));
  }

  /** The same for those that dbt's target decides. */
  keysFromTarget(resource: DbtResource): string[] {
    return firstKeys(
      this.#writtenFor(resource).filter(({ text }) => JINJA.test(text) && looksAtTarget(text)),
    );
  }

  /** `target.schema` is a value of the environment if the profile takes it from there. */
  #withProfileSchema(jinja: string): string {
    const { schema } = profileOf(this.#dbt);
    return this.reachesEnv(schema) ? jinja.replace(TARGET_SCHEMA, () => schema) : jinja;
  }

  #varies(jinja: string): boolean {
    return this.reachesEnv(jinja) || looksAtTarget(jinja);
  }

  /** All that was written of a resource. Empty if it is the same wherever dbt runs, which spares parsing most files. */
  #writtenFor(resource: DbtResource): Written[] {
    const known = this.#written.get(resource);
    if (known) return known;
    const { raw_code = '', test_metadata } = resource as Partial<DbtNode>;
    // A generic test's code is dbt's own, and has the values in it already.
    const inCode = test_metadata ? [] : inConfigCalls(raw_code, this.reachesEnv(raw_code));
    const outside = [...this.#inProjectFile(resource), ...inCode];
    const file = this.#fileOf(resource);
    const isNeeded =
      outside.some(({ text }) => this.#varies(text)) || (file !== undefined && this.#fileVaries(file));
    const entries = isNeeded && file !== undefined ? this.#entriesFor(resource, file) : [];
    const written = isNeeded ? [...outside, ...entries.flatMap((entry) => scalarsOf(entry))] : [];
    this.#written.set(resource, written);
    return written;
  }

  /** What `dbt_project.yml` sets for the folders around it. */
  #inProjectFile(resource: DbtResource): Written[] {
    const { fqn = [] } = resource as Partial<DbtNode>;
    const projects = [this.#dbt.settings, this.#dbt.packageSettings.get(resource.package_name) ?? {}];
    const sections = SECTIONS[resource.resource_type] ?? [];
    const written: Written[] = [];
    for (let level of projects.flatMap((project) => sections.map((name) => mappingOf(project[name])))) {
      for (const next of [...fqn, '']) {
        const isSetting = ([key, value]: [string, unknown]) =>
          key.startsWith('+') || !isMapping(value) || ['grants', 'column_types', 'properties'].includes(key);
        written.push(...scalarsOf(Object.fromEntries(Object.entries(level).filter(isSetting))));
        level = mappingOf(level[next]);
      }
    }
    return written;
  }

  /** The YAML that describes it. */
  #fileOf(resource: DbtResource): string | undefined {
    const { patch_path } = resource as Partial<DbtNode>;
    const [owner = resource.package_name, path = resource.original_file_path] =
      patch_path?.split('://') ?? [];
    const folder = this.#dbt.packages.get(owner);
    return folder !== undefined && /\.ya?ml$/i.test(path)
      ? join(folder, path.replaceAll('\\', '/'))
      : undefined;
  }

  /** Those of a generic test are the ones of what it tests. */
  #entriesFor(resource: DbtResource, file: string): Yaml[] {
    const { file_key_name, source_name } = resource as Partial<DbtNode & DbtSource>;
    const [section = SECTIONS[resource.resource_type]?.[0] ?? '', tested] =
      file_key_name?.split(/\.(.*)/) ?? [];
    const name = tested ?? source_name ?? resource.name;
    if (!this.#files.has(file)) this.#files.set(file, readYaml(file));
    return listOf(this.#files.get(file)?.[section])
      .map(mappingOf)
      .filter((entry) => entry.name === name || /\{\{/.test(String(entry.name)))
      .flatMap(({ tables, ...entry }) => {
        const own = listOf(tables).map(mappingOf);
        return [entry, ...own.filter((table) => source_name === undefined || table.name === resource.name)];
      });
  }

  #fileVaries(file: string): boolean {
    const unescaped = () => readText(file).replaceAll('\\"', '"').replaceAll("''", "'");
    const varies = this.#variableFiles.get(file) ?? this.#varies(unescaped());
    this.#variableFiles.set(file, varies);
    return varies;
  }
}

function firstKeys(written: Written[]): string[] {
  return [...new Set(written.map(({ keys }) => keys.find((key) => key !== 'config') ?? ''))];
}

function scalarsOf(value: unknown, keys: string[] = []): Written[] {
  if (Array.isArray(value)) return value.flatMap((item) => scalarsOf(item, keys));
  if (!isMapping(value)) return typeof value === 'string' ? [{ keys, text: value }] : [];
  return Object.entries(value).flatMap(([key, item]) => scalarsOf(item, [...keys, key.replace(/^\+/, '')]));
}

/** Whether the text around a template's expressions is that of the value. */
function mayGive(jinja: string, value: string): boolean {
  const parts = jinja.trim().split(JINJA);
  const trimmed = value.trim();
  return trimmed.startsWith(parts[0]?.trim() ?? '') && trimmed.endsWith(parts.at(-1)?.trim() ?? '');
}

/** The scalars of `config(key=..., other={'key': ...})`, each as the Jinja that would give it in YAML. */
function inConfigCalls(code: string, reachesEnv: boolean): Written[] {
  const written: Written[] = [];
  for (const [, argumentList = ''] of code.matchAll(CONFIG_CALL)) {
    let keys: string[] = [];
    let text = '';
    let depth = 0;
    for (const token of [...(argumentList.match(/"[^"]*"|'[^']*'|\w+|[=!<>]=|\S/g) ?? []), ',']) {
      if (token === '(') depth++;
      if (token === ')') depth--;
      if (depth > 0 || !'=:,[]{}'.includes(token)) {
        text += /\w$/.test(text) && /^\w/.test(token) ? ` ${token}` : token;
        continue;
      }
      const literal = /^(?:"([^"]*)"|'([^']*)')$/.exec(text) && text.slice(1, -1);
      // A name may stand for whatever `{% set %}` gave it.
      const expression = reachesEnv && /^(?!true$|false$|none$)[a-z_]\w*$/i.test(text) ? 'env_var()' : text;
      if (token === '=') keys = [text];
      else if (token === ':') keys = [keys[0] ?? '', (literal ?? text).replace(/^\+/, '')];
      else if (text) written.push({ keys, text: literal ?? `{{ ${expression} }}` });
      text = '';
    }
  }
  return written;
}
