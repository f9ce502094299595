// Reads `time_column`, `lookback`, `grain` and `start`.
import { type Diagnostic, warning } from '../../diagnostics/diagnostic.ts';
import type { IntervalSettings, Transform } from '../../manifest/types.ts';
import type { Branches } from '../../prepare/index.ts';
import { wholeSeconds } from '../../schedule/interval.ts';
import { parseDuration, parseInstant, parseTimeOfDay } from '../../schedule/time.ts';
import type { Quantity, TransformYaml } from '../load/config.ts';
import type { Path, YamlFile } from '../load/yaml/file.ts';

type Yaml = YamlFile<TransformYaml>;

const INTERVAL_KEYS = ['time_column', 'lookback', 'grain', 'start'] as const;

/** Undefined if the transform uses no intervals. `isInSql` says that its SQL names one of their ends. */
export function readIntervals(
  yaml: Yaml | undefined,
  transform: Transform,
  isInSql: boolean,
  timeZone: string,
): IntervalSettings | undefined {
  const key = yaml && INTERVAL_KEYS.find((each) => yaml.value[each] !== undefined);
  if (!yaml || key === undefined) return isInSql ? {} : undefined;
  const { time_column, lookback, grain, start } = yaml.value;
  if (!isInSql && time_column === undefined && transform.command === undefined) {
    const help =
      'Filter by `interval_start` and `interval_end` in the SQL, set `time_column`, or remove the key.';
    return yaml.report([key], `\`${key}\` applies only to a transform that uses intervals`, help);
  }
  const settings: IntervalSettings = {};
  if (time_column !== undefined && suitsTimeColumn(yaml, transform))
    settings.time_column = { name: time_column, place: yaml.place(['time_column']) };
  const lookbackMs = readLookback(yaml, lookback);
  if (lookbackMs) settings.lookback_ms = lookbackMs;
  if (grain) settings.grain = grain;
  const first = readInstant(yaml, ['start'], start, timeZone);
  if (first !== undefined) settings.start = first;
  return settings;
}

function suitsTimeColumn(yaml: Yaml, { materialize, partition_by }: Transform): boolean {
  if (materialize !== 'incremental') {
    const help = 'Add `materialize: incremental` to a bare query. A script must replace the rows itself.';
    yaml.report(['time_column'], '`time_column` applies only to an incremental table', help);
  } else if (partition_by !== undefined) {
    yaml.report(['time_column'], '`time_column` and `partition_by` exclude each other', 'Keep one of them.');
  }
  return materialize === 'incremental';
}

/** No timer waits for it, so it may be longer than other durations. */
function readLookback(yaml: Yaml, typed: Quantity | undefined): number | undefined {
  if (typed === undefined || typed === 0) return undefined;
  const help = 'Write a number with its unit, such as 90m, 2h or 3d.';
  return parseDuration(String(typed)) ?? yaml.report(['lookback'], `\`${typed}\` is not a duration`, help);
}

/** A date, or a date and a time. Without an offset it is in the project's zone. */
export function readInstant(yaml: Yaml, path: Path, typed: Quantity | undefined, timeZone: string) {
  if (typed === undefined) return undefined;
  const text = String(typed);
  const instant = parseTimeOfDay(text) ? undefined : parseInstant(text, timeZone, '');
  if (instant !== undefined) return wholeSeconds(instant);
  const help = 'Write 2026-01-31 or 2026-01-31 09:00, with or without an offset such as Z or +01:00.';
  return yaml.report(path, `\`${typed}\` is not a date, or a date with a time`, help);
}

/** `lookback` and `grain` make intervals overlap, which a transform that only adds rows cannot bear. */
export function overlappingAppends(
  yaml: Yaml,
  { intervals, appends, materialize, writes }: Transform,
  branches: Branches,
): Diagnostic[] {
  if (!intervals?.lookback_ms && !intervals?.grain) return [];
  // Of a table that only the YAML names, we do not know how it is written.
  const seen = branches.flatMap(({ script }) => script.writes.map(({ table }) => table));
  const table = appends?.find((each) => seen.includes(each) || (materialize && each === writes[0]));
  if (table === undefined) return [];
  const key = intervals.lookback_ms ? 'lookback' : 'grain';
  const message = `with \`${key}\` the intervals overlap, so the same rows are appended to ${table} again`;
  const help = materialize
    ? 'Set `time_column` or `unique_key`, so that they replace the earlier ones.'
    : "Delete the interval's rows first.";
  return [warning('overlapping-append', yaml.place([key], 'key'), message, help)];
}

/** `partition_by` replaces a partition whole, and without `grain` an interval may start in the middle of one. */
export function partialPartitions(
  yaml: Yaml,
  { intervals, partition_by }: Transform,
  branches: Branches,
): Diagnostic[] {
  if (partition_by === undefined || intervals?.grain || intervals?.time_column) return [];
  if (!branches.some(({ rendered }) => rendered.names.has('interval_start'))) return [];
  const message = `an interval that starts within a partition of ${partition_by} deletes that partition's earlier rows`;
  const help = "Use `time_column` in place of `partition_by`, or set `grain` to the partitions' unit.";
  return [warning('partial-partition', yaml.place(['partition_by'], 'key'), message, help)];
}
