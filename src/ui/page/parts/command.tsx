import { createContext } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';

const CONFIRMATION_MS = 1500;

export const CommandOptionsContext = createContext('');

/** The page changes nothing. Where an action would help, it offers the command. */
export function Command({ words }: { words: string }) {
  const command = `etlcraft ${words}${useContext(CommandOptionsContext)}`;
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
