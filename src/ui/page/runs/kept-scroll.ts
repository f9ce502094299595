import { useLayoutEffect } from 'preact/hooks';

/** By the name that each entry of the browser's history is given here. */
const positions = new Map<string, number>();

/**
 * Returns to where the reader was, on Back or Forward, and otherwise starts at the top. The browser would do so only
 * for the window, and for content that is there at once. `address` says when the view is another.
 */
export function useKeptScroll(address: string, isLoaded: boolean): void {
  useLayoutEffect(() => {
    const main = document.querySelector('main');
    if (!main || !isLoaded) return;
    const entry: string = history.state?.entry ?? String(Math.random());
    history.replaceState({ entry }, '');
    main.scrollTop = positions.get(entry) ?? 0;
    const keep = () => positions.set(entry, main.scrollTop);
    // A click may leave the view before the event of the last scroll has come.
    const events = ['scroll', 'click'];
    for (const event of events) main.addEventListener(event, keep);
    return () => {
      for (const event of events) main.removeEventListener(event, keep);
    };
  }, [address, isLoaded]);
}
