import { formatAge, formatLoadedAt } from '../../explain/source-words.ts';
import { checkedSources, oddityOf, type SourceStatus } from '../../explain/sources.ts';
import { ageOf, freshnessOf } from '../../gates/source.ts';
import { append, type Graph, type Unit } from '../../manifest/graph.ts';
import type { Dependency } from '../../manifest/types.ts';
import { MINUTE } from '../../schedule/time.ts';
import type { SourceCheckData, SourceData } from '../data/sources.ts';
import type { Context } from './context.ts';

export async function sourcesData(context: Context): Promise<SourceData[]> {
  const { graph, reader, hideEnv } = context;
  const checks = new Map((await checkedSources(reader, graph.manifest)).map((each) => [each.table, each]));
  const readers = new Map<string, string[]>();
  const writers = new Map<string, string[]>();
  for (const { id, transform } of graph.nodes) {
    for (const table of transform.reads) append(readers, table, id);
    for (const table of transform.writes) append(writers, table, id);
  }
  const gates = gatesBySource(graph);
  const limit = (ms: number | undefined) => (ms === undefined ? undefined : formatAge(ms));
  return Object.entries(graph.manifest.sources ?? {}).map(([table, source]) => {
    const check = checks.get(table);
    return {
      table: hideEnv(table),
      description: source.description && hideEnv(source.description),
      loadedAt: source.loaded_at && hideEnv(source.loaded_at.column),
      warnAfter: limit(source.warn_after_ms),
      errorAfter: limit(source.error_after_ms),
      check: check && checkData(check, context),
      readers: readers.get(table) ?? [],
      writers: writers.get(table) ?? [],
      gates: gates.get(table) ?? [],
    };
  });
}

function checkData(check: SourceStatus, { graph, now, hideEnv }: Context): SourceCheckData {
  const { source, sighting, status, checkedAt, message } = check;
  const { newest, fault } = sighting;
  const remark = newest === null || fault ? message : oddityOf(check);
  const later = freshnessOf(source, sighting, Math.max(now, checkedAt));
  return {
    status,
    checkedAt,
    checkedAgo: formatAge(Math.max(0, now - checkedAt)),
    newest:
      newest === null
        ? undefined
        : { time: formatLoadedAt(newest, graph.manifest.timezone), age: formatAge(ageOf(newest, checkedAt)) },
    remark: remark && hideEnv(remark),
    help: fault?.help && hideEnv(fault.help),
    becomes: later === status || later === 'fresh' ? undefined : later,
  };
}

function gatesBySource({ nodes, groups, manifest }: Graph): Map<string, SourceData['gates']> {
  const gates = new Map<string, SourceData['gates']>();
  const add = (owner: Unit, dependencies: Dependency[]) => {
    for (const gate of dependencies) {
      if (gate.kind !== 'gate' || gate.source === undefined) continue;
      const wait = formatAge(gate.wait_ms ?? manifest.target.gate_wait_minutes * MINUTE);
      append(gates, gate.source, { owner, wait });
    }
  };
  for (const [name, group] of groups) add({ kind: 'group', name }, group.gates);
  for (const { id, transform } of nodes) add({ kind: 'transform', name: id }, transform.dependencies);
  return gates;
}
