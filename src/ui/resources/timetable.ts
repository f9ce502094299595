import { byRoot } from '../../app/scheduling/plan.ts';
import { addDays, isDate, localClock, localDate } from '../../schedule/time.ts';
import type { Hold, TickPlan } from '../../schedule/timetable.ts';
import type { PlanData, WeekData } from '../data/timetable.ts';
import type { Context } from './context.ts';

const DAYS = 7;

export function weekData({ graph, timetable, now }: Context, firstDate: string): WeekData | undefined {
  const { timezone } = graph.manifest;
  const from = firstDate || localDate(now, timezone);
  if (!isDate(from)) return undefined;
  const plans: PlanData[] = [];
  const indexes = new Map<string, number>();
  const indexOf = (plan: PlanData) => {
    const text = JSON.stringify(plan);
    const index = indexes.get(text) ?? plans.push(plan) - 1;
    indexes.set(text, index);
    return index;
  };
  const days = Array.from({ length: DAYS }, (_, day) => {
    const date = addDays(from, day);
    const ticks = Array.from(timetable.plans(date, 1), (plan) => {
      return { at: plan.at, plan: indexOf(planData(plan, timezone)) };
    });
    return { date, ticks };
  });
  return { from, days, plans, ids: graph.nodes.map(({ id }) => id) };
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
