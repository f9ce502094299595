import type { LineageResult, Step } from '../../app/review/lineage.ts';
import { mermaidLabel } from '../../app/text/escape.ts';
import { append } from '../../manifest/graph.ts';
import { type Branch, drawTrees } from './tree.ts';

export function lineageAsText({ column, used_by, unknown, details }: LineageResult): string[] {
  const { upstream, downstream, ends, reasons } = details;
  const kind = ends.get(column);
  const none = unknown.length > 0 ? 'no column that is known' : 'no column';
  const lines = [kind ? `${column} (${kind})` : column];
  if (upstream.length > 0) lines.push('', 'Comes from:', ...asTree(column, upstream, 'from', ends));
  else if (!kind) lines.push('', `Comes from ${none}.`);
  if (downstream.length > 0) lines.push('', 'Goes into:', ...asTree(column, downstream, 'to', new Map()));
  else lines.push('', `Goes into ${none}.`);
  if (used_by.length > 0)
    lines.push('', 'Only filtered, joined, grouped or sorted by in:', ...used_by.map((id) => `  ${id}`));
  if (unknown.length > 0)
    lines.push('', 'Cannot be followed through:', ...unknown.map((id) => `  ${id}: ${reasons.get(id)}`));
  return lines;
}

/** `far` is the end of each step that leads away from the root. A column is opened only once. */
function asTree(root: string, steps: Step[], far: 'from' | 'to', ends: Map<string, string>): string[] {
  const below = new Map<string, Branch[]>();
  for (const step of steps.toSorted((one, other) => (one[far] < other[far] ? -1 : 1))) {
    const name = step[far];
    const remarks = [ends.get(name), step.unchanged && 'unchanged'];
    append(below, far === 'from' ? step.to : step.from, { name, remarks });
  }
  // The root is printed once, above both directions.
  return drawTrees([root], below, ', ').slice(1);
}

export function lineageAsMermaid(result: LineageResult): string[] {
  const { column, used_by, unknown, details } = result;
  const names = [...new Set([column, ...result.upstream, ...result.downstream])];
  const keys = new Map(names.map((name, index) => [name, `c${index}`]));
  const arrows = [...details.upstream, ...details.downstream].map(
    ({ from, to }) => `  ${keys.get(from)} --> ${keys.get(to)}`,
  );
  return [
    'flowchart LR',
    ...names.map((name) => `  ${keys.get(name)}[${mermaidLabel(name)}]`),
    ...new Set(arrows),
    ...used_by.map((id, index) => `  c0 -.->|used by| u${index}([${mermaidLabel(id)}])`),
    ...unknown.map((id, index) => `  c0 -.-|unknown| x${index}([${mermaidLabel(id)}])`),
    '  style c0 stroke-width:3px',
  ];
}
