import type { Source } from '../../manifest/types.ts';
import type { Naming } from '../../sql/index.ts';
import type { ProjectYaml, SourceColumnsYaml, SourceYaml } from './config.ts';
import { readTableName } from './table-name.ts';
import { readDuration } from './timing.ts';
import type { Path, YamlFile } from './yaml/file.ts';

export function readSources(yaml: YamlFile<ProjectYaml>, naming: Naming): Record<string, Source> | undefined {
  if (!yaml.value.sources) return undefined;
  const sources = new Map<string, Source>();
  for (const [typed, source] of Object.entries(yaml.value.sources)) {
    const path = ['sources', typed];
    const table = readTableName(yaml, path, typed, naming);
    if (table === undefined) continue;
    if (sources.has(table)) yaml.report(path, `${table} is listed twice`, 'Keep one of the two.');
    sources.set(table, {
      ...(source?.columns && sourceColumns(source.columns)),
      ...(source?.description && { description: source.description }),
      ...(source && readFreshness(yaml, path, source)),
      place: yaml.place(path, 'key'),
    });
  }
  return Object.fromEntries(sources);
}

function sourceColumns(typed: SourceColumnsYaml): Pick<Source, 'columns' | 'descriptions'> {
  const types: [string, string][] = [];
  const descriptions: [string, string][] = [];
  for (const [name, column] of Object.entries(typed)) {
    const type = typeof column === 'string' ? column : column.type;
    if (type !== undefined) types.push([name, type]);
    if (typeof column !== 'string' && column.description) descriptions.push([name, column.description]);
  }
  return {
    // Without some column's type, the table's shape is not known.
    ...(types.length === Object.keys(typed).length && { columns: Object.fromEntries(types) }),
    ...(descriptions.length > 0 && { descriptions: Object.fromEntries(descriptions) }),
  };
}

function readFreshness(yaml: YamlFile<ProjectYaml>, path: Path, source: SourceYaml): Partial<Source> {
  const [warn_after_ms, error_after_ms] = (['warn_after', 'error_after'] as const).map((key) => {
    if (source[key] !== undefined && source.loaded_at === undefined) {
      const help = 'Add `loaded_at`, with the timestamp or date column that says when a row arrived.';
      yaml.report([...path, key], `\`${key}\` needs \`loaded_at\``, help);
    }
    // No timer waits this long, so a monthly or yearly source is no trouble.
    return readDuration(yaml, [...path, key], source[key], Number.MAX_SAFE_INTEGER);
  });
  if (source.loaded_at === undefined) return {};
  if ((warn_after_ms ?? 0) > (error_after_ms ?? Infinity)) {
    const message = '`warn_after` is longer than `error_after`, so it would never warn';
    yaml.report([...path, 'warn_after'], message, 'Swap the two, or remove one.');
  }
  return {
    loaded_at: { column: source.loaded_at, place: yaml.place([...path, 'loaded_at']) },
    ...(warn_after_ms !== undefined && { warn_after_ms }),
    ...(error_after_ms !== undefined && { error_after_ms }),
  };
}
