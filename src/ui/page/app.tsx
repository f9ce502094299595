import { useEffect, useMemo } from 'preact/hooks';
import type { ProjectData } from '../data/project.ts';
import { ActionsProvider } from './actions/provider.tsx';
import { AnalysisProvider } from './columns/analysis.tsx';
import { ColumnsView } from './columns/columns-view.tsx';
import { LineageView } from './columns/lineage-view.tsx';
import { DiagnosticsView } from './diagnostics.tsx';
import { GraphView } from './graph/graph-view.tsx';
import { Banners } from './parts/banners.tsx';
import { CommandOptionsContext } from './parts/command.tsx';
import { Header } from './parts/header.tsx';
import { Empty, Pending } from './parts/messages.tsx';
import { type Project, ProjectContext, ProjectIndex } from './project.ts';
import { useResource, useVersions, VersionsContext } from './resources.ts';
import { type Route, useRoute } from './route.ts';
import { RunView } from './runs/run.tsx';
import { RunsView } from './runs/runs.tsx';
import { SourcesView } from './sources.tsx';
import { TimetableView } from './timetable/timetable.tsx';

export function App() {
  const { versions, isOffline } = useVersions();
  return (
    <VersionsContext.Provider value={versions}>
      <Page isOffline={isOffline} />
    </VersionsContext.Provider>
  );
}

function Page({ isOffline }: { isOffline: boolean }) {
  const route = useRoute();
  const { data, problem } = useResource('project');
  const status = useResource('status');
  const outline = data?.outline;
  const index = useMemo(() => outline && new ProjectIndex(outline), [outline]);
  const project = useMemo((): Project | undefined => {
    return index && status.data && { index, status: status.data, timezone: index.outline.timezone };
  }, [index, status.data]);

  const subject = route.view === 'runs' && route.key ? `run ${route.key}` : route.key || route.view;
  const title = `${subject} · ${outline?.name ?? 'etlcraft'}`;
  useEffect(() => {
    document.title = title;
  }, [title]);

  const isReady = data !== undefined && (project !== undefined || outline === undefined);
  return (
    <CommandOptionsContext.Provider value={data?.commandOptions}>
      <ProjectContext.Provider value={project}>
        <AnalysisProvider compiles={data?.compiles === true}>
          <ActionsProvider>
            <Header route={route} data={data} project={project} isOffline={isOffline} />
            <Banners route={route} data={data} project={project} isOffline={isOffline} />
            <main>
              {isReady ? <View route={route} data={data} /> : <Pending problem={problem ?? status.problem} />}
            </main>
          </ActionsProvider>
        </AnalysisProvider>
      </ProjectContext.Provider>
    </CommandOptionsContext.Provider>
  );
}

function View({ route, data }: { route: Route; data: ProjectData }) {
  if (!data.outline) return <DiagnosticsView data={data} />;
  switch (route.view) {
    case 'graph':
    case 'transforms':
    case 'groups':
      return <GraphView route={route} />;
    case 'timetable':
      return <TimetableView route={route} />;
    case 'sources':
      return <SourcesView route={route} />;
    case 'runs':
      return route.key ? <RunView key={route.key} id={route.key} /> : <RunsView route={route} />;
    case 'columns':
      return <ColumnsView route={route} />;
    case 'lineage':
      return <LineageView route={route} />;
    case 'diagnostics':
      return <DiagnosticsView data={data} />;
    default:
      return (
        <Empty title="There is no such view">
          <a href="#/graph">Go to the graph</a>
        </Empty>
      );
  }
}
