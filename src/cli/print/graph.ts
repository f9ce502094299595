import type { Picture } from '../../app/review/graph.ts';
import { dotString, mermaidLabel } from '../../app/text/escape.ts';
import { append, type Edge, type Node } from '../../manifest/graph.ts';
import { type Branch, drawTrees } from './tree.ts';

function byGroup(nodes: Node[]): Map<string, Node[]> {
  const groups = new Map<string, Node[]>();
  for (const node of nodes) append(groups, node.transform.group, node);
  return groups;
}

/** Empty for an ordinary link. */
function labelOf({ dependency: { kind, type, followed } }: Edge): string {
  if (kind === 'gate') return gateLabel(type);
  return [type === 'success' ? '' : type, followed ? '' : 'not followed'].filter(Boolean).join(', ');
}

function gateLabel(type: string): string {
  return type === 'success' ? 'gate' : `gate, ${type}`;
}

/** From the roots down. A transform with several upstreams is opened under the first only. */
export function asTree({ nodes, edges, gates }: Picture): string[] {
  const below = new Map<string, Branch[]>();
  for (const edge of edges) append(below, edge.from.id, { name: edge.to.id, remarks: [labelOf(edge)] });
  const fed = new Set(edges.map(({ to }) => to));
  const roots = nodes.filter((node) => !fed.has(node)).map(({ id }) => id);
  const lines = drawTrees(roots, below, '; ');
  if (gates.length > 0) lines.push('');
  for (const { from, to, type } of gates) lines.push(`${to} has a gate on ${from} (${type})`);
  return lines;
}

export function asMermaid({ nodes, edges, gates }: Picture): string[] {
  const keys = new Map<string, string>();
  const lines = ['flowchart LR'];
  for (const [group, members] of byGroup(nodes)) {
    keys.set(`group:${group}`, `g${keys.size}`);
    lines.push(`  subgraph ${keys.get(`group:${group}`)}[${mermaidLabel(group)}]`);
    for (const { id, index, transform } of members) {
      keys.set(id, `t${index}`);
      lines.push(`    t${index}[${mermaidLabel(transform.name)}]`);
    }
    lines.push('  end');
  }
  for (const { from } of gates) {
    if (keys.has(from)) continue;
    keys.set(from, `s${keys.size}`);
    lines.push(`  ${keys.get(from)}[(${mermaidLabel(from)})]`);
  }
  const arrow = (from: string, to: string, followed: boolean, label: string) =>
    `  ${keys.get(from)} ${followed ? '-->' : '-.->'}${label && `|${mermaidLabel(label)}|`} ${keys.get(to)}`;
  for (const edge of edges)
    lines.push(arrow(edge.from.id, edge.to.id, edge.dependency.followed, labelOf(edge)));
  for (const { from, to, type } of gates) lines.push(arrow(from, to, false, gateLabel(type)));
  return lines;
}

export function asDot({ nodes, edges, gates }: Picture): string[] {
  const groups = byGroup(nodes);
  const lines = ['digraph etlcraft {', '  rankdir=LR;', '  compound=true;', '  node [shape=box];'];
  for (const [group, members] of groups) {
    lines.push(`  subgraph ${dotString(`cluster_${group}`)} {`, `    label=${dotString(group)};`);
    for (const { id, transform } of members)
      lines.push(`    ${dotString(id)} [label=${dotString(transform.name)}];`);
    lines.push('  }');
  }
  for (const edge of edges) {
    const style = edge.dependency.followed ? '' : ', style=dashed';
    const attributes = labelOf(edge) && ` [label=${dotString(labelOf(edge))}${style}]`;
    lines.push(`  ${dotString(edge.from.id)} -> ${dotString(edge.to.id)}${attributes};`);
  }
  // An arrow cannot end at a cluster, so it aims at a member and is cut off at the border.
  const endAt = (end: string, side: string) => {
    const group = end.replace(/^group:/, '');
    const member = group === end ? undefined : groups.get(group)?.[0];
    return {
      node: dotString(member?.id ?? end),
      cut: member ? `, ${side}=${dotString(`cluster_${group}`)}` : '',
    };
  };
  for (const { from, to, type } of gates) {
    const [tail, head] = [endAt(from, 'ltail'), endAt(to, 'lhead')];
    lines.push(
      `  ${tail.node} -> ${head.node} [label="${gateLabel(type)}", style=dashed${tail.cut}${head.cut}];`,
    );
  }
  return [...lines, '}'];
}
