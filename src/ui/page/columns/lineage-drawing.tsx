import { useMemo, useState } from 'preact/hooks';
import type { ColumnLineage } from '../../../check/columns/lineage.ts';
import type { ColumnRef } from '../../../check/columns/traced.ts';
import { plural } from '../../../diagnostics/words.ts';
import { Canvas } from '../graph/canvas.tsx';
import { Markers } from '../graph/shapes.tsx';
import { Legend } from '../parts/legend.tsx';
import { unitHref } from '../route.ts';
import { transformUnit } from '../units.ts';
import { type Catalog, type Column, lineageHref, refOf } from './catalog.ts';
import { columnKey, type LineageLayout, lineageLayout, type Step } from './lineage-layout.ts';

const NEAREST = 20;

const LINE_MEANINGS: [Step['style'], string][] = [
  ['unchanged', 'unchanged'],
  ['computed', 'made from'],
  ['uses', 'only filters, joins, groups or sorts'],
  ['unknown', 'cannot be followed'],
];

interface Props {
  catalog: Catalog;
  column: Column;
  lineage: ColumnLineage;
}

export function LineageDrawing({ catalog, column, lineage }: Props) {
  const subject = columnKey(refOf(column));
  const [drawnWhole, setDrawnWhole] = useState<string>();
  const most = drawnWhole === subject ? Number.POSITIVE_INFINITY : NEAREST;
  const layout = useMemo(() => {
    const captionOf = ({ table }: ColumnRef) => {
      const kind = catalog.table(table)?.kind;
      return kind === 'written' ? table : `${table} (${kind})`;
    };
    return lineageLayout(refOf(column), lineage, most, captionOf);
  }, [catalog, column, lineage, most]);
  // It is kept, so that panning does not draw it again.
  const drawing = useMemo(
    () => (
      <g>
        <Markers />
        {layout.lines.map(({ from, to, style, path }) => (
          <path key={`${from} ${to}`} class={`line ${style}`} d={path} />
        ))}
        {layout.nodes.map((node) => (
          <Shape key={node.key} node={node} isCurrent={node.key === subject} />
        ))}
      </g>
    ),
    [layout, subject],
  );
  return (
    <section class="graph lineage" aria-label="Lineage">
      {layout.leftOut > 0 && (
        <div class="toolbar">
          The nearest columns are drawn.
          <button type="button" class="plain" onClick={() => setDrawnWhole(subject)}>
            Draw {plural(layout.leftOut, 'more column')}
          </button>
        </div>
      )}
      <Canvas layout={layout} subject={subject} request={`${subject} ${most}`}>
        {drawing}
      </Canvas>
      <Legend meanings={LINE_MEANINGS} />
    </section>
  );
}

function Shape({ node, isCurrent }: { node: LineageLayout['nodes'][number]; isCurrent: boolean }) {
  const { key, kind, title, subtitle, label, box } = node;
  const href = node.kind === 'column' ? lineageHref(node.column) : unitHref(transformUnit(node.id));
  const tone = kind === 'unknown' ? 'skipped' : 'none';
  return (
    <a class={`node ${tone} ${kind}`} href={href} data-key={key} aria-label={label} aria-current={isCurrent}>
      <g transform={`translate(${box.x} ${box.y})`}>
        <title>{label}</title>
        <rect width={box.width} height={box.height} rx="8" />
        <text class="name" x="14" y="19">
          {title}
        </text>
        <text class="state" x="14" y="34">
          {subtitle}
        </text>
      </g>
    </a>
  );
}
