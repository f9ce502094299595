import type { ComponentChildren } from 'preact';

export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <span>
      <span class="muted">{name}</span> {children}{' '}
    </span>
  );
}

export function Commit({ hash }: { hash: string }) {
  return (
    <Fact name="commit">
      <code>{hash.slice(0, 10)}</code>
    </Fact>
  );
}
