import { useMemo, useState } from 'preact/hooks';
import type { Unit } from '../../../manifest/graph.ts';
import { countStatuses, statusOf, useProject } from '../project.ts';
import { groupUnit, transformUnit } from '../units.ts';
import type { Layout } from './layout.ts';
import { GroupShape, Markers, SourceShape, TransformShape } from './shapes.tsx';

interface Props {
  layout: Layout;
  /** The key of the selected transform or group. */
  selected: string | undefined;
  linkTo(unit: Unit): string;
  onToggle(name: string, isOpen: boolean): void;
}

/** Among more lines than this, only those of what is selected or pointed at stand out. */
const MANY_LINES = 120;

export function Drawing({ layout, selected, linkTo, onToggle }: Props) {
  const { status } = useProject();
  const [pointedAt, setPointedAt] = useState<string>();
  const lit = [selected, pointedAt];

  // These layers are kept, so that pointing at a node redraws only the lines that light up.
  const background = useMemo(
    () => (
      <g>
        {layout.groups.map(
          ({ key, nodes, box }) => nodes.length > 0 && <rect key={key} class="frame" {...box} rx="12" />,
        )}
        <Lines class={layout.lines.length > MANY_LINES ? 'many' : ''} lines={layout.lines} />
      </g>
    ),
    [layout],
  );
  const shapes = useMemo(() => {
    const paused = new Set(status.paused);
    const warned = new Set(status.warned);
    const declared = new Set(status.declaredSources);
    const freshness = new Map(status.sources.map(({ table, status }) => [table, status]));
    const groups = layout.groups.map((group) => (
      <GroupShape
        key={group.key}
        group={group}
        href={linkTo(groupUnit(group.name))}
        counts={countStatuses(status, group.members)}
        warned={group.members.filter(({ id }) => warned.has(id)).length}
        isSelected={group.key === selected}
        onToggle={onToggle}
      />
    ));
    const nodes = layout.nodes.map((node) => {
      if (node.id === undefined) {
        const { key, table = '' } = node;
        return (
          <SourceShape
            key={key}
            node={node}
            isDeclared={declared.has(table)}
            freshness={freshness.get(table)}
          />
        );
      }
      return (
        <TransformShape
          key={node.key}
          node={node}
          href={linkTo(transformUnit(node.id))}
          status={statusOf(status, node.id)}
          isPaused={paused.has(node.id)}
          isWarned={warned.has(node.id)}
          isSelected={node.key === selected}
        />
      );
    });
    return <g>{[...groups, ...nodes]}</g>;
  }, [layout, status, selected, linkTo, onToggle]);

  function onPointerOver({ target }: PointerEvent) {
    if (target instanceof Element) setPointedAt(target.closest<SVGElement>('[data-key]')?.dataset.key);
  }

  return (
    <g onPointerOver={onPointerOver} onPointerLeave={() => setPointedAt(undefined)}>
      <Markers />
      {background}
      <Lines
        class="lit"
        lines={layout.lines.filter(({ from, to }) => lit.includes(from.key) || lit.includes(to.key))}
      />
      {shapes}
    </g>
  );
}

function Lines({ lines, class: className }: { lines: Layout['lines']; class: string }) {
  return (
    <g class={className}>
      {lines.map(({ from, to, style, path }) => (
        <path key={`${from.key} ${to.key} ${style}`} class={`line ${style}`} d={path} />
      ))}
    </g>
  );
}
