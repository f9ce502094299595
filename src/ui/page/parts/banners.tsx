import { LiveBackfills } from '../actions/live-backfills.tsx';
import { Command } from './command.tsx';
import type { FrameProps } from './header.tsx';
import { RunLink } from './links.tsx';

/** Says so whenever what the page shows may not be how things stand. */
export function Banners({ route, data, project, isOffline }: FrameProps) {
  const isStale = data?.compiles === false && project !== undefined && route.view !== 'diagnostics';
  return (
    <div role="status">
      {isOffline && (
        <div class="banner skipped">
          <p>The server does not answer, so this may be out of date. To start it again:</p>
          <Command words="ui" />
        </div>
      )}
      {isStale && (
        <div class="banner failed">
          <p>
            <strong>The project does not compile.</strong> You see it as it last compiled.{' '}
            <a href="#/diagnostics">See what to mend</a>
          </p>
        </div>
      )}
      {project?.status.abandonedRuns.map((run) => (
        <div key={run} class="banner skipped">
          <p>
            The process of <RunLink run={run} /> is gone, so what it shows as running or queued is not. To go
            on:
          </p>
          <Command words={`retry ${run}`} action={{ kind: 'retry', run }} />
        </div>
      ))}
      {!isOffline && <LiveBackfills />}
      {project?.status.history === 'unavailable' && (
        <div class="banner failed">
          <p>
            <strong>The audit store cannot be read,</strong> so no runs or pauses are shown. To see why:
          </p>
          <Command words="debug" />
        </div>
      )}
    </div>
  );
}
