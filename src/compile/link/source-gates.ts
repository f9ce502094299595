import { type Diagnostic, warning } from '../../diagnostics/diagnostic.ts';
import { suggest } from '../../diagnostics/suggest.ts';
import type { Gate, Group } from '../../manifest/types.ts';
import type { Analysed } from '../analyse/types.ts';
import type { DependencyYaml, SharedYaml } from '../load/config.ts';
import type { Project } from '../load/project.ts';
import { readTableName } from '../load/table-name.ts';
import { readDuration } from '../load/timing.ts';
import type { Path, YamlFile } from '../load/yaml/file.ts';
import type { TableWriters } from './links.ts';
import { Precedence } from './order.ts';

/** A `depends_on` entry that names a source. Undefined if it is wrong, which is reported. */
export function readSourceGate(
  yaml: YamlFile<SharedYaml>,
  path: Path,
  entry: DependencyYaml,
  { naming, sources = {} }: Project,
): Gate | undefined {
  if (entry.gate === false)
    return yaml.report([...path, 'gate'], 'a dependency on a source must be a gate', 'Remove `gate`.');
  for (const key of ['type', 'consume_repairs'] as const) {
    if (entry[key] === undefined || entry[key] === 'success') continue;
    const help = 'Remove it. The gate passes when the source has newer rows.';
    return yaml.report([...path, key], `\`${key}\` does not apply to a source`, help);
  }
  const at = [...path, 'source'];
  const table = readTableName(yaml, at, entry.source ?? '', naming);
  if (table === undefined) return undefined;
  const declare = `Under \`sources\` in etlcraft.yml, write ${table}: { loaded_at: COLUMN }.`;
  if (!Object.hasOwn(sources, table)) {
    const help = suggest(table, Object.keys(sources), declare);
    return yaml.report(at, `there is no source \`${table}\``, help, 'unknown-dependency');
  }
  if (!sources[table]?.loaded_at) {
    const message = `${table} has no \`loaded_at\`, so a gate cannot tell when it has new rows`;
    return yaml.report(at, message, declare, 'unsatisfiable-dependency');
  }
  const wait_ms = readDuration(yaml, [...path, 'wait'], entry.wait);
  return {
    source: table,
    kind: 'gate',
    type: 'success',
    followed: false,
    consume_repairs: false,
    ...(wait_ms !== undefined && { wait_ms }),
    place: yaml.place(path),
  };
}

/**
 * Tells each source gate which transforms load its table, so that it does not look in the middle of their work.
 * One that waits for the gate is left out, as it is when it only deletes the rows that were read.
 */
export function addLoaders(
  transforms: Analysed[],
  groups: Map<string, Group>,
  writers: TableWriters,
  diagnostics: Diagnostic[],
): void {
  let precedence: Precedence | undefined;
  const add = (gate: Gate, gated: () => string[]) => {
    if (gate.source === undefined) return;
    for (const { id, write } of writers.get(gate.source) ?? []) {
      precedence ??= new Precedence(transforms, groups);
      const ids = gated();
      if (ids.some((own) => own === id || precedence?.waits(id, own))) {
        const { transform } = transforms.find((each) => each.id === id) as Analysed;
        const mayLoad = write.creates || transform.command || transform.appends?.includes(gate.source);
        if (mayLoad) diagnostics.push(loadsBehindGate(gate, id));
        continue;
      }
      for (const own of ids) precedence.add(own, id);
      gate.loaders = [...(gate.loaders ?? []), id];
    }
  };
  for (const [name, { gates }] of groups) {
    const members = () => transforms.filter(({ transform }) => transform.group === name).map(({ id }) => id);
    for (const gate of gates) add(gate, members);
  }
  for (const { id, transform } of transforms) {
    for (const dependency of transform.dependencies) {
      if (dependency.kind === 'gate') add(dependency, () => [id]);
    }
  }
}

function loadsBehindGate({ source, place }: Gate, id: string): Diagnostic {
  const message = `${id} writes ${source}, but runs only after this gate on it has passed`;
  const help = `If nothing else loads the table, remove the gate, or move ${id} to a group that does not wait for it.`;
  return warning('starved-gate', place, message, help);
}
