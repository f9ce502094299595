import { useContext, useState } from 'preact/hooks';
import { plural } from '../../../diagnostics/words.ts';
import type { Status } from '../../../gates/outcome.ts';
import type { Started } from '../../data/actions.ts';
import type { RunData } from '../../data/runs.ts';
import { CauseText } from '../parts/cause.tsx';
import { RunLink, UnitLink } from '../parts/links.tsx';
import { LongList } from '../parts/long-list.tsx';
import { Prose } from '../parts/messages.tsx';
import { StatusCounts, StatusMark } from '../parts/status.tsx';
import { STATUSES } from '../project.ts';
import { useResource, VersionsContext } from '../resources.ts';
import { hrefOf } from '../route.ts';
import { RunStatus } from '../runs/runs.tsx';
import { transformUnit } from '../units.ts';
import { ActionsContext } from './context.ts';
import { Notes, Refused, Step } from './parts.tsx';

interface Props {
  /** The `requestId` of its start. */
  id: string;
  /** If this dialog started it. */
  answer?: Started | undefined;
  onClose(): void;
}

export function Progress({ id, answer, onClose }: Props) {
  const started = useContext(ActionsContext)?.started.find((each) => each.id === id);
  const latest = started?.runs.at(-1) ?? answer?.run;
  const earlier = started?.runs.slice(0, -1).reverse() ?? [];
  const notes = new Map([...(answer?.notes ?? []), ...(started?.notes ?? [])].map((n) => [n.message, n]));
  const footer = latest !== undefined && (
    <a class="action primary" href={hrefOf('runs', String(latest))}>
      Open run {latest}
    </a>
  );
  return (
    <Step footer={footer} onClose={onClose}>
      {answer && (
        <h2>
          <Prose text={answer.message} />
        </h2>
      )}
      {started && started.planned > 1 && (
        <p aria-live="polite">
          {started.isLive ? 'Has reached' : 'Ended after'} {started.runs.length} of{' '}
          {plural(started.planned, 'run')}.
        </p>
      )}
      {started?.failure && <Refused note={started.failure} />}
      <Notes notes={[...notes.values()]} />
      {latest !== undefined && <LatestRun id={latest} />}
      {earlier.length > 0 && <EarlierRuns ids={earlier} />}
      {started?.isLive && <p class="muted small">It goes on if you close this, or the tab.</p>}
    </Step>
  );
}

function LatestRun({ id }: { id: number }) {
  const { data: run } = useResource('run', String(id));
  const urgentFirst = run?.transforms.toSorted(
    (a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status),
  );
  // After a failure, what was skipped would only say so again and again.
  const explained: Status[] = run?.counts.failed ? ['failed'] : ['skipped', 'cancelled', 'held'];
  return (
    <section class="card" aria-label="Progress">
      <div aria-live="polite">
        <RunLine id={id} run={run} />
        {run && <StatusCounts counts={run.counts} />}
      </div>
      <LongList class="rows" items={urgentFirst ?? []} most={6}>
        {(transform) => (
          <li key={transform.id} class={transform.status}>
            <StatusMark status={transform.status} />
            <div>
              <UnitLink unit={transformUnit(transform.id)} />
              {explained.includes(transform.status) && (
                <CauseText cause={transform} status={transform.status} />
              )}
            </div>
          </li>
        )}
      </LongList>
    </section>
  );
}

/** The runs of a backfill before its latest have ended, so each is loaded once. */
function EarlierRuns({ ids }: { ids: number[] }) {
  const [versionsAtFirst] = useState(useContext(VersionsContext));
  return (
    <VersionsContext.Provider value={versionsAtFirst}>
      <section aria-label="Earlier runs">
        <LongList class="rows" items={ids} most={8}>
          {(id) => <EarlierRun key={id} id={id} />}
        </LongList>
      </section>
    </VersionsContext.Provider>
  );
}

function EarlierRun({ id }: { id: number }) {
  return (
    <li>
      <RunLine id={id} run={useResource('run', String(id)).data} />
    </li>
  );
}

function RunLine({ id, run }: { id: number; run: RunData | undefined }) {
  return (
    <p class="counts">
      <RunLink run={id} />
      {run && (
        <>
          <span class="muted">for {run.step ?? run.date}</span>
          <RunStatus run={run} />
        </>
      )}
    </p>
  );
}
