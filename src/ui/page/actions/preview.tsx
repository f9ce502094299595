import { useContext, useEffect, useState } from 'preact/hooks';
import type { Action, Preview } from '../../data/actions.ts';
import { LongList } from '../parts/long-list.tsx';
import { VersionsContext } from '../resources.ts';
import { type Reply, requestPreview } from './client.ts';
import { Notes } from './parts.tsx';

/** So that typing a date asks once. */
const SETTLE_MS = 200;

/**
 * What the action would do. It is asked again when the action or the project's files change, and on `refresh`.
 * Until the answer comes, the last one stays, and is not current.
 */
export function usePreview(action: Action, token: string) {
  const files = useContext(VersionsContext)?.project;
  const [refreshes, setRefreshes] = useState(0);
  const [latest, setLatest] = useState<{ question: string; reply: Reply<Preview> }>();
  const question = JSON.stringify([action, files, refreshes]);
  useEffect(() => {
    let isWanted = true;
    const ask = async () => {
      const reply = await requestPreview({ action }, token);
      if (isWanted) setLatest({ question, reply });
    };
    const timer = setTimeout(ask, latest ? SETTLE_MS : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [question]);
  return {
    reply: latest?.reply,
    isCurrent: latest?.question === question,
    refresh: () => setRefreshes((count) => count + 1),
  };
}

export function PreviewText({ preview: { title, dates, transforms, notes } }: { preview: Preview }) {
  return (
    <>
      <h2 aria-live="polite">{title}</h2>
      <Notes notes={notes} />
      {dates && (
        <LongList class="counts" items={dates} most={8}>
          {(date) => (
            <li key={date} class="tag">
              {date}
            </li>
          )}
        </LongList>
      )}
      {transforms.length > 0 && (
        <LongList class="previewed" items={transforms} most={8}>
          {({ id, detail }) => (
            <li key={id}>
              <code>{id}</code> {detail && <span class="muted small">{detail}</span>}
            </li>
          )}
        </LongList>
      )}
    </>
  );
}
