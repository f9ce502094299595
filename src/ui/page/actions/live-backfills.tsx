import { useContext } from 'preact/hooks';
import { plural } from '../../../diagnostics/words.ts';
import { ActionsContext } from './context.ts';

/** A run is found again by its number. The runs of a backfill have no page in common, so it gets a banner. */
export function LiveBackfills() {
  const actions = useContext(ActionsContext);
  const backfills = actions?.started.filter(({ isLive, planned }) => isLive && planned > 1) ?? [];
  return (
    <>
      {backfills.map((backfill) => (
        <div key={backfill.id} class="banner running">
          <p>
            The backfill that {backfill.who} started has reached {backfill.runs.length} of{' '}
            {plural(backfill.planned, 'run')}.
          </p>
          <button type="button" class="action" onClick={() => actions?.open({ follow: backfill })}>
            Follow
          </button>
        </div>
      ))}
    </>
  );
}
