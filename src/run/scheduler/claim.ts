import { runsAfter, runsOfTick, unitRuns } from '../../audit/queries/history/history.ts';
import type { NewRun } from '../../audit/queries/runs/open-run.ts';
import { saveCheckedRun } from '../../audit/queries/scheduling/checkouts.ts';
import { recordTicks, saveCursor } from '../../audit/queries/scheduling/ticks.ts';
import type { Planning, Run, RunSettings } from '../../audit/schema/records.ts';
import type { Reader, Writer } from '../../audit/store.ts';
import { listed } from '../../diagnostics/words.ts';
import { append, type Node } from '../../manifest/graph.ts';
import { identityOf, versionOf } from '../../schedule/checkout.ts';
import { advance, currentVariant } from '../../schedule/cursor.ts';
import { type DueRun, type Ticks, ticksOf } from '../../schedule/due.ts';
import { Timetable } from '../../schedule/timetable.ts';
import { catchesUp, needsNoBackfill, replacesByDate } from '../backfill.ts';
import { checkedRunOf, type Round, type ScheduleState } from './round.ts';

/** What a scheduler takes on in one transaction. */
interface Claim {
  run: Omit<NewRun, 'gitCommit'> | undefined;
  /** Ticks to record as missed for single transforms, which the run of that tick leaves out. */
  missed: Ticks[];
  /** Says why the run is not the whole of its tick's plan. */
  warning?: string | undefined;
  /** Stores whatever keeps it from being claimed again. */
  settle(writer: Writer, run: number | undefined): Promise<void>;
}

/** The next due run, or else what a run of another checkout has left out. Undefined if there is nothing to do. */
export async function nextClaim(
  reader: Reader,
  state: ScheduleState,
  round: Round,
): Promise<Claim | undefined> {
  const { next } = state.due;
  return next ? claimOfTicks(next, state, round) : claimOfRemainder(reader, state, round);
}

function claimOfTicks(next: DueRun, state: ScheduleState, round: Round): Claim {
  const { plan, runDate, tickAt } = next;
  const { kept, doubling } = splitOffDoubling(plan.transforms, appendedElsewhere(next, state, round));
  const planned = planning(
    round,
    kept,
    next.ticks.map(({ key }) => key),
    plan.at,
  );
  const settings = { ...mergeOf(next), claimed_at: round.now, planned };
  const run = { kind: 'scheduled' as const, runDate, tickAt, settings, transforms: kept, held: plan.held };
  return {
    run: kept.length > 0 ? run : undefined,
    missed: doubling.flatMap(({ id }) => ticksOf(`transform:${id}`, [tickAt])),
    warning: describeDoubling(doubling),
    async settle(writer, id) {
      for (const ticks of next.ticks) {
        const { cursor, variant } = positionOf(ticks.key, state, round);
        advance(cursor, variant, ticks.last);
        await saveCursor(writer, ticks.key, { ...cursor, lastTick: ticks.last }, id);
        await recordTicks(writer, ticks, id);
      }
    },
  };
}

function positionOf(key: string, { cursors, due }: ScheduleState, { timetable, graph }: Round) {
  const trigger = timetable.triggers.find((each) => each.key === key);
  const cursor = due.moved.get(key) ?? cursors.get(key);
  const variant = cursor && currentVariant(cursor, identityOf(trigger, graph.manifest.timezone));
  if (!cursor || !variant) throw new Error(`${key} is due, and has no cursor`);
  return { cursor, variant };
}

/**
 * The tables to which a checkout of another version has already appended for this tick. It may have done so at the
 * same tick, or under a schedule that this checkout lacks, as when a group was renamed.
 */
function appendedElsewhere({ ticks, tickAt, runDate }: DueRun, state: ScheduleState, round: Round): string[] {
  const previous = Math.max(...ticks.map(({ key }) => positionOf(key, state, round).variant.handledUntil));
  const ownKeys = new Set(round.timetable.triggers.map(({ key }) => key));
  return [...state.lastRuns].flatMap(([key, { planned, ...run }]) => {
    if (!planned || !isOfOtherVersion(planned, round)) return [];
    const standsIn = !ownKeys.has(key) && run.tickAt > previous && run.runDate >= runDate;
    return run.tickAt === tickAt || standsIn ? planned.appends : [];
  });
}

/**
 * During a rolling deploy, the checkout that claims a tick plans it with the transforms that it has. So every
 * other checkout must look for transforms that only it has, and run them afterwards.
 */
