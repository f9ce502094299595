import { suggest } from '../../diagnostics/suggest.ts';
import { listed } from '../../diagnostics/words.ts';
import { append, unitKey, upstreamOf } from '../../manifest/graph.ts';
import type { Dependency, Gate, Group, Link } from '../../manifest/types.ts';
import type { Analysed } from '../analyse/types.ts';
import type { DependencyYaml, SharedYaml } from '../load/config.ts';
import type { Project } from '../load/project.ts';
import type { LoadedGroup } from '../load/settings.ts';
import type { Path, YamlFile } from '../load/yaml/file.ts';
import { readSourceGate } from './source-gates.ts';

type Yaml = YamlFile<SharedYaml>;

/** Each group, with the gates of its `depends_on`. */
export function withGates(loaded: Map<string, LoadedGroup>, names: Names): Map<string, Group> {
  const groups = new Map<string, Group>();
  for (const [name, { group, yaml }] of loaded) {
    const gates = yaml ? (readEntries(yaml, names, undefined) as Gate[]) : [];
    if (yaml) checkNeeds(yaml, gates, gates.length);
    groups.set(name, { ...group, gates });
  }
  return groups;
}

/** Gives the transform its inferred links, and the links and gates of its `depends_on`. */
export function addDependencies(
  analysed: Analysed,
  inferred: Link[],
  groups: Map<string, Group>,
  names: Names,
): void {
  const { yaml, transform } = analysed;
  transform.dependencies = inferred;
  if (yaml) {
    const declared = readEntries(yaml, names, analysed);
    transform.dependencies = replaceInferred(inferred, declared);
    const { needs = 'all', depends_on = [] } = yaml.value;
    if (needs !== 'all') transform.needs = needs === 'any' ? 1 : needs;
    if (declared.length === depends_on.length) checkNeeds(yaml, declared, transform.needs ?? declared.length);
  }
  // A group with gates runs on its own schedule, so runs of other groups must not follow links into it.
  if (groups.get(transform.group)?.gates.length) {
    for (const dependency of transform.dependencies) {
      if (names.groupOf(dependency.transform) !== transform.group) dependency.followed = false;
    }
  }
}

/** Declared entries come first, in the order written, since gates are checked in that order. */
function replaceInferred(inferred: Dependency[], declared: Dependency[]): Dependency[] {
  const remaining = new Map(inferred.map((link) => [link.transform, link]));
  for (const dependency of declared) {
    const via = remaining.get(dependency.transform)?.via;
    if (via !== undefined) dependency.via = via;
    remaining.delete(dependency.transform);
  }
  return [...declared, ...remaining.values()];
}

/** `owner` is undefined for a group, whose entries are all gates. */
function readEntries(yaml: Yaml, names: Names, owner: Analysed | undefined): Dependency[] {
  const seen = new Set<string>();
  return (yaml.value.depends_on ?? []).flatMap((written, index) => {
    const path = ['depends_on', index];
    const entry = typeof written === 'string' ? { [owner ? 'transform' : 'group']: written } : written;
    const dependency = readEntry(yaml, path, entry, names, owner);
    if (!dependency) return [];
    const key = `${unitKey(upstreamOf(dependency))} ${dependency.type}`;
    if (seen.has(key)) yaml.report(path, 'this dependency is listed twice', 'Keep one of the two.');
    seen.add(key);
    return dependency;
  });
}

function readEntry(
  yaml: Yaml,
  path: Path,
  entry: DependencyYaml,
  names: Names,
  owner: Analysed | undefined,
): Dependency | undefined {
  const { transform, group, source, type = 'success', gate = !owner, consume_repairs } = entry;
  if ([transform, group, source].filter((name) => name !== undefined).length !== 1) {
    return yaml.report(
      path,
      'a dependency names either a `transform` or a `group`, or else a `source`',
      'Keep one; a transform of another group is <group>.<name>.',
    );
  }
  if (source !== undefined) return readSourceGate(yaml, path, entry, names.project);
  if (entry.wait !== undefined) {
    const help = "Remove it. Other gates wait for as long as the target's `gate_wait_minutes`.";
    return yaml.report([...path, 'wait'], 'only a dependency on a source has a `wait`', help);
  }
  if (!gate && (!owner || group !== undefined || consume_repairs !== undefined)) {
    const subject =
      consume_repairs !== undefined ? 'with `consume_repairs`' : `${owner ? 'on' : 'of'} a group`;
    return yaml.report(path, `a dependency ${subject} must be a gate`, 'Set `gate: true` on it.');
  }
  const upstreams =
    transform === undefined
      ? names.group(yaml, [...path, 'group'], group ?? '')
      : names.transform(yaml, [...path, 'transform'], transform, owner);
  const [first] = upstreams ?? [];
  if (!upstreams || !first) return undefined;
  if (type === 'has_data' && upstreams.every(writesOnlyViews)) {
    const message = `\`has_data\` can never be satisfied: ${transform ?? group} writes only views, which count no rows`;
    yaml.report(
      [...path, 'type'],
      message,
      'Use `type: success`, or make it a table.',
      'unsatisfiable-dependency',
    );
  }
  const place = yaml.place(path);
  if (!gate) return { transform: first.id, kind: 'link', type, followed: true, declared: true, place };
  const upstream = transform === undefined ? { group } : { transform: first.id };
  return {
    ...upstream,
    kind: 'gate',
    type,
    followed: false,
    consume_repairs: consume_repairs ?? true,
    place,
  };
}

