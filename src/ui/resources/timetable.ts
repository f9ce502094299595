import { byRoot } from '../../app/scheduling/plan.ts';
import { liveRuns } from '../../audit/queries/runs/owners.ts';
import { interventionsWithin, ticksWithin } from '../../audit/queries/scheduling/timeline.ts';
import { type Outcome, spanOf, tickOutcomes } from '../../explain/past-ticks.ts';
import { allPauses, type Pause } from '../../explain/pauses.ts';
import { append, toUnit } from '../../manifest/graph.ts';
import { describeMissed } from '../../run/alerts/notices.ts';
import { addDays, isDate, localClock, localDate } from '../../schedule/time.ts';
import type { Hold, TickPlan } from '../../schedule/timetable.ts';
import type { OutcomeData, PauseData, PlanData, WeekData } from '../data/timetable.ts';
import type { Context } from './context.ts';
import { interventionOf, mergeOf } from './runs.ts';

const DAYS = 7;

export async function weekData(context: Context, firstDate: string): Promise<WeekData | undefined> {
  const { graph, timetable, reader, now } = context;
  const { timezone } = graph.manifest;
  const from = firstDate || localDate(now, timezone);
  if (!isDate(from)) return undefined;
  const dates = Array.from({ length: DAYS }, (_, day) => addDays(from, day));
  const plans = new Numbered<PlanData>();
  const schedules = new Numbered<string>();
  const outcomes = await outcomesByInstant(context, dates, schedules);
  const planned = new Map<number, number>();
  for (const plan of timetable.plans(from, DAYS)) planned.set(plan.at, plans.add(planData(plan, timezone)));
  const days = new Map<string, WeekData['days'][number]['ticks']>();
  for (const at of [...new Set([...planned.keys(), ...outcomes.keys()])].sort((a, b) => a - b))
    append(days, localDate(at, timezone), { at, plan: planned.get(at), outcomes: outcomes.get(at) ?? [] });

  const span = spanOf(dates, timezone);
  const missed = (reader ? await ticksWithin(reader, span) : []).filter(({ run }) => run === null);
  const interventions = reader ? await interventionsWithin(reader, span) : [];
  return {
    from,
    days: dates.map((date) => ({ date, ticks: days.get(date) ?? [] })),
    plans: plans.values,
    ids: graph.nodes.map(({ id }) => id),
    schedules: schedules.values.map(toUnit),
    isAllPaused: timetable.triggers.length > 0 && timetable.triggers.every(({ fires }) => fires.length === 0),
    missed: missed.map((ticks) => describeMissed({ ...ticks, owner: toUnit(ticks.key) }, timezone)),
    interventions: interventions.map((intervention) => interventionOf(intervention, context)),
  };
}

export function pauseData(pause: Pause, { hideEnv }: Context): PauseData {
  return { ...pause, note: pause.note && hideEnv(pause.note) };
}

/** Gives equal values one index. */
class Numbered<T> {
  readonly values: T[] = [];
  readonly #indexes = new Map<string, number>();

  add(value: T): number {
    const text = JSON.stringify(value);
    const index = this.#indexes.get(text) ?? this.values.push(value) - 1;
    this.#indexes.set(text, index);
    return index;
  }
}

/** Schedules that fared alike at an instant share one outcome. */
async function outcomesByInstant(context: Context, dates: string[], schedules: Numbered<string>) {
  const { reader, timetable, graph, now, absence } = context;
  const found = await tickOutcomes(reader, timetable, { dates, now, pauses: await allPauses(reader, graph) });
  // While the records are out of sight, their absence says nothing about the past.
  const known = absence === 'none' ? found : found.filter(({ at }) => at > now);
  const live = reader ? await liveRuns(reader) : [];
  const abandoned = new Set(live.filter((run) => run.abandoned).map(({ id }) => id));
  const byInstant = new Map<number, OutcomeData[]>();
  const shared = new Map<string, OutcomeData>();
  for (const { at, key, outcome } of known) {
    const data = outcomeData(outcome, abandoned, context);
    const identity = `${at} ${JSON.stringify(data)}`;
    if (!shared.has(identity)) {
      shared.set(identity, data);
      append(byInstant, at, data);
    }
    if (key !== undefined) shared.get(identity)?.schedules.push(schedules.add(key));
  }
  return byInstant;
}

function outcomeData(outcome: Outcome, abandoned: Set<number>, context: Context): OutcomeData {
  const data: OutcomeData = { is: outcome.is, schedules: [] };
  if (outcome.is === 'overdue') return { ...data, message: outcome.cause };
  if (outcome.is === 'paused')
    return { ...data, pauses: outcome.pauses.map((pause) => pauseData(pause, context)) };
  if (!('run' in outcome)) return data;
  const { id, status } = outcome.run;
  const merge = mergeOf(outcome.run);
  const run = { id, status, abandoned: abandoned.has(id) };
  return { ...data, run, message: merge?.text, command: merge?.backfill };
}

function planData({ triggers, transforms, held }: TickPlan, timeZone: string): PlanData {
  const holds = Array.from(byRoot(held), ([root, all]) => ({
    root: root.index,
    until: localClock((all[0] as Hold).until, timeZone),
    transforms: all.map(({ node }) => node.index),
  }));
  return {
    schedules: triggers.map(({ owner }) => owner),
    transforms: transforms.map(({ index }) => index),
    holds,
  };
}
