import type { Diagnostic } from '../../diagnostics/diagnostic.ts';
import type { Graph } from '../../manifest/graph.ts';
import { Timetable } from '../../schedule/timetable.ts';
import { comingDays, planDays, plannedPart } from './days.ts';
import { findLate } from './late.ts';
import { findNeverRun } from './never-runs.ts';
import { findStarvedGates } from './starved.ts';

interface Simulation {
  diagnostics: Diagnostic[];
  /** How many days were simulated; none, if the project has no schedule. */
  days: number;
  /** False if the timetable was too dense to simulate every kind of day. */
  complete: boolean;
}

/** Plays the calendar forward from a date, with every run succeeding and taking no time. */
export function simulate(graph: Graph, from: string): Simulation {
  const timetable = new Timetable(graph);
  const hasSchedules =
    timetable.triggers.length > 0 || [...graph.groups.values()].some((group) => group.schedule);
  if (!hasSchedules) return { diagnostics: [], days: 0, complete: true };
  const horizon = comingDays([timetable], from);
  const plans = planDays(timetable, horizon);
  const days = plannedPart(horizon, plans);
  const complete = days.length === horizon.length;
  const kinds = [...plans.values()];
  const diagnostics = [
    ...(complete ? findNeverRun(timetable, days, kinds) : []),
    ...findStarvedGates(graph, days, plans),
    ...findLate(timetable, kinds),
  ];
  return { diagnostics, days: days.length, complete };
}
