import { formatInstant } from '../../../schedule/time.ts';
import type { ProjectData } from '../../data/project.ts';
import { useAnalysis } from '../columns/analysis.tsx';
import { findingsIn } from '../diagnostics.tsx';
import type { Project } from '../project.ts';
import { IS_FILE } from '../resources.ts';
import { hrefOf, type Route } from '../route.ts';
import { Search } from './search.tsx';
import { StatusLabel } from './status.tsx';

export interface FrameProps {
  route: Route;
  data: ProjectData | undefined;
  project: Project | undefined;
  isOffline: boolean;
}

const TAB_OF_VIEW: Record<string, string> = { transforms: 'graph', groups: 'graph', lineage: 'columns' };

export function Header({ route, data, project, isOffline }: FrameProps) {
  const current = TAB_OF_VIEW[route.view] ?? route.view;
  const { analysis } = useAnalysis();
  const found = data && findingsIn(data, analysis);
  const findings = found ? found.diagnostics.length + found.diagnosticsLeftOut : 0;
  const liveRun = project?.status.liveRuns.at(-1);
  const tab = (view: string, label: string) => (
    <a href={hrefOf(view)} aria-current={view === current ? 'page' : undefined}>
      {label}
    </a>
  );
  return (
    <header class="top">
      <span class="project-name">
        <strong>{data?.outline?.name ?? 'etlcraft'}</strong>
        {data?.outline && (
          <span class="tag" title="The target">
            {data.outline.target}
          </span>
        )}
        {data?.outline?.environment && (
          <span class="tag" title="The environment">
            {data.outline.environment}
          </span>
        )}
      </span>
      {project && (
        <>
          <nav aria-label="Views">
            {tab('graph', 'Graph')}
            {tab('timetable', 'Timetable')}
            {tab('runs', 'Runs')}
            {project.status.declaredSources.length > 0 && tab('sources', 'Sources')}
            {tab('columns', 'Columns')}
            {tab('diagnostics', findings > 0 ? `Diagnostics (${findings})` : 'Diagnostics')}
          </nav>
          {liveRun !== undefined && !isOffline && !IS_FILE && (
            <a href={hrefOf('runs', String(liveRun))}>
              <StatusLabel status="running" text={`run ${liveRun} is live`} />
            </a>
          )}
          {IS_FILE && (
            <span class="muted small">
              As of {formatInstant(project.status.now, project.timezone)} {project.timezone}
            </span>
          )}
          <Search />
        </>
      )}
    </header>
  );
}
