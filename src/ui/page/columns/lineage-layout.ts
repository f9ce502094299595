import { type ColumnLineage, keyOf, type Reach } from '../../../check/columns/lineage.ts';
import type { ColumnRef } from '../../../check/columns/traced.ts';
import { arrange } from '../graph/arrange.ts';
import { type Box, pathThrough } from '../graph/geometry.ts';
import { labelsOf } from '../graph/labels.ts';
import { widthOf } from '../graph/layout.ts';

/** A column, or a transform that only uses one or through which one cannot be followed. */
export type Stop = { key: string; title: string; subtitle: string } & (
  | { kind: 'column'; column: ColumnRef }
  | { kind: 'uses' | 'unknown'; id: string }
);

export interface Step {
  from: string;
  to: string;
  style: 'unchanged' | 'computed' | 'uses' | 'unknown';
}

export interface LineageLayout {
  bounds: Box;
  groups: [];
  /** `label` is for a screen reader, since the title and the subtitle may be cut short. */
  nodes: (Stop & { box: Box; label: string })[];
  lines: (Step & { path: string })[];
  /** How many columns are too far away to be drawn. */
  leftOut: number;
}

const GAPS = { column: 44, row: 14 };
const NODE = { height: 44, padding: 28, leastWidth: 110 };
const SUBTITLE_FONT = '11.5px';

/** Lays out the `most` nearest columns on each side. `captionOf` gives the line under a column's name. */
export function lineageLayout(
  start: ColumnRef,
  { upstream, downstream, usedBy }: ColumnLineage,
  most: number,
  captionOf: (column: ColumnRef) => string,
): LineageLayout {
  const stops = new Map<string, Stop>();
  const steps = new Map<string, Step>();
  const leftOut = new Set<string>();
  const addStep = (step: Step) => steps.set(`${step.from}\n${step.to}`, step);
  const addColumn = (column: ColumnRef) => {
    const key = columnKey(column);
    stops.set(key, { key, kind: 'column', column, title: column.column, subtitle: captionOf(column) });
  };

  function addSide({ flows, gaps }: Reach, far: 'from' | 'to') {
    const limit = stops.size + most;
    for (const flow of flows) {
      if (stops.size < limit) addColumn(flow[far]);
      const [from, to] = [columnKey(flow.from), columnKey(flow.to)];
      if (stops.has(from) && stops.has(to))
        addStep({ from, to, style: flow.unchanged ? 'unchanged' : 'computed' });
      else leftOut.add(columnKey(flow[far]));
    }
    for (const { column, id } of gaps.filter((gap) => stops.has(columnKey(gap.column)))) {
      const [near, key] = [columnKey(column), `unknown ${far} ${id}`];
      stops.set(key, { key, kind: 'unknown', id, title: 'unknown', subtitle: id });
      addStep({ from: near, to: near, [far]: key, style: 'unknown' });
    }
  }

  addColumn(start);
  addSide(upstream, 'from');
  addSide(downstream, 'to');
  for (const id of usedBy.slice(0, most)) {
    const key = `uses ${id}`;
    stops.set(key, { key, kind: 'uses', id, title: id, subtitle: 'only uses it' });
    addStep({ from: columnKey(start), to: key, style: 'uses' });
  }

  const pairs = [...steps.values()];
  const nodes = labelled([...stops.values()]);
  const { width, height, boxes, lanes } = arrange(nodes.map(itemOf), pairs, GAPS);
  return {
    bounds: { x: 0, y: 0, width, height },
    groups: [],
    nodes: nodes.map((stop) => ({ ...stop, box: boxes.get(stop.key) as Box })),
    lines: pairs.map((step) => ({ ...step, path: pathThrough(lanes(step)) })),
    leftOut: [...leftOut].filter((key) => !stops.has(key)).length,
  };
}

export function columnKey(column: ColumnRef): string {
  return `column ${encodeURIComponent(keyOf(column))}`;
}

function labelled(stops: Stop[]): (Stop & { label: string })[] {
  const short = labelsOf(stops.flatMap(({ title, subtitle }) => [title, subtitle]));
  return stops.map((stop) => {
    const { title, subtitle } = stop;
    const label = stop.kind === 'column' ? `${stop.column.table}.${title}` : `${title}: ${subtitle}`;
    return { ...stop, label, title: short.get(title) ?? title, subtitle: short.get(subtitle) ?? subtitle };
  });
}

function itemOf({ key, title, subtitle }: Stop) {
  const width = Math.max(widthOf(title), widthOf(subtitle, SUBTITLE_FONT)) + NODE.padding;
  return { key, width: Math.max(width, NODE.leastWidth), height: NODE.height };
}
