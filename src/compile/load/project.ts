import { posix, relative, resolve } from 'node:path';
import { hasErrors } from '../../diagnostics/diagnostic.ts';
import { Failure, UsageError } from '../../diagnostics/failure.ts';
import { suggest } from '../../diagnostics/suggest.ts';
import { listed } from '../../diagnostics/words.ts';
import { pathRefusal } from '../../manifest/duckdb-path.ts';
import { namingOf } from '../../manifest/graph.ts';
import type { Grant, Source, Target, Vars, WarehouseConfig } from '../../manifest/types.ts';
import { localTime } from '../../schedule/time.ts';
import { type Dialect, type Naming, quoteIdentifier, rulesOf, tableName } from '../../sql/index.ts';
import { type Env, hasOtherExpression, withEnv } from '../../template/index.ts';
import { DEFAULT_WAREHOUSE, type ProjectYaml, type TargetYaml, WAREHOUSE_DEFAULTS } from './config.ts';
import { readGrants } from './defaults/grants.ts';
import { reportTwin } from './discover.ts';
import { PROJECT_FILES, type ProjectFiles } from './files.ts';
import { readSources } from './sources.ts';
import { readAlerting } from './target/notify.ts';
import { readTargetSetup } from './target/setup.ts';
import { asList, type Path, YamlFile } from './yaml/file.ts';

/** `etlcraft.yml` for one target, with the defaults filled in. */
export interface Project {
  yaml: YamlFile<ProjectYaml>;
  name: string;
  dialect: Dialect;
  naming: Naming;
  timezone: string;
  folder: string;
  exclude: string[];
  minScheduleMinutes: number;
  vars: Vars;
  target: Target;
  /** The target's, for the transforms that inherit no others. */
  grants: Grant[] | undefined;
  sources: Record<string, Source> | undefined;
}

const DEFAULT_TARGET = 'dev';

/** Undefined if the file is too wrong to go on with. Throws if `targetName` is not one of its targets. */
export function readProject(
  files: ProjectFiles,
  targetName: string | undefined,
  env: Env,
): Project | undefined {
  const yaml = readProjectYaml(files);
  if (!yaml) return undefined;
  const name = chooseTarget(yaml, targetName);
  if (name === undefined) return undefined;

  const { value } = yaml;
  const written = new Map(Object.entries(value.targets ?? {})).get(name);
  const settings = written ?? { warehouse: DEFAULT_WAREHOUSE };
  for (const key of ['warehouse', 'audit', 'notify', 'environment'] as const) {
    checkExpressions(yaml, ['targets', name, key], settings[key]);
  }
  const dialect = value.dialect ?? settings.warehouse.type;
  const target = {
    ...buildTarget(name, settings, dialect),
    ...readAlerting(yaml, ['targets', name], settings),
    ...readTargetSetup(yaml, ['targets', name], settings, dialect),
  };
  const refusal = 'path' in target.warehouse && pathRefusal(target.warehouse.path);
  if (refusal) yaml.report(['targets', name, 'warehouse', 'path'], refusal.message, refusal.help);
  target.schema = resolveSchema(yaml, ['targets', name, 'schema'], target.schema, dialect, env);
  if (hasErrors(files.diagnostics)) return undefined;
  const naming = namingOf({ dialect, target });
  return {
    yaml,
    name: value.name,
    dialect,
    naming,
    timezone: checkTimeZone(yaml),
    folder: transformsFolder(files, yaml),
    exclude: asList(value.exclude),
    minScheduleMinutes: value.min_schedule_minutes ?? 60,
    vars: { ...value.vars, ...settings.vars },
    target,
    grants: readGrants(yaml, ['targets', name, 'grants'], settings.grants, env),
    sources: readSources(yaml, naming),
  };
}

function readProjectYaml(files: ProjectFiles): YamlFile<ProjectYaml> | undefined {
  const [file = 'etlcraft.yml', twin] = PROJECT_FILES.filter((name) => files.exists(name));
  if (twin) reportTwin(files, twin, file);
  return YamlFile.read<ProjectYaml>(files, file, 'project');
}

/** Relative to the project's root. It is the same for every target. */
export function transformsFolder(files: ProjectFiles, yaml = readProjectYaml(files)): string {
  const folder = resolve(files.root, yaml?.value.transforms ?? 'transforms');
  return relative(files.root, folder).replaceAll('\\', '/') || '.';
}

