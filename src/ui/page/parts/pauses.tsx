import type { PauseData } from '../../data/timetable.ts';
import { unitKey } from '../units.ts';
import { UnitLink, When } from './links.tsx';
import { LongList } from './long-list.tsx';

export function PauseList({ pauses }: { pauses: PauseData[] }) {
  return (
    <LongList class="rows" items={pauses} most={5}>
      {(pause) => (
        <li key={`${unitKey(pause.unit)} ${pause.since}`}>
          <div>
            <UnitLink unit={pause.unit} />
            <p class="muted">
              <Circumstances pause={pause} />
            </p>
            {pause.note && <p class="description">{pause.note}</p>}
          </div>
        </li>
      )}
    </LongList>
  );
}

function Circumstances({ pause: { since, until, actor } }: { pause: PauseData }) {
  if (since === undefined) {
    return (
      <>
        by <code>paused: true</code> in its YAML
      </>
    );
  }
  return (
    <>
      {actor && `by ${actor}, `}
      {until === undefined ? 'since' : 'from'} <When at={since} />
      {until !== undefined && ' to '}
      {until !== undefined && <When at={until} />}
    </>
  );
}
