import { createContext } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import type { CommandOptions } from '../../data/project.ts';

const CONFIRMATION_MS = 1500;

export const CommandOptionsContext = createContext<CommandOptions | undefined>(undefined);

/** A command to copy, and to run in the project's folder. */
export function Command({ words }: { words: string }) {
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