function chooseTarget(yaml: YamlFile<ProjectYaml>, asked: string | undefined): string | undefined {
  const known = [...new Set([DEFAULT_TARGET, ...Object.keys(yaml.value.targets ?? {})])];
  const name = asked ?? yaml.value.default_target ?? DEFAULT_TARGET;
  if (known.includes(name)) return name;
  const message = `there is no target \`${name}\``;
  const help = suggest(name, known, `The targets are ${listed(known)}. Add others under \`targets\`.`);
  if (asked !== undefined) throw new UsageError(message, help);
  return yaml.report(['default_target'], message, help);
}

function buildTarget(name: string, settings: TargetYaml, dialect: Dialect): Target {
  const given = settings.warehouse;
  // The given keys are spread twice, so that they keep both their order in the manifest and their values.
  const warehouse = { ...given, ...WAREHOUSE_DEFAULTS[given.type], ...given } as WarehouseConfig;
  const audit = settings.audit ?? { type: 'sqlite' };
  const catalog = catalogOf(warehouse, dialect);
  return {
    name,
    warehouse,
    audit: 'url' in audit ? audit : { path: `.etlcraft/${name}.db`, ...audit },
    schema: settings.schema ?? rulesOf(dialect).defaultSchema,
    ...(catalog !== undefined && { catalog }),
    connections: settings.connections ?? 2,
    gates: settings.gates ?? 'enforce',
    gate_wait_minutes: settings.gate_wait_minutes ?? 60,
    lease_seconds: settings.lease_seconds ?? 60,
    lock_wait_seconds: settings.lock_wait_seconds ?? 30,
    notify: settings.notify ?? [],
    ...(settings.protected && { protected: true }),
    ...(settings.environment !== undefined && { environment: settings.environment }),
    ...(settings.comments && { comments: true }),
  };
}

/** As it would be typed in SQL. One that comes from the environment is not known while compiling. */
function catalogOf(warehouse: WarehouseConfig, dialect: Dialect): string | undefined {
  const stem = 'path' in warehouse ? posix.basename(warehouse.path).split('.')[0] : undefined;
  const name = warehouse.catalog ?? stem;
  if (!name || /\{\{|\}\}/.test(name)) return undefined;
  return /^([a-z_]\w*|".*")$/i.test(name) ? name : quoteIdentifier(name, dialect);
}

/** A schema's name with its `env` expressions filled in. A bad one is reported. */
export function resolveSchema(
  yaml: YamlFile<unknown>,
  path: Path,
  typed: string,
  dialect: Dialect,
  env: Env,
): string {
  try {
    const schema = withEnv(typed, env);
    if (tableName(`${schema}.t`, { dialect, schema: 'main' }) !== undefined) return schema;
    yaml.report(
      path,
      `\`${typed}\` is not the name of a schema`,
      `Write it as in SQL, such as staging or '"my schema"'.`,
    );
  } catch (cause) {
    if (!(cause instanceof Failure)) throw cause;
    yaml.report(path, cause.message, cause.help ?? '');
  }
  return 'main';
}

function checkExpressions(yaml: YamlFile<unknown>, path: Path, value: unknown): void {
  if (typeof value === 'string' && hasOtherExpression(value)) {
    yaml.report(path, 'only `env` can be used here', 'Write {{ env "NAME" }} or {{ env "NAME" "default" }}.');
  } else if (typeof value === 'object' && value !== null) {
    for (const [key, item] of Object.entries(value)) checkExpressions(yaml, [...path, key], item);
  }
}

function checkTimeZone(yaml: YamlFile<ProjectYaml>): string {
  const zone = yaml.value.timezone ?? 'UTC';
  const refuse = (message: string) => {
    const zones = Intl.supportedValuesOf('timeZone');
    const city = zones.find((name) =>
      name.toLowerCase().endsWith(`/${zone.toLowerCase().replace(' ', '_')}`),
    );
    const help = suggest(
      city ?? zone,
      zones,
      'Use an IANA name, such as Europe/Berlin, America/New_York or UTC.',
    );
    yaml.report(['timezone'], message, help);
    return 'UTC';
  };
  try {
    localTime(0, zone);
  } catch {
    return refuse(`\`${zone}\` is not a time zone`);
  }
  // The runtime takes BST for Bangladesh, and EST for a zone with no summer time.
  const isAbbreviation = /^[a-z]{3}$/i.test(zone) && !/^(UTC|GMT)$/i.test(zone);
  return isAbbreviation ? refuse(`\`${zone}\` is an abbreviation, which can mean several time zones`) : zone;
}
