import { lastRunWith } from '../audit/last-runs.ts';
import type { Reader } from '../audit/store.ts';
import type { Graph, Unit } from '../manifest/graph.ts';

const ENDINGS = ['success', 'failed', 'skipped', 'cancelled'] as const;

const GAUGES = {
  etlcraft_project_compiles: 'Whether the project compiles as its files stand.',
  etlcraft_group_last_success_timestamp_seconds: 'When the latest successful run of the group ended.',
  etlcraft_group_last_status: 'How the latest finished run of the group ended: 1 for that status.',
  etlcraft_group_last_duration_seconds: 'From first start to end, in the latest finished run of the group.',
};

interface Sample {
  gauge: keyof typeof GAUGES;
  labels: Record<string, string>;
  value: number;
}

/** In Prometheus's text format. Backfills, live runs and runs that held the whole group do not count. */
export async function metricsOf(
  compiles: boolean,
  graph: Graph | undefined,
  reader: Reader | undefined,
): Promise<string> {
  const samples: Sample[] = [{ gauge: 'etlcraft_project_compiles', labels: {}, value: Number(compiles) }];
  if (graph) {
    for (const group of graph.groups.keys()) samples.push(...(await groupSamples(graph, reader, group)));
  }
  const lines = Object.entries(GAUGES).flatMap(([gauge, help]) => [
    `# HELP ${gauge} ${help}`,
    `# TYPE ${gauge} gauge`,
    ...samples.filter((sample) => sample.gauge === gauge).map(formatSample),
  ]);
  return `${lines.join('\n')}\n`;
}

async function groupSamples(graph: Graph, reader: Reader | undefined, group: string): Promise<Sample[]> {
  const unit: Unit = { kind: 'group', name: group };
  const last = reader && (await lastRunWith(reader, unit, ENDINGS));
  const success = reader && (await lastRunWith(reader, unit, ['success']));
  const labels = { project: graph.manifest.project, target: graph.manifest.target.name, group };
  // Zero, and not nothing, so that an alert on staleness also fires for a group that has never succeeded.
  const succeededAt = success?.finishedAt ?? 0;
  const samples: Sample[] = [
    { gauge: 'etlcraft_group_last_success_timestamp_seconds', labels, value: succeededAt / 1000 },
  ];
  for (const status of ENDINGS) {
    const value = Number(status === last?.status);
    samples.push({ gauge: 'etlcraft_group_last_status', labels: { ...labels, status }, value });
  }
  if (last?.finishedAt) {
    const duration = last.finishedAt - (last.startedAt ?? last.finishedAt);
    samples.push({ gauge: 'etlcraft_group_last_duration_seconds', labels, value: duration / 1000 });
  }
  return samples;
}

function formatSample({ gauge, labels, value }: Sample): string {
  const pairs = Object.entries(labels).map(([name, text]) => {
    const escaped = text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
    return `${name}="${escaped}"`;
  });
  return pairs.length > 0 ? `${gauge}{${pairs.join(',')}} ${value}` : `${gauge} ${value}`;
}
