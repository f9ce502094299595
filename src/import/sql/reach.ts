// What a node's Jinja can reach through its macros, and so what dbt may have baked into its compiled SQL.
import { append } from '../../manifest/graph.ts';
import { memoize } from '../../manifest/memoize.ts';
import type { DbtProject } from '../dbt/project.ts';
import type { DbtMacro, DbtNode } from '../dbt/types.ts';
import { isMapping } from '../metadata/values.ts';
import { codeOf, isConfig, piecesOf, withoutStrings } from './jinja.ts';

const SIGNS = {
  env: /\b(env_var|dbt_metadata_envs)\b/,
  incremental: /\b(is_incremental|should_full_refresh|FULL_REFRESH)\b/,
  batch: /\bmodel\.batch\b/,
  results: /(?<![\w.])(results|schemas|database_schemas|selected_resources)\b/,
  warehouse:
    /\b(run_query|statement|load_result|load_relation|load_cached_relation|get_columns_in_\w+|adapter\.(get_\w+|list_\w+|check_\w+|execute))\s*\(/,
  date: /\b(run_started_at|invocation_id)\b|\bmodules\.datetime\b.*\.(now|utcnow|today)\s*\(/s,
  target: /(?<![\w.])target\s*(\.(?!type\b)|\[)/,
  command: /\bflags\.WHICH\b|\binvocation_args_dict\b/,
  vars: /(?<![\w.])var\s*[(.]/,
  settings: /(?<![\w.])(config\.(get|require|meta_get)|model\s*[.[]|graph\b)/,
};

export type Sign = keyof typeof SIGNS;

interface Scan {
  signs: Sign[];
  calls: DbtMacro[];
}

interface Index {
  /** By the name that calls them, which for `default__x` is also `x`. */
  macros: Map<string, DbtMacro[]>;
  scans: Map<DbtMacro, Scan>;
  /** The variables whose values are Jinja. */
  vars: Map<string, string>;
}

const indexOf = memoize((dbt: DbtProject): Index => {
  const index: Index = { macros: new Map(), scans: new Map(), vars: new Map() };
  const dispatched = new RegExp(`^(default|postgres|${dbt.dialect})__`);
  for (const macro of Object.values(dbt.manifest.macros)) {
    if (isBuiltIn(dbt, macro)) continue;
    for (const name of new Set([macro.name, macro.name.replace(dispatched, '')]))
      append(index.macros, name, macro);
  }
  const projects = [dbt.settings, ...dbt.packageSettings.values()];
  const scopes = projects.flatMap(({ vars }) => (isMapping(vars) ? [vars, ...Object.values(vars)] : []));
  for (const [name, value] of scopes.filter(isMapping).flatMap(Object.entries)) {
    const text = JSON.stringify(value) ?? '';
    if (/\{[{%]/.test(text)) index.vars.set(name, `${index.vars.get(name) ?? ''} ${text}`);
  }
  return index;
});

/** dbt's own macros read neither the environment nor the clock, and those that query are known by name. */
function isBuiltIn({ manifest }: DbtProject, { package_name }: DbtMacro): boolean {
  return ['dbt', 'dbt_postgres', `dbt_${manifest.metadata.adapter_type}`].includes(package_name);
}

export function macrosNamed(dbt: DbtProject, name: string): DbtMacro[] {
  return indexOf(dbt).macros.get(name) ?? [];
}

function scan(dbt: DbtProject, code: string, linked: string[] = []): Scan {
  const { vars } = indexOf(dbt);
  const hasComputedVar = /\bvar\s*\(\s*(?!\s|(['"])[^'"]*\1\s*[,)])/.test(code);
  const values = [...vars].filter(
    ([name]) => hasComputedVar || new RegExp(`['"]${name.replace(/\W/g, '.')}['"]`).test(code),
  );
  // A string can be rendered too, so only the signs that also occur as plain words are not looked for there.
  const whole = [code, ...values.map(([, value]) => value)].join('\n');
  const bare = withoutStrings(code);
  const signs = (Object.keys(SIGNS) as Sign[]).filter((sign) =>
    SIGNS[sign].test(sign === 'results' ? bare : whole),
  );
  const named = [...whole.matchAll(/\b(\w+)\s*\(/g)].flatMap(([, name = '']) => macrosNamed(dbt, name));
  return { signs, calls: [...named, ...linked.flatMap((id) => dbt.manifest.macros[id] ?? [])] };
}

function scanMacro(dbt: DbtProject, macro: DbtMacro): Scan {
  const { scans } = indexOf(dbt);
  const found =
    scans.get(macro) ??
    scan(dbt, isBuiltIn(dbt, macro) ? '' : codeOf(macro.macro_sql), macro.depends_on.macros);
  scans.set(macro, found);
  return found;
}

/** These macros, and all that they call in turn. */
function withCalled(dbt: DbtProject, first: DbtMacro[]): DbtMacro[] {
  const macros = new Set(first);
  for (const macro of macros) for (const called of scanMacro(dbt, macro).calls) macros.add(called);
  return [...macros];
}

export function reachOf(dbt: DbtProject, node: DbtNode): Set<Sign> {
  const tags = piecesOf(node.raw_code).filter(({ kind }) => kind === 'expression' || kind === 'statement');
  const code = tags.filter(({ body }) => !isConfig(body)).map(({ body }) => body);
  if (node.test_metadata) {
    code.push(
      JSON.stringify([node.test_metadata.kwargs, node.unrendered_config?.where]).replaceAll('\\"', '"'),
    );
  }
  const first = scan(dbt, code.join('\n'), node.depends_on.macros);
  const signs = new Set(first.signs);
  for (const macro of withCalled(dbt, first.calls)) {
    // A package's variables are its own switches, which few people ever set.
    const isOwn = macro.package_name === node.package_name;
    for (const sign of scanMacro(dbt, macro).signs) {
      // What dbt_utils writes only for `dbt compile` is recognised in the SQL.
      const isNoise =
        (sign === 'vars' && !isOwn) || (sign === 'command' && macro.package_name === 'dbt_utils');
      if (!isNoise) signs.add(sign);
    }
  }
  if (signs.has('settings') && hasEnvInSettings(dbt, node)) signs.add('env');
  return signs;
}

export function looksAtTarget(jinja: string): boolean {
  return SIGNS.target.test(jinja);
}

/** Whether the project's own macro of this name reads `env_var`, by itself or through others. */
export function macroReachesEnv(dbt: DbtProject, name: string): boolean {
  return withCalled(dbt, macrosNamed(dbt, name)).some((macro) => scanMacro(dbt, macro).signs.includes('env'));
}

/** Whether a setting of the node may hold a value of `env_var`. */
export function hasEnvInSettings(dbt: DbtProject, node: DbtNode): boolean {
  const configs = piecesOf(node.raw_code).filter(({ kind, body }) => kind === 'expression' && isConfig(body));
  const written = configs.map(({ body }) => body).join('\n') + JSON.stringify(node.unrendered_config ?? {});
  return scan(dbt, written).signs.includes('env');
}

/** Also through the ephemeral models that dbt put into its SQL. */
export function reachesEnv(dbt: DbtProject, node: DbtNode, signs = reachOf(dbt, node)): boolean {
  const inlined = (node.extra_ctes ?? []).flatMap(({ id }) => dbt.manifest.nodes[id] ?? []);
  return signs.has('env') || inlined.some((ephemeral) => reachOf(dbt, ephemeral).has('env'));
}
