export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A level stretch of a line, where nothing is in its way. */
export interface Lane {
  from: number;
  to: number;
  y: number;
}

const TURN = 44;

/** An SVG path along the lanes, with a curve from each to the next. */
export function pathThrough(lanes: Lane[]): string {
  const steps = lanes.map((lane, index) => {
    const previous = lanes[index - 1];
    const start = previous ? `C${controlPoints(previous, lane)} ` : 'M';
    return `${start}${lane.from} ${lane.y}H${lane.to}`;
  });
  return steps.join('');
}

function controlPoints(before: Lane, after: Lane): string {
  const leaving = headingOf(before);
  const arriving = headingOf(after);
  const reach = leaving === arriving ? Math.abs(after.from - before.to) / 2 : TURN;
  return `${before.to + leaving * reach} ${before.y} ${after.from - arriving * reach} ${after.y}`;
}

function headingOf({ from, to }: Lane): number {
  return to < from ? -1 : 1;
}

export function shifted(lanes: Lane[], by: Pick<Box, 'x' | 'y'>): Lane[] {
  return lanes.map(({ from, to, y }) => ({ from: from + by.x, to: to + by.x, y: y + by.y }));
}
