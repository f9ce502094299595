import { useContext, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Action, Refusal, Started } from '../../data/actions.ts';
import { useProject } from '../project.ts';
import { newRequestId } from './client.ts';
import { Confirmation } from './confirmation.tsx';
import { ActionsContext, type Purpose } from './context.ts';
import { Progress } from './progress.tsx';
import { forgetToken, rememberedIdentity, SignIn } from './sign-in.tsx';
import { headingOf } from './words.ts';

/** Goes through up to three steps: who is asking, what will be done, and how it is going. */
export function ActionDialog({ purpose, onClose }: { purpose: Purpose; onClose(): void }) {
  const { target, environment } = useProject().index.outline;
  const dialog = useRef<HTMLDialogElement>(null);
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useEffect(() => {
    addEventListener('hashchange', close);
    return () => removeEventListener('hashchange', close);
  }, []);

  function guardClick(event: MouseEvent) {
    const clicked = event.target as Element;
    // The second half of a double click must not press whatever has since appeared under the pointer.
    if (event.detail > 1 && clicked.closest('button, a')) {
      event.preventDefault();
      event.stopPropagation();
    } else if (clicked.closest('a')) close();
  }

  return (
    <dialog
      ref={dialog}
      class="action-dialog"
      aria-labelledby="action-heading"
      aria-describedby="action-scope"
      onClose={onClose}
      onClickCapture={guardClick}
      // The page's own keys are not for the dialog.
      onKeyDown={(event) => event.stopPropagation()}
    >
      <header>
        <h1 id="action-heading">{'action' in purpose ? headingOf(purpose.action) : purpose.follow.title}</h1>
        <p id="action-scope" class="muted">
          {environment && (
            <>
              In the environment <strong>{environment}</strong> of{' '}
            </>
          )}
          {!environment && 'On '}the target <strong>{target}</strong>
        </p>
      </header>
      {'action' in purpose ? (
        <Steps offered={purpose.action} onClose={close} />
      ) : (
        <Progress id={purpose.follow.id} onClose={close} />
      )}
    </dialog>
  );
}

function Steps({ offered, onClose }: { offered: Action; onClose(): void }) {
  const [action, setAction] = useState(offered);
  const [identity, setIdentity] = useState(rememberedIdentity);
  const [tokenRefusal, setTokenRefusal] = useState<Refusal>();
  const [answer, setAnswer] = useState<Started>();
  // One for the whole dialog, so that it starts one thing at most, even if an answer is lost on the way.
  const [requestId] = useState(newRequestId);
  const hasStarted = useContext(ActionsContext)?.started.some(({ id }) => id === requestId);

  function signOut(refusal?: Refusal) {
    forgetToken();
    setTokenRefusal(refusal);
    setIdentity(identity && { ...identity, token: '' });
  }

  if (answer || hasStarted) return <Progress id={requestId} answer={answer} onClose={onClose} />;
  if (!identity?.token)
    return <SignIn who={identity?.who} refusal={tokenRefusal} onSignIn={setIdentity} onClose={onClose} />;
  return (
    <Confirmation
      action={action}
      identity={identity}
      requestId={requestId}
      onChange={setAction}
      onStarted={setAnswer}
      onSignOut={signOut}
      onClose={onClose}
    />
  );
}
