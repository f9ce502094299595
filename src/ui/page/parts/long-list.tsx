import type { ComponentChild } from 'preact';
import { useState } from 'preact/hooks';

interface Props<T> {
  items: T[];
  /** How many to show until the reader asks for all. */
  most: number;
  class: string;
  /** Gives an `li`. */
  children(item: T): ComponentChild;
}

export function LongList<T>({ items, most, class: className, children }: Props<T>) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? items : items.slice(0, most);
  return (
    <>
      <ul class={className}>{shown.map(children)}</ul>
      {shown.length < items.length && (
        <button type="button" class="plain" onClick={() => setShowsAll(true)}>
          Show all {items.length.toLocaleString('en-US')}
        </button>
      )}
    </>
  );
}
