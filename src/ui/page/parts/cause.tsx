import { formatPlace } from '../../../diagnostics/diagnostic.ts';
import type { Status } from '../../../gates/outcome.ts';
import type { Cause } from '../../data/unit.ts';
import { Prose } from './messages.tsx';

/** Why a transform ended as it did. An engine's error keeps its lines and columns. */
export function CauseText({ cause, status }: { cause: Cause; status: Status }) {
  const { because, warnings, help, place, output } = cause;
  return (
    <>
      {because !== undefined && <Because text={because} status={status} />}
      {warnings?.map((warning) => (
        <p key={warning}>
          <span class="tag toned skipped">warning</span> <Prose text={warning} />
        </p>
      ))}
      {help && (
        <p class="muted">
          <Prose text={help} />
        </p>
      )}
      {place && <p class="place">{formatPlace(place)}</p>}
      {output && <pre class="message">{output.join('\n')}</pre>}
    </>
  );
}

function Because({ text, status }: { text: string; status: Status }) {
  if (status === 'failed') return <pre class="message">{text}</pre>;
  return (
    <p>
      because <Prose text={text} />
    </p>
  );
}
