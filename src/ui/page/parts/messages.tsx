import type { ComponentChildren } from 'preact';
import type { Loaded } from '../resources.ts';

/** Stands in for a view that has nothing to show. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

/** Stands in for a resource that has not arrived. */
export function Pending({ problem }: Pick<Loaded<unknown>, 'problem'>) {
  if (problem !== 'failed') return <p class="loading">Loading…</p>;
  return (
    <Empty title="This could not be loaded">
      <p>
        <Prose text="The terminal of `etlcraft ui` says why." />
      </p>
    </Empty>
  );
}

/** One of etlcraft's own messages, in which backticks enclose code. */
export function Prose({ text }: { text: string }) {
  const parts = text.split(/`([^`]*)`/);
  return <>{parts.map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>))}</>;
}
