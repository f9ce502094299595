import { Calendar } from './calendar.ts';
import { type Checkout, type Checkouts, hasLeft, isForgotten } from './checkout.ts';
import { DAY, HOUR } from './time.ts';

/**
 * A schedule with particular times and a time zone. Editing either makes a new variant, and during a deploy,
 * checkouts with different variants of one schedule share the store.
 */
export interface Variant {
  /** See `identityOf`. */
  identity: string;
  /** Its ticks later than `since`, up to and including `handledUntil`, are dealt with. */
  since: number;
  handledUntil: number;
  /** When a checkout that had it last found it edited, paused or gone. */
  droppedAt?: number;
  /**
   * `lapsed`: the checkouts that have it have left. `paused`: it was paused at `droppedAt` and resumed, and no
   * scheduler has yet recorded what it owed. `ended`: it is kept only so that another variant does not deal
   * with the same ticks again.
   */
  state?: 'lapsed' | 'paused' | 'ended';
  /** It lapsed because it was paused, so the ticks since are not missed. */
  wasPaused?: boolean;
}

/** How far a schedule's ticks have been dealt with. */
export interface Cursor {
  variants: Variant[];
  /** The latest instant that any variant has reached, so that a clock that is set back repeats nothing. */
  handledUntil: number;
  /** The latest tick that was given a run. */
  lastTick: number | null;
}

/** What the scheduler's own checkout knows of one schedule. */
interface Viewpoint extends Checkouts {
  key: string;
  /** Of its own variant, if it has one that fires anything. */
  identity: string | undefined;
  /** It has the schedule, and all that this fires is paused. */
  isPaused: boolean;
  /** Since when, if that was done by command. */
  pausedAt: number | undefined;
  now: number;
}

export function calendarOf({ identity }: Variant): Calendar {
  const space = identity.indexOf(' ');
  return new Calendar(JSON.parse(identity.slice(space + 1)), identity.slice(0, space));
}

export function isContinuable({ state }: Variant): boolean {
  return state === undefined || state === 'lapsed';
}

export function currentVariant({ variants }: Cursor, identity: string | undefined): Variant | undefined {
  return variants.find((variant) => variant.identity === identity && isContinuable(variant));
}

/** A variant's ticks up to an instant that neither it nor another variant has dealt with. */
export function* openTicks(cursor: Cursor, variant: Variant, until: number, calendar = calendarOf(variant)) {
  const others = cursor.variants.filter((other) => other !== variant);
  const calendars = others.map(calendarOf);
  for (const tick of calendar.between(variant.handledUntil, until)) {
    const isDealtWith = others.some(
      ({ since, handledUntil }, index) =>
        since < tick && tick <= handledUntil && calendars[index]?.next(tick - 1) === tick,
    );
    if (!isDealtWith) yield tick;
  }
}

export function advance(cursor: Cursor, variant: Variant, until: number): void {
  variant.handledUntil = Math.max(variant.handledUntil, until);
  cursor.handledUntil = Math.max(cursor.handledUntil, until);
}

/** Up to when some checkout is known to have wanted a variant's ticks. */
export function wantedUntil({ droppedAt, state }: Variant, holders: Checkout[]): number {
  const ends = holders.map(({ outlivedAt }) => outlivedAt ?? Infinity);
  if (droppedAt !== undefined) ends.push(droppedAt);
  // A store of version 1 does not say who has a schedule.
  return ends.length === 0 && !state ? Infinity : Math.max(...ends);
}

export function holdersOf({ identity }: Variant, key: string, checkouts: Checkout[]): Checkout[] {
  return checkouts.filter(({ schedules }) => schedules[key] === identity);
}

/**
 * Brings a cursor up to date with the checkouts: starts the variant that is new, and closes those that no checkout
 * has any more. Gives the ticks that will now never run, in one list for each variant.
 */
