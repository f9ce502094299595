import { useEffect, useState } from 'preact/hooks';
import { type Action, LONGEST_REASON, type Refusal, type Started } from '../../data/actions.ts';
import { requestStart } from './client.ts';
import { Options } from './options.tsx';
import { Field, Refused, Step } from './parts.tsx';
import { PreviewText, usePreview } from './preview.tsx';
import type { Identity } from './sign-in.tsx';
import { verbOf } from './words.ts';

const TAKES_A_REASON: Action['kind'][] = ['cancel', 'pause', 'resume'];

interface Props {
  action: Action;
  identity: Identity;
  requestId: string;
  onChange(action: Action): void;
  onStarted(answer: Started): void;
  /** With the refusal of the token, unless the person asked for it. */
  onSignOut(refusal?: Refusal): void;
  onClose(): void;
}

/** Shows what the action will do with its options as they stand, and starts just that. */
export function Confirmation({
  action,
  identity,
  requestId,
  onChange,
  onStarted,
  onSignOut,
  onClose,
}: Props) {
  const { who, token } = identity;
  const { reply, isCurrent, refresh } = usePreview(action, token);
  const [reason, setReason] = useState('');
  const [target, setTarget] = useState('');
  const [isSending, setSending] = useState(false);
  const [startRefusal, setStartRefusal] = useState<Refusal>();
  const preview = reply?.answer;
  const refusal = reply?.refusal ?? startRefusal;
  const canStart = preview !== undefined && isCurrent && !isSending;

  useEffect(() => {
    if (refusal?.kind === 'token') onSignOut(refusal);
  }, [refusal]);
  useEffect(() => setStartRefusal(undefined), [action]);

  async function start() {
    if (!canStart) return;
    setSending(true);
    setStartRefusal(undefined);
    const { fingerprint } = preview;
    const typed = { reason: reason.trim() || undefined, target: target || undefined };
    const started = await requestStart({ action, fingerprint, requestId, who, ...typed }, token);
    if (started.answer) return onStarted(started.answer);
    setSending(false);
    setStartRefusal(started.refusal);
    if (started.refusal.kind === 'changed') refresh();
  }

  const footer = (
    <>
      {/* `disabled` would drop the focus each time that the button waits. */}
      <button type="submit" class="action primary" aria-disabled={!canStart}>
        {isSending ? 'Sending…' : verbOf(action)}
      </button>
      <p class="signed muted small">
        As {who}.{' '}
        <button type="button" class="plain" onClick={() => onSignOut()}>
          Change
        </button>
      </p>
    </>
  );
  const pinned = preview && (
    <>
      {TAKES_A_REASON.includes(action.kind) && (
        <Field label="Reason, for the record" maxLength={LONGEST_REASON} value={reason} onValue={setReason} />
      )}
      {preview.protectedTarget !== undefined && (
        <Field
          label={
            <>
              The target <strong>{preview.protectedTarget}</strong> is protected. Type its name to go on
            </>
          }
          required
          aria-invalid={startRefusal?.kind === 'target'}
          value={target}
          onValue={setTarget}
        />
      )}
      {startRefusal && <Refused note={startRefusal} />}
    </>
  );
  return (
    <Step pinned={pinned} footer={footer} onSubmit={start} onClose={onClose}>
      <Options action={action} choices={(preview ?? reply?.refusal)?.choices} onChange={onChange} />
      <section class="preview" aria-label="What it will do" aria-busy={!isCurrent}>
        {!reply && <p class="muted">Working out what it will do…</p>}
        {preview && <PreviewText preview={preview} />}
        {reply?.refusal && (
          <Refused note={reply.refusal}>
            <button type="button" class="plain" onClick={refresh}>
              Check again
            </button>
          </Refused>
        )}
      </section>
    </Step>
  );
}