function writesOnlyViews({ writes }: Analysed): boolean {
  return writes.length > 0 && writes.every((write) => write.creates === 'view');
}

/** One upstream cannot both fail and succeed, so entries that ask for both count once. */
function checkNeeds(yaml: Yaml, declared: Dependency[], needs: number): void {
  const types = new Map<string, string[]>();
  for (const dependency of declared) append(types, unitKey(upstreamOf(dependency)), dependency.type);
  const contradictions = [...types.values()].filter(
    (asked) => asked.includes('failure') && (asked.includes('success') || asked.includes('has_data')),
  );
  const most = declared.length - contradictions.length;
  if (needs <= most) return;
  const path = ['needs' in yaml.value ? 'needs' : 'depends_on'];
  const reason =
    contradictions.length > 0
      ? 'one upstream cannot both succeed and fail'
      : `it has ${declared.length === 0 ? 'none' : `only ${declared.length}`}`;
  const message = `${needs} of the \`depends_on\` entries must be satisfied, but ${reason}`;
  yaml.report(path, message, 'Lower `needs`, or change the entries.', 'unsatisfiable-dependency');
}

/** Finds what a `depends_on` entry names, or reports that it names nothing. */
export class Names {
  readonly project: Project;
  readonly #byId: Map<string, Analysed>;
  readonly #byName = new Map<string, Analysed[]>();
  readonly #members = new Map<string, Analysed[]>();

  constructor(all: Analysed[], groups: Map<string, LoadedGroup>, project: Project) {
    this.project = project;
    // Indexing a large project takes time, which one without any `depends_on` need not spend.
    const declares = ({ yaml }: Analysed | LoadedGroup) => yaml?.value.depends_on !== undefined;
    const transforms = all.some(declares) || [...groups.values()].some(declares) ? all : [];
    this.#byId = new Map(transforms.map((each) => [each.id, each]));
    for (const each of transforms) {
      append(this.#byName, each.transform.name, each);
      append(this.#members, each.transform.group, each);
    }
  }

  groupOf(id: string | undefined): string | undefined {
    return this.#byId.get(id ?? '')?.transform.group;
  }

  group(yaml: Yaml, path: Path, name: string): Analysed[] | undefined {
    const help = () =>
      this.#byName.has(name)
        ? `It is a transform: write { transform: ${name} }.`
        : (this.#asSource(name) ??
          suggest(name, this.#members.keys(), 'A group is a first-level folder that holds SQL files.'));
    return (
      this.#members.get(name) ??
      yaml.report(path, `there is no group \`${name}\``, help(), 'unknown-dependency')
    );
  }

  transform(yaml: Yaml, path: Path, name: string, owner: Analysed | undefined): Analysed[] | undefined {
    const exact = this.#byId.get(name);
    const named = exact ? [exact] : (this.#byName.get(name) ?? []);
    // A transform that shares its name with the upstream does not mean itself.
    const matches = named.length > 1 ? named.filter((each) => each !== owner) : named;
    if (matches.length === 1) return matches;
    if (matches.length > 1) {
      const help = `Write one of ${listed(matches.map((each) => each.id))}.`;
      return yaml.report(path, `several transforms are named \`${name}\``, help, 'unknown-dependency');
    }
    const help = this.#members.has(name)
      ? `It is a group: write { group: ${name}, gate: true }.`
      : suggest(
          name,
          (name.includes('.') ? this.#byId : this.#byName).keys(),
          'Name a SQL file, without its extension.',
        );
    return yaml.report(
      path,
      `there is no transform \`${name}\``,
      this.#asSource(name) ?? help,
      'unknown-dependency',
    );
  }

  #asSource(name: string): string | undefined {
    return Object.hasOwn(this.project.sources ?? {}, name)
      ? `It is a source: write { source: ${name} }.`
      : undefined;
  }
}