export function reconcile(cursor: Cursor, viewpoint: Viewpoint): number[][] {
  const missed = [startOwnVariant(cursor, viewpoint)];
  const own = currentVariant(cursor, viewpoint.identity);
  for (const variant of cursor.variants) {
    if (variant.state === 'paused') missed.push(endPaused(cursor, variant, viewpoint.now));
    else if (variant !== own && isContinuable(variant)) missed.push(retire(cursor, variant, own, viewpoint));
  }
  const continuable = cursor.variants.filter(isContinuable);
  cursor.variants = cursor.variants.filter(
    ({ state, handledUntil }) =>
      state !== 'ended' || continuable.some((other) => other.handledUntil < handledUntil),
  );
  return missed;
}

function startOwnVariant(cursor: Cursor, { key, identity, own, now }: Viewpoint): number[] {
  if (identity === undefined) return [];
  const known = currentVariant(cursor, identity);
  if (known && (known.state !== 'lapsed' || own?.schedules[key] === identity)) {
    delete known.state;
    delete known.droppedAt;
    delete known.wasPaused;
    return [];
  }
  // A checkout that brings back a lapsed variant may be a rollback, so it must not run past ticks. It may also be
  // the old checkout under a new host name, so those ticks are recorded as missed.
  const missed = known && !own && !known.wasPaused ? [...openTicks(cursor, known, now - 1)] : [];
  if (known) known.state = 'ended';
  const since = Math.max(cursor.handledUntil, now - 1);
  cursor.variants.push({ identity, since, handledUntil: since });
  cursor.handledUntil = since;
  return missed;
}

/** A variant that this checkout lacks is left to those that have it, for as long as they are there. */
function retire(cursor: Cursor, variant: Variant, own: Variant | undefined, viewpoint: Viewpoint): number[] {
  const { key, now, pausedAt } = viewpoint;
  const holders = holdersOf(variant, key, viewpoint.others);
  const hadIt = viewpoint.own?.schedules[key] === variant.identity;
  if (hadIt) variant.droppedAt = now - 1;
  const isReplaced = (holder: Checkout) => !viewpoint.own && now - holder.seenAt > DAY;
  if (!holders.every((holder) => hasLeft(holder, now) || isReplaced(holder))) return [];
  const missed = [
    ...openTicks(cursor, variant, Math.min(wantedUntil(variant, holders), owedUntil(pausedAt, now))),
  ];
  // A tick that this checkout's own variant is about to run is not missed.
  const ownTicks = new Set(own && missed.length > 0 ? openTicks(cursor, own, now) : []);
  if (missed.some((tick) => ownTicks.has(tick))) return [];
  advance(cursor, variant, missed.at(-1) ?? variant.handledUntil);
  variant.state = holders.every((holder) => isForgotten(holder, now)) ? 'ended' : 'lapsed';
  if (viewpoint.isPaused) variant.wasPaused = true;
  return missed;
}

function endPaused(cursor: Cursor, variant: Variant, now: number): number[] {
  const missed = [...openTicks(cursor, variant, owedUntil(variant.droppedAt, now))];
  advance(cursor, variant, missed.at(-1) ?? variant.handledUntil);
  variant.state = 'ended';
  return missed;
}

/**
 * Ticks are owed up to the pause. One that lies in the future was timed by another clock than that of `tick
 * --now`, so nothing is taken to be owed.
 */
function owedUntil(pausedAt: number | undefined, now: number): number {
  if (pausedAt === undefined) return now - 1;
  return pausedAt > now + HOUR ? 0 : Math.min(pausedAt, now - 1);
}

/** For a schedule that is resumed: no variant goes on, and a cursor that lies in the future comes back. */
export function afterPause({ variants, handledUntil }: Cursor, pausedAt: number, now: number): Cursor {
  return {
    variants: variants
      .filter((variant) => variant.handledUntil <= now)
      .map((variant) => {
        if (variant.state === undefined) return { ...variant, state: 'paused', droppedAt: pausedAt };
        return variant.state === 'lapsed' ? { ...variant, state: 'ended' } : variant;
      }),
    handledUntil: Math.min(handledUntil, now),
    lastTick: null,
  };
}
