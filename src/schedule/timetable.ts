import { append, type Graph, isRoot, type Node, type Unit, unitKey } from '../manifest/graph.ts';
import type { Group, Schedule } from '../manifest/types.ts';
import { Calendar, fingerprint } from './calendar.ts';
import { addDays, localDate } from './time.ts';

/** A schedule, with the transforms that it fires. */
export interface Trigger {
  /** The `unitKey` of its owner. */
  key: string;
  owner: Unit;
  schedule: Schedule;
  calendar: Calendar;
  catchUp: Group['catch_up'];
  /** Leaves out the paused ones. */
  fires: Node[];
}

export interface Hold {
  node: Node;
  /** The root that it waits for longest, and that root's first tick of the day. */
  root: Node;
  until: number;
}

export interface TickPlan {
  at: number;
  triggers: Trigger[];
  /** In dependency order, as is `held`. */
  transforms: Node[];
  held: Hold[];
}

/** What `nextRun` has worked out, since `status` and the web page ask it about every unit in turn. */
interface Upcoming {
  after: number;
  /** By date, the schedules that fire at each instant. */
  days: Map<string, Map<number, Trigger[]>>;
  planned: Set<number>;
  /** The first of the planned ticks that runs each transform. */
  firstRun: Map<Node, number>;
  /** The first tick that is not planned, and those after it. */
  unplanned: number | undefined;
  later: Iterator<{ at: number }, undefined>;
}

const DAYS_AHEAD = 366;

const UNREACHED = 0;
const RUNS = 1;
const HELD = 2;

/** What each tick runs: a function of the manifest, the pauses and the calendar alone. */
export class Timetable {
  readonly graph: Graph;
  readonly triggers: Trigger[];
  readonly #timeZone: string;
  /** When each unit was paused by command, by `unitKey`. */
  readonly pauses: ReadonlyMap<string, number>;
  readonly #paused: boolean[];
  /** By node index: the unpaused transforms that follow it, its group, and the schedule that fires it. */
  readonly #followers: number[][];
  readonly #groupOf: string[];
  readonly #triggerOf: (Trigger | undefined)[];
  readonly #byKey = new Map<string, Trigger>();
  /** By node index, for the one date last asked about. */
  #holds = { date: '', holds: [] as (Hold | undefined)[] };
  #upcoming: Upcoming | undefined;

