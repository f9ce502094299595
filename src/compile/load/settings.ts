import { error, startOf } from '../../diagnostics/diagnostic.ts';
import type { Grant, Group, Materialization, OnSchemaChange, Transform } from '../../manifest/types.ts';
import type { Env } from '../../template/index.ts';
import { readCommand, reportCommandBesideSql } from './command.ts';
import type { GroupYaml, SharedYaml, TransformYaml } from './config.ts';
import { type Folders, foldersAround } from './defaults/folders.ts';
import { readGrants } from './defaults/grants.ts';
import type { Discovered } from './discover.ts';
import type { ProjectFiles } from './files.ts';
import { type Project, resolveSchema } from './project.ts';
import { readDuration, readSchedule, readTime } from './timing.ts';
import { asList, YamlFile } from './yaml/file.ts';

interface Loader {
  files: ProjectFiles;
  project: Project;
  env: Env;
}

/** The settings that a transform takes from its folders or its group, unless it has its own. */
interface Defaults
  extends Pick<Transform, 'retries' | 'retry_delay_ms' | 'timeout_ms' | 'materialize' | 'schema'> {
  tags: string[];
  template?: boolean;
  grants?: Grant[];
  on_schema_change?: OnSchemaChange;
  full_refresh?: boolean;
}

export interface LoadedGroup {
  /** Without its gates. */
  group: Group;
  defaults: Defaults;
  yaml: YamlFile<GroupYaml> | undefined;
  /** Its YAML has an error, so its defaults are not known. */
  broken: boolean;
}

export interface LoadedTransform {
  id: string;
  /** With only the keys that do not depend on what its SQL does. */
  transform: Transform;
  yaml: YamlFile<TransformYaml> | undefined;
  /** False if its SQL file could not be read. */
  hasSql: boolean;
  /** It has an error already, so further messages about it would only be noise. */
  broken: boolean;
  /** What a bare query in it would make. */
  materialize: Materialization;
  allowsTemplates: boolean;
  /** The nearest that are stated. They replace those further out, so that no role reads more than a file shows. */
  grants: Grant[] | undefined;
  /** Its own or inherited. They apply only if its table keeps rows from run to run. */
  lasting: Pick<Defaults, 'on_schema_change' | 'full_refresh'>;
}

const CONTROL_CHARACTER = /\p{Cc}/u;

/** An object without its undefined keys, so that it can be spread over defaults. */
function defined<T extends object>(object: T): Partial<T> {
  const kept: Partial<T> = {};
  for (const key in object) if (object[key] !== undefined) kept[key] = object[key];
  return kept;
}

export function readGroup(loader: Loader, file: string | undefined): LoadedGroup {
  const { files, project } = loader;
  const yaml = file === undefined ? undefined : YamlFile.read<GroupYaml>(files, file, 'group');
  const schedule = yaml && readSchedule(yaml, project.minScheduleMinutes);
  const { rerun_roots = true, catch_up = 'merge', paused = false } = yaml?.value ?? {};
  const inherited = { tags: [], template: project.yaml.value.template, grants: project.grants };
  return {
    yaml,
    broken: file !== undefined && !yaml,
    group: { ...(schedule && { schedule }), rerun_roots, catch_up, paused, gates: [] },
    defaults: readDefaults(loader, yaml, inherited),
  };
}

