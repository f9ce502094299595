import { formatPlace } from '../../../diagnostics/diagnostic.ts';
import type { Status } from '../../../gates/outcome.ts';
import type { Cause } from '../../data/unit.ts';
import { Prose } from './messages.tsx';

/** Why a transform ended as it did. An engine's error keeps its lines and columns. */
export function CauseText({ cause, status }: { cause: Cause; status: Status }) {
  const { because, help, place, output } = cause;
  const printed = output && <pre class="message">{output.join('\n')}</pre>;
  if (because === undefined) return printed ?? null;
  return (
    <>
      {status === 'failed' ? (
        <pre class="message">{because}</pre>
      ) : (
        <p>
          because <Prose text={because} />
        </p>
      )}
      {help && (
        <p class="muted">
          <Prose text={help} />
        </p>
      )}
      {place && <p class="place">{formatPlace(place)}</p>}
      {printed}
    </>
  );
}