  constructor(graph: Graph, pauses: ReadonlyMap<string, number> = new Map()) {
    this.graph = graph;
    this.pauses = pauses;
    this.#timeZone = graph.manifest.timezone;
    this.#paused = graph.nodes.map(({ id, transform }) => {
      const inYaml = transform.paused || graph.groups.get(transform.group)?.paused;
      return Boolean(inYaml) || pauses.has(`transform:${id}`) || pauses.has(`group:${transform.group}`);
    });
    this.#groupOf = graph.nodes.map(({ transform }) => transform.group);
    this.#followers = graph.nodes.map(({ downstream }) =>
      downstream
        .filter(({ to, dependency }) => dependency.followed && !this.isPaused(to))
        .map(({ to }) => to.index),
    );
    const calendars = new Map<string, Calendar>();
    this.#triggerOf = graph.nodes.map((node) => this.#attach(node, calendars));
    this.triggers = [...this.#byKey.values()];
  }

  isPaused(node: Node): boolean {
    return this.#paused[node.index] === true;
  }

  /** When commands left a schedule with nothing to fire. Undefined if it fires, or if only its YAML stops it. */
  pausedAt(key: string): number | undefined {
    const trigger = this.#byKey.get(key);
    if (!trigger) return this.pauses.get(key);
    if (trigger.fires.length > 0) return undefined;
    const times = this.graph
      .nodesOf(trigger.owner)
      .filter((node) => this.triggerOf(node) === trigger)
      .map(({ id, transform }) => [`transform:${id}`, `group:${transform.group}`])
      .map((units) => Math.min(...units.map((unit) => this.pauses.get(unit) ?? Infinity)))
      .filter(Number.isFinite);
    return times.length > 0 ? Math.max(...times) : undefined;
  }

  /** The schedule that fires a transform: its own, or for a root its group's. */
  triggerOf(node: Node): Trigger | undefined {
    return this.#triggerOf[node.index];
  }

  /** The plans of all ticks on `days` local dates, in order. */
  *plans(from: string, days: number): Generator<TickPlan> {
    for (let day = 0; day < days; day++) {
      for (const [at, triggers] of this.ticksOn(addDays(from, day))) yield this.plan(triggers, at);
    }
  }

  /** The instants of a local date at which something fires, in order. */
  ticksOn(date: string): [number, Trigger[]][] {
    const ticks = new Map<number, Trigger[]>();
    for (const trigger of this.triggers) {
      if (trigger.fires.length === 0) continue;
      for (const at of trigger.calendar.ticksOn(date)) append(ticks, at, trigger);
    }
    return [...ticks].sort(([a], [b]) => a - b);
  }

  /** What runs, and what is held, when these schedules fire at an instant. */
  plan(triggers: Trigger[], at: number): TickPlan {
    const date = localDate(at, this.#timeZone);
    const holds = this.#holdsOn(date);
    // Flags by node index, since a large plan spends most of its time asking for them.
    const state = new Uint8Array(this.graph.nodes.length);
    const searched = new Uint8Array(this.graph.nodes.length);
    const reached: number[] = [];
    const reach = (index: number, isFiring: boolean) => {
      if (state[index] !== UNREACHED) return;
      state[index] = !isFiring && (holds[index]?.until ?? at) > at ? HELD : RUNS;
      reached.push(index);
    };
    for (const { index } of triggers.flatMap((trigger) => trigger.fires)) reach(index, true);
    // The loop also visits what is added on the way.
    for (const from of reached) {
      for (const to of this.#followers[from] ?? []) {
        reach(to, false);
        if (searched[to] || state[to] === HELD || this.#groupOf[to] === this.#groupOf[from]) continue;
        for (const root of this.#rootsToRerun(to, date, at, searched)) reach(root.index, false);
      }
    }
    const plan: TickPlan = { at, triggers, transforms: [], held: [] };
    for (const index of Uint32Array.from(reached).sort()) {
      if (state[index] === HELD) plan.held.push(holds[index] as Hold);
      else plan.transforms.push(this.graph.nodes[index] as Node);
    }
    return plan;
  }

  /** The first tick after an instant that runs any of these transforms, looking about a year ahead. */
  nextRun(nodes: Node[], after: number): number | undefined {
    const wanted = nodes.filter((node) => !this.isPaused(node));
    // No scheduler works in an environment.
    if (wanted.length === 0 || this.triggers.length === 0 || this.graph.manifest.environment)
      return undefined;
    const upcoming = this.#upcomingAfter(after);
    const { planned, firstRun, unplanned = Infinity } = upcoming;
    const known = wanted.reduce((first, node) => Math.min(first, firstRun.get(node) ?? Infinity), Infinity);
    if (known < unplanned) return known;
    for (const { date, at } of this.#ticksAfter(after, [...this.triggersReaching(wanted)])) {
      if (!planned.has(at)) this.#planUpcoming(upcoming, date, at);
      if (wanted.some((node) => firstRun.get(node) === at)) return at;
    }
    return undefined;
  }

  #upcomingAfter(after: number): Upcoming {
    if (this.#upcoming?.after === after) return this.#upcoming;
    const later = this.#ticksAfter(after, this.triggers);
    const unplanned = later.next().value?.at;
    this.#upcoming = { after, days: new Map(), planned: new Set(), firstRun: new Map(), unplanned, later };
    return this.#upcoming;
  }

  #planUpcoming(upcoming: Upcoming, date: string, at: number): void {
    const { days, planned, firstRun, later } = upcoming;
    const ticks = days.get(date) ?? new Map(this.ticksOn(date));
    days.set(date, ticks);
    for (const node of this.plan(ticks.get(at) ?? [], at).transforms) {
      firstRun.set(node, Math.min(at, firstRun.get(node) ?? at));
    }
    planned.add(at);
    while (upcoming.unplanned !== undefined && planned.has(upcoming.unplanned))
      upcoming.unplanned = later.next().value?.at;
  }

  /** The instants at which these schedules fire, in order, for about a year. */
  *#ticksAfter(after: number, triggers: Trigger[]): Generator<{ date: string; at: number }, undefined> {
    const firing = triggers.filter(({ fires }) => fires.length > 0);
    const today = localDate(after, this.#timeZone);
    for (let day = 0; day <= DAYS_AHEAD && firing.length > 0; day++) {
      const date = addDays(today, day);
      const ticks = new Set(firing.flatMap(({ calendar }) => calendar.ticksOn(date)));
      for (const at of [...ticks].sort((a, b) => a - b)) if (at > after) yield { date, at };
    }
  }

  /** Every schedule that could run one of these transforms, and perhaps some that cannot. */
  triggersReaching(nodes: Iterable<Node>): Set<Trigger> {
    const found = new Set(nodes);
    const groups = new Set<string>();
    const triggers = new Set<Trigger>();
    for (const node of found) {
      const trigger = this.triggerOf(node);
      if (trigger) triggers.add(trigger);
      if (triggers.size === this.triggers.length) break;
      for (const { from, dependency } of node.upstream) {
        if (dependency.followed && !this.isPaused(from)) found.add(from);
      }
      // A link into any part of a group may fire its roots again.
      if (trigger?.owner.kind !== 'group' || groups.has(trigger.key)) continue;
      groups.add(trigger.key);
      for (const member of this.graph.members(trigger.owner.name)) found.add(member);
    }
    return triggers;
  }

  #attach(node: Node, calendars: Map<string, Calendar>): Trigger | undefined {
    const { transform } = node;
    const group = this.graph.groups.get(transform.group);
    const schedule = transform.schedule ?? (isRoot(transform) ? group?.schedule : undefined);
    if (!schedule) return undefined;
    const owner: Unit = transform.schedule
      ? { kind: 'transform', name: node.id }
      : { kind: 'group', name: transform.group };
    const key = unitKey(owner);
    if (!this.#byKey.has(key)) {
      const calendar = calendars.get(fingerprint(schedule)) ?? new Calendar(schedule, this.#timeZone);
      calendars.set(fingerprint(schedule), calendar);
      this.#byKey.set(key, {
        key,
        owner,
        schedule,
        calendar,
        catchUp: group?.catch_up ?? 'merge',
        fires: [],
      });
    }
    const trigger = this.#byKey.get(key);
    if (!this.isPaused(node)) trigger?.fires.push(node);
    return trigger;
  }

  /** For each transform, the root upstream of it whose first tick of the date comes last. */
  #holdsOn(date: string): (Hold | undefined)[] {
    if (this.#holds.date === date) return this.#holds.holds;
    const holds: (Hold | undefined)[] = new Array(this.graph.nodes.length);
    for (const node of this.graph.nodes) {
      if (this.isPaused(node)) continue;
      const first = isRoot(node.transform) ? this.triggerOf(node)?.calendar.ticksOn(date)[0] : undefined;
      const hold = first === undefined ? holds[node.index] : { root: node, until: first };
      if (!hold) continue;
      for (const { to, dependency } of node.downstream) {
        if (!dependency.followed || hold.until <= (holds[to.index]?.until ?? -Infinity)) continue;
        holds[to.index] = { node: to, root: hold.root, until: hold.until };
      }
    }
    this.#holds = { date, holds };
    return holds;
  }

  /** The roots that feed a transform inside its group, if that group's schedule is done for the day. */
  #rootsToRerun(index: number, date: string, at: number, searched: Uint8Array): Node[] {
    const entered = this.graph.nodes[index] as Node;
    const { group } = entered.transform;
    const trigger = this.#byKey.get(`group:${group}`);
    const lastTick = trigger?.calendar.ticksOn(date).at(-1);
    searched[index] = 1;
    if (lastTick === undefined || lastTick > at || !this.graph.groups.get(group)?.rerun_roots) return [];
    const feeding = [entered];
    for (const node of feeding) {
      for (const { from, dependency } of node.upstream) {
        if (!dependency.followed || from.transform.group !== group) continue;
        if (searched[from.index] || this.isPaused(from)) continue;
        searched[from.index] = 1;
        feeding.push(from);
      }
    }
    return feeding.filter((node) => this.triggerOf(node) === trigger);
  }
}