/** Reads one SQL file and its YAML, or the YAML of a command. */
export function readTransform(
  loader: Loader,
  found: Discovered['transforms'][number],
  groupNamed: (name: string) => LoadedGroup,
  folders: Folders,
): LoadedTransform {
  const { files, project } = loader;
  const { file } = found;
  const yaml =
    found.yaml === undefined ? undefined : YamlFile.read<TransformYaml>(files, found.yaml, 'transform');
  const isCommand = file === found.yaml;
  const sql = isCommand ? '' : files.read(file)?.text;
  const isNamedByPath = project.yaml.value.names === 'path' && yaml?.value.name === undefined;
  const { name = isNamedByPath ? found.pathInGroup : found.stem, group = found.group } = yaml?.value ?? {};
  const id = `${group}.${name}`;
  if (CONTROL_CHARACTER.test(id)) {
    const message = 'the name of this transform or of its group holds a control character';
    files.diagnostics.push(error('invalid-config', startOf(file), message, 'Rename it.'));
  }
  const inGroup = groupNamed(group);
  const around = foldersAround(file, folders);
  let defaults = inGroup.defaults;
  for (const layer of [...around, yaml]) defaults = readDefaults(loader, layer, defaults);
  const transform: Transform = { name, group, file, sql: sql ?? '', reads: [], writes: [], dependencies: [] };
  const tableName = isNamedByPath ? tableOfPath(found) : name;
  if (tableName !== name) transform.table_name = tableName;
  applySettings(project, transform, yaml, defaults);
  if (isCommand) Object.assign(transform, readCommand(yaml));
  else if (yaml?.value.command !== undefined) reportCommandBesideSql(files, yaml, file);
  const allowsTemplates = defaults.template !== false;
  if (allowsTemplates && sql?.includes('{{')) transform.templated = true;
  const hasSql = sql !== undefined;
  const broken =
    !hasSql || inGroup.broken || around.includes(undefined) || (found.yaml !== undefined && !yaml);
  return {
    id,
    transform,
    yaml,
    hasSql,
    broken,
    materialize: defaults.materialize ?? 'table',
    allowsTemplates,
    grants: defaults.grants,
    lasting: defaults,
  };
}

/** `eu/orders.sql` makes `eu_orders`. A `query.sql` stands for its folder, so `eu/orders/query.sql` does too. */
function tableOfPath({ group, pathInGroup }: { group: string; pathInGroup: string }): string {
  const parts = pathInGroup.split('/');
  if (parts.at(-1)?.toLowerCase() !== 'query') return parts.join('_');
  if (parts.length > 1) return parts.slice(0, -1).join('_');
  return group === 'default' ? pathInGroup : group;
}

function readDefaults(
  { project, env }: Loader,
  yaml: YamlFile<SharedYaml> | undefined,
  inherited: Defaults,
): Defaults {
  if (!yaml) return inherited;
  const { tags, retries, retry_delay, timeout, materialize, schema, template } = yaml.value;
  const own = defined({
    retries,
    retry_delay_ms: readDuration(yaml, ['retry_delay'], retry_delay),
    timeout_ms: readDuration(yaml, ['timeout'], timeout),
    materialize,
    schema: schema && resolveSchema(yaml, ['schema'], schema, project.dialect, env),
    template,
    on_schema_change: yaml.value.on_schema_change,
    full_refresh: yaml.value.full_refresh,
    grants: readGrants(yaml, ['grants'], yaml.value.grants, env),
  });
  // No selector could name a tag with a comma in it, so `tags: a, b` is two.
  const typedTags = asList(tags).flatMap((tag) => (tag.includes(',') ? tag.split(/\s*,\s*/) : tag));
  return Object.assign({}, inherited, own, { tags: [...new Set([...inherited.tags, ...typedTags])] });
}

function applySettings(
  project: Project,
  transform: Transform,
  yaml: YamlFile<TransformYaml> | undefined,
  defaults: Defaults,
): void {
  if (defaults.tags.length > 0) transform.tags = defaults.tags;
  if (defaults.schema) transform.schema = defaults.schema;
  if (defaults.retries) transform.retries = defaults.retries;
  if (defaults.retry_delay_ms !== undefined) transform.retry_delay_ms = defaults.retry_delay_ms;
  if (defaults.timeout_ms) transform.timeout_ms = defaults.timeout_ms;
  if (!yaml) return;
  const { description, paused, transaction, ready_by } = yaml.value;
  if (description) transform.description = description;
  if (paused) transform.paused = true;
  if (transaction === false) transform.transaction = false;
  const schedule = readSchedule(yaml, project.minScheduleMinutes);
  if (schedule) transform.schedule = schedule;
  const readyBy = ready_by === undefined ? undefined : readTime(yaml, ['ready_by'], ready_by);
  if (readyBy) transform.ready_by = { at: readyBy, place: yaml.place(['ready_by'], 'key') };
}
