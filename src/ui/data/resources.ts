// This folder is all that the page is told. Times are epoch milliseconds; commands lack the leading `etlcraft`.

import type { ActionsData } from './actions.ts';
import type { AnalysisData, ColumnsData } from './columns.ts';
import type { ProjectData } from './project.ts';
import type { RunData, RunListData } from './runs.ts';
import type { SourceData } from './sources.ts';
import type { StatusData } from './status.ts';
import type { WeekData } from './timetable.ts';
import type { GroupData, TransformData } from './unit.ts';

/** What the page can ask for. The key that goes with each is empty unless it is described. */
export interface Resources {
  project: ProjectData;
  status: StatusData;
  sources: SourceData[];
  actions: ActionsData;
  /** By id. */
  transform: TransformData;
  /** Asking for either of these starts the analysis, and neither waits for it. */
  analysis: AnalysisData;
  columns: ColumnsData;
  /** By name. */
  group: GroupData;
  /** By its first date; this week, if empty. */
  timetable: WeekData;
  /** By a `RunQuery`, written as in a URL; the latest, if empty. */
  runs: RunListData;
  /** By run id. */
  run: RunData;
}

export type ResourceName = keyof Resources;

export function resourcePath(name: ResourceName, key = ''): string {
  return `data/${name}?${new URLSearchParams({ key })}`;
}

/** The served page asks for this over and over, and loads again what has changed. */
export const VERSIONS_PATH = 'data/versions';

export interface Versions {
  project: string;
  history: string;
  /** Of the resources `analysis` and `columns`. */
  analysis: string;
}

/** The element in which a page that is one file holds its resources, by path. */
export const EMBEDDED_ID = 'resources';
