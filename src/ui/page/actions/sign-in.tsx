import { useState } from 'preact/hooks';
import { LONGEST_NAME, type Refusal } from '../../data/actions.ts';
import { Field, Refused, Step } from './parts.tsx';

export interface Identity {
  who: string;
  token: string;
}

const STORAGE_KEY = 'etlcraft-identity';

/** It lasts until the tab closes. A browser may refuse storage, and then it lasts until the page reloads. */
let remembered: Identity | undefined;

export function rememberedIdentity(): Identity | undefined {
  try {
    return remembered ?? JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '');
  } catch {
    return undefined;
  }
}

function remember(identity: Identity): void {
  remembered = identity;
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(identity));
  } catch {
    // It is in memory.
  }
}

export function forgetToken(): void {
  remember({ who: rememberedIdentity()?.who ?? '', token: '' });
}

interface Props {
  who: string | undefined;
  /** Of the token that was given before. */
  refusal: Refusal | undefined;
  onSignIn(identity: Identity): void;
  onClose(): void;
}

export function SignIn({ who: known = '', refusal, onSignIn, onClose }: Props) {
  const [who, setWho] = useState(known);
  const [token, setToken] = useState('');
  function submit() {
    const identity = { who: who.trim(), token: token.trim() };
    remember(identity);
    onSignIn(identity);
  }
  const footer = (
    <button type="submit" class="action primary">
      Continue
    </button>
  );
  return (
    <Step footer={footer} onSubmit={submit} onClose={onClose}>
      {refusal && <Refused note={refusal} />}
      <Field
        label="Your name"
        hint="It is recorded with what you do."
        required
        pattern=".*\S.*"
        maxLength={LONGEST_NAME}
        autofocus={!known}
        value={who}
        onValue={setWho}
      />
      <Field
        label="Token"
        hint="The one that `etlcraft ui --actions` printed or was given. This tab keeps it until it closes."
        type="password"
        required
        // A browser sends nothing else in a header.
        pattern=" *[!-~][ -~]*"
        title="Letters, digits and punctuation"
        autofocus={Boolean(known)}
        value={token}
        onValue={setToken}
      />
    </Step>
  );
}
