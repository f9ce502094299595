import type { Pair } from './ranks.ts';

export interface Item {
  key: string;
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

/** Heights are exact, but `x` only tells the columns apart. */
export interface Placement {
  centres: Map<string, Point>;
  /** Where the line of a pair passes the columns between its ends. */
  waypoints(pair: Pair): Point[];
}

/** Places items in the columns that `ranks` gives, at least `gap` apart. Every pair must point forwards. */
export type Placer = (items: Item[], pairs: Pair[], ranks: Map<string, number>, gap: number) => Placement;
