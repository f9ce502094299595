import type { Unit } from '../../manifest/graph.ts';

export { append, describeUnit, unitKey } from '../../manifest/graph.ts';

export function toUnit(key: string): Unit {
  const kind = key.startsWith('group:') ? 'group' : 'transform';
  return { kind, name: key.slice(kind.length + 1) };
}

export function transformUnit(id: string): Unit {
  return { kind: 'transform', name: id };
}

export function groupUnit(name: string): Unit {
  return { kind: 'group', name };
}
