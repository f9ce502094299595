import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { Note } from '../../data/actions.ts';
import { Prose } from '../parts/messages.tsx';

// What the steps of the dialog have in common.

interface StepProps {
  children: ComponentChildren;
  /** What must stay in view beside the buttons, however long the rest is. */
  pinned?: ComponentChildren;
  /** Beside "Close", which every step has. */
  footer?: ComponentChildren;
  onSubmit?(): void;
  onClose(): void;
}

/** It takes the focus, which would be lost with the step before. No button gets it, so a held key starts nothing. */
export function Step({ children, pinned, footer, onSubmit, onClose }: StepProps) {
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // The dialog itself opens just after its first step is made.
    queueMicrotask(() => (body.current?.querySelector<HTMLElement>('[autofocus]') ?? body.current)?.focus());
  }, []);
  function submit(event: Event) {
    event.preventDefault();
    onSubmit?.();
  }
  return (
    <form onSubmit={submit}>
      <div class="step" ref={body} tabIndex={-1}>
        {children}
      </div>
      <div class="pinned">{pinned}</div>
      <footer>
        <button type="button" class="action" onClick={onClose}>
          Close
        </button>
        {footer}
      </footer>
    </form>
  );
}

type FieldProps = JSX.IntrinsicElements['input'] & {
  label: ComponentChildren;
  hint?: string;
  onValue(value: string): void;
};

export function Field({ label, hint, onValue, ...input }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        aria-describedby={hint && `${id}-hint`}
        onInput={(event) => onValue(event.currentTarget.value)}
        {...input}
      />
      {hint && (
        <p id={`${id}-hint`} class="muted small">
          <Prose text={hint} />
        </p>
      )}
    </div>
  );
}

/** Why an action cannot start or go on, in the words of its command. */
export function Refused({ note, children }: { note: Note; children?: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    element.current?.scrollIntoView({ block: 'nearest' });
  }, [note.message]);
  return (
    <div ref={element} role="alert" class="note failed">
      <NoteText note={note} />
      {children}
    </div>
  );
}

export function Notes({ notes }: { notes: Note[] }) {
  return (
    <>
      {notes.map((note) => (
        <div key={note.message} class="note skipped">
          <NoteText note={note} />
        </div>
      ))}
    </>
  );
}

function NoteText({ note: { message, help } }: { note: Note }) {
  return (
    <>
      <p>
        <Prose text={message} />
      </p>
      {help && (
        <p class="muted">
          <Prose text={help} />
        </p>
      )}
    </>
  );
}
