import { append } from '../units.ts';
import type { Placer, Point } from './placement.ts';
import type { Pair } from './ranks.ts';

/** An item in its column, or the room that a line takes on its way through one. */
interface Slot {
  centre: Point;
  height: number;
  upstream: Slot[];
}

/** With more crossings of a column than this, long lines get no room, and pass behind the items. */
const MOST_PASSES = 2000;

/** Places in one sweep: each column is a stack, in the order and at about the height of its upstreams. */
export const stack: Placer = (items, pairs, ranks, gap) => {
  const rankOf = (key: string) => ranks.get(key) ?? 0;
  const columns = new Map<number, Slot[]>();
  function addSlot(x: number, height: number, upstream: Slot[]): Slot {
    const slot = { centre: { x, y: 0 }, height, upstream };
    append(columns, x, slot);
    return slot;
  }
  const slots = new Map(items.map(({ key, height }) => [key, addSlot(rankOf(key), height + gap, [])]));

  const passesOf = ({ from, to }: Pair) => rankOf(to) - rankOf(from) - 1;
  const hasRoom = pairs.reduce((sum, pair) => sum + passesOf(pair), 0) <= MOST_PASSES;
  const waypoints = new Map<string, Point[]>();
  for (const pair of pairs) {
    let last = slots.get(pair.from);
    if (!last) continue;
    for (let x = rankOf(pair.from) + 1; hasRoom && x < rankOf(pair.to); x++) {
      last = addSlot(x, gap / 2, [last]);
      append(waypoints, keyOf(pair), last.centre);
    }
    slots.get(pair.to)?.upstream.push(last);
  }

  for (const [, column] of [...columns].sort(([a], [b]) => a - b)) settle(column);
  return {
    centres: new Map([...slots].map(([key, { centre }]) => [key, centre])),
    waypoints: (pair) => waypoints.get(keyOf(pair)) ?? [],
  };
};

/** Pushes each slot down until it clears the one above, and then centres the whole on where it wanted to be. */
function settle(column: Slot[]): void {
  const wanted = column.map((slot) => ({ slot, y: mean(slot.upstream.map(({ centre }) => centre.y)) }));
  let bottom = -Infinity;
  for (const { slot, y } of wanted.sort((a, b) => a.y - b.y)) {
    slot.centre.y = Math.max(y, bottom + slot.height / 2);
    bottom = slot.centre.y + slot.height / 2;
  }
  const drift = mean(wanted.map(({ slot, y }) => slot.centre.y - y));
  for (const { centre } of column) centre.y = Math.round(centre.y - drift);
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
}

function keyOf({ from, to }: Pair): string {
  return `${from}\n${to}`;
}
