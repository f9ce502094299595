import { createContext } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import type { Action } from '../../data/actions.ts';
import type { CommandOptions } from '../../data/project.ts';
import { ActionButton } from '../actions/buttons.tsx';
import { ActionsContext } from '../actions/context.ts';

const CONFIRMATION_MS = 1500;

export const CommandOptionsContext = createContext<CommandOptions | undefined>(undefined);

/** A command to copy, and to run in the project's folder. With `--actions`, a button offers its `action`. */
export function Command({ words, action }: { words: string; action?: Action | undefined }) {
  const hasActions = useContext(ActionsContext) !== undefined;
  if (!action || !hasActions) return <CommandText words={words} />;
  return (
    <div class="offer">
      <CommandText words={words} />
      <ActionButton action={action} />
    </div>
  );
}

function CommandText({ words }: { words: string }) {
  const options = useContext(CommandOptionsContext);
  const [name = ''] = words.split(' ');
  const command = `etlcraft ${words}${options?.special[name] ?? options?.usual ?? ''}`;
  const code = useRef<HTMLElement>(null);
  const [label, setLabel] = useState('Copy');

  async function copy() {
    try {
      await navigator.clipboard.writeText(command);
      setLabel('Copied');
    } catch {
      // Browsers keep the clipboard from a page that came over plain HTTP from another machine.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setLabel('Selected');
    }
    setTimeout(() => setLabel('Copy'), CONFIRMATION_MS);
  }

  return (
    <div class="command">
      <code ref={code}>
        {command.split(/(?<= )/).map((word, index) => (
          <span key={index}>{word}</span>
        ))}
      </code>
      <button type="button" onClick={copy} aria-live="polite">
        {label}
      </button>
    </div>
  );
}
