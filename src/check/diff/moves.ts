import { listed } from '../../diagnostics/words.ts';
import { append, type Graph, type Node } from '../../manifest/graph.ts';
import { dayName, weekdayOf } from '../../schedule/time.ts';
import { Timetable } from '../../schedule/timetable.ts';
import { comingDays, type Day, type DayPlan, planDays, plannedPart } from '../simulate/days.ts';

/** A transform on both sides that runs at other times. They read like `04:00`, `Sat 07:00` or `never`. */
export interface Move {
  id: string;
  from: string;
  to: string;
}

export const NEVER = 'never';
const MOST_CLOCKS_LISTED = 6;

export function compareTimetables(base: Graph, head: Graph, today: string): Move[] {
  const [before, after] = [new Timetable(base), new Timetable(head)];
  const horizon = comingDays([before, after], today);
  const oldPlans = planDays(before, horizon);
  const newPlans = planDays(after, plannedPart(horizon, oldPlans));
  const days = plannedPart(horizon, newPlans);
  const zoneOf = ({ manifest }: Graph) =>
    base.manifest.timezone === head.manifest.timezone ? '' : ` ${manifest.timezone}`;
  return head.nodes.flatMap((node) => {
    const old = base.find(node.id);
    if (!old) return [];
    const [was, is] = [clocksOf(old, oldPlans), clocksOf(node, newPlans)];
    const differing = [...is.keys()].find((date) => was.get(date) !== is.get(date));
    const changesZone = zoneOf(head) !== '' && [...is.values()].some(Boolean);
    if (differing === undefined && !changesZone) return [];
    const [from, to] = [describe(was, days, zoneOf(base)), describe(is, days, zoneOf(head))];
    if (from !== to) return { id: node.id, from, to };
    // The short forms hide the difference, so one day is spelled out.
    const on = (clocks: Map<string, string>) => `${clocks.get(differing ?? '') || 'no run'} on ${differing}`;
    return { id: node.id, from: on(was), to: on(is) };
  });
}

/** For each kind of day, the times at which a transform runs. */
function clocksOf(node: Node, plans: Map<string, DayPlan>): Map<string, string> {
  return new Map([...plans].map(([date, { clocks }]) => [date, clocks.get(node)?.join(', ') ?? '']));
}

function describe(clocks: Map<string, string>, days: Day[], zone: string): string {
  const datesOf = new Map<string, string[]>();
  for (const { date, like } of days) append(datesOf, clocks.get(like) ?? '', date);
  const parts = [...datesOf]
    .filter(([times]) => times !== '')
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([times, dates]) => onDays(shorten(times) + zone, dates, days));
  return parts.join('; ') || NEVER;
}

function shorten(times: string): string {
  const all = times.split(', ');
  return all.length > MOST_CLOCKS_LISTED
    ? `${all.length} times a day (${all[0]} to ${all.at(-1)})`
    : listed(all);
}

function onDays(times: string, dates: string[], days: Day[]): string {
  if (dates.length === days.length) return times;
  const weekdays = new Set(dates.map(weekdayOf));
  const isWeekly = days.filter(({ date }) => weekdays.has(weekdayOf(date))).length === dates.length;
  if (!isWeekly)
    return dates.length * 2 > days.length ? `${times} on most days` : `${times} on days like ${dates[0]}`;
  const week = [1, 2, 3, 4, 5, 6, 0];
  if (weekdays.size === 6) return `${times} except ${week.filter((day) => !weekdays.has(day)).map(dayName)}`;
  return `${week
    .filter((day) => weekdays.has(day))
    .map(dayName)
    .join('/')} ${times}`;
}
