/** Deeper than this, a branch goes on as a tree of its own, so that a long chain stays readable. */
const DEEPEST = 16;

export interface Branch {
  name: string;
  remarks: (string | false | undefined)[];
}

/** Each root's name, and what lies below it. A name is opened only once. `separator` parts its remarks. */
export function drawTrees(roots: string[], below: Map<string, Branch[]>, separator: string): string[] {
  const tops = [...roots];
  const opened = new Set(roots);
  const lines: string[] = [];
  const open = (parent: string, indent: string) => {
    const branches = below.get(parent) ?? [];
    for (const branch of branches) {
      const { name } = branch;
      const isLast = branch === branches.at(-1);
      const isRepeat = opened.has(name) && below.has(name);
      const isCut = !isRepeat && below.has(name) && indent.length >= DEEPEST * 4;
      const remarks = [...branch.remarks, isRepeat && 'see above', isCut && 'see below'];
      const remark = remarks.filter(Boolean).join(separator);
      lines.push(`${indent}${isLast ? '└── ' : '├── '}${name}${remark && ` (${remark})`}`);
      opened.add(name);
      if (isCut) tops.push(name);
      else if (!isRepeat) open(name, indent + (isLast ? '    ' : '│   '));
    }
  };
  for (const [index, top] of tops.entries()) {
    lines.push(index < roots.length ? top : `${top} (continued)`);
    open(top, '');
  }
  return lines;
}