async function claimOfRemainder(
  reader: Reader,
  state: ScheduleState,
  round: Round,
): Promise<Claim | undefined> {
  const checked = checkedRunOf(state, round);
  const unchecked = checked === undefined ? [] : await runsAfter(reader, checked);
  const lastRuns = new Set([...state.lastRuns.values()].map(({ id }) => id));
  const missed = new Map<string, number[]>();
  const claim = (until: number, more: Pick<Claim, 'run' | 'warning'>): Claim => ({
    ...more,
    missed: [...missed].flatMap(([id, times]) => ticksOf(`transform:${id}`, times)),
    settle: (writer) => saveCheckedRun(writer, round.checkout, until),
  });
  for (const run of unchecked) {
    const { kept, doubling } = await remainderOf(reader, run, round);
    const tickAt = run.tick_at ?? run.started_at;
    // After a later tick, the tables that they read no longer hold this one's data.
    const isInTime = lastRuns.has(run.id);
    for (const { id } of isInTime ? doubling : [...kept, ...doubling]) append(missed, id, tickAt);
    if (!isInTime || kept.length + doubling.length === 0) continue;
    const settings = { claimed_at: round.now, planned: planning(round, kept, [], tickAt) };
    const rest = { kind: 'scheduled' as const, runDate: run.run_date, tickAt, settings, transforms: kept };
    const warning =
      describeDoubling(doubling) ??
      `run ${run.id} was planned by ${run.settings.planned?.checkout}, without ${namesOf(kept)}; a run from here makes up for it`;
    return claim(run.id, { run: kept.length > 0 ? rest : undefined, warning });
  }
  const last = unchecked.at(-1);
  return last && claim(last.id, { run: undefined });
}

/** What this checkout would have planned for a run's tick, and no run of that tick has. */
async function remainderOf(reader: Reader, run: Run, round: Round) {
  const { planned } = run.settings;
  if (!planned || !isOfOtherVersion(planned, round)) return { kept: [], doubling: [] };
  const pausedThen = planned.paused.map((key) => [key, planned.at] as const);
  const timetable = new Timetable(round.graph, new Map([...pausedThen, ...round.timetable.pauses]));
  const triggers = timetable.triggers.filter(({ key }) => planned.schedules.includes(key));
  const runs = await runsOfTick(reader, run);
  const included = new Set<string>();
  for (const { id } of runs) {
    for (const { kind, name } of await unitRuns(reader, id)) if (kind === 'transform') included.add(name);
  }
  const lacking = timetable.plan(triggers, planned.at).transforms.filter(({ id }) => !included.has(id));
  return splitOffDoubling(
    lacking,
    runs.flatMap(({ settings }) => settings.planned?.appends ?? []),
  );
}

export function isOfOtherVersion({ checkout, version }: Planning, round: Round): boolean {
  return checkout !== round.checkout && version !== versionOf(round.graph);
}

function appendsOf({ transform }: Node): string[] {
  return transform.appends ?? [];
}

/**
 * Sets apart the transforms that append to these tables. A renamed transform looks new, and running it would add
 * the same rows again.
 */
function splitOffDoubling(nodes: Node[], appended: string[]): { kept: Node[]; doubling: Node[] } {
  const tables = new Set(appended);
  const doubles = (node: Node) => appendsOf(node).some((table) => tables.has(table));
  return { kept: nodes.filter((node) => !doubles(node)), doubling: nodes.filter(doubles) };
}

function namesOf(nodes: Node[]): string {
  return listed(nodes.map(({ id }) => id));
}

function describeDoubling(nodes: Node[]): string | undefined {
  if (nodes.length === 0) return undefined;
  return `the tick leaves out ${namesOf(nodes)}: another checkout has appended to the same tables for it`;
}

function planning(
  { checkout, graph, timetable }: Round,
  nodes: Node[],
  schedules: string[],
  at: number,
): Planning {
  const appends = [...new Set(nodes.flatMap(appendsOf))];
  return {
    checkout,
    version: versionOf(graph),
    schedules,
    at,
    paused: [...timetable.pauses.keys()],
    appends,
  };
}

function mergeOf({ ticks, passedOver, plan, tickAt }: DueRun): RunSettings {
  if (ticks.every(({ first }) => first === tickAt)) return {};
  const count = ticks.reduce((sum, { count }) => sum + count, 0);
  const selectors = plan.triggers.map(({ owner, key }) => `${owner.kind === 'group' ? key : owner.name}+`);
  const excluded = plan.transforms
    .filter((node) => replacesByDate(node) || catchesUp(node) || node.transform.snapshot)
    .map(({ id }) => id);
  const covered = needsNoBackfill(plan.transforms) || undefined;
  return { merged: { ticks: count, dates: passedOver, selectors, excluded, covered } };
}
