import { localDate } from '../../../schedule/time.ts';
import type { RunQuery } from '../../data/run-query.ts';
import { isFiltered } from '../../data/run-query.ts';
import type { RunListData, RunSummary } from '../../data/runs.ts';
import { useProject } from '../project.ts';
import { IS_FILE, type Loaded, useResource } from '../resources.ts';

/** The runs that a query asks for. A file has no server to choose them, so the page does, from those that it holds. */
export function useRunList(query: RunQuery): Loaded<RunListData> {
  const { timezone } = useProject();
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const loaded = useResource('runs', IS_FILE ? '' : String(new URLSearchParams(given)));
  if (!IS_FILE || !loaded.data) return loaded;
  const runs = loaded.data.runs.filter((run) => matches(run, query, timezone));
  return { data: { ...loaded.data, runs, ...(isFiltered(query) && { interventions: [], missed: [] }) } };
}

function matches(
  run: RunSummary,
  { group, status, kind, from, to, before, after }: RunQuery,
  timeZone: string,
) {
  const started = localDate(run.startedAt, timeZone);
  return (
    (!group || run.groups.some(({ name }) => name === group)) &&
    (!status || run.status === status) &&
    (!kind || run.kind === kind) &&
    (!from || started >= from) &&
    (!to || started <= to) &&
    (!before || run.id < Number(before)) &&
    (!after || run.id > Number(after))
  );
}
