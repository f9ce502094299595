import { localDate } from '../../schedule/time.ts';
import type { Notice } from './notice.ts';

// Views of the web page, as fragments to put after a target's `page_url`.

/** The view that says most about a notice. */
export function viewOf({ event, resolves, run, transforms = [], sources, errors }: Notice): string {
  if (run !== undefined) return `#/runs/${run}`;
  if (sources) return '#/sources';
  if (event === 'broken' || errors) return '#/diagnostics';
  if ((resolves ?? event) === 'unreachable') return '#/timetable';
  const [only, ...others] = transforms;
  return only !== undefined && others.length === 0 ? `#/transforms/${encodeURIComponent(only)}` : '#/graph';
}

export function viewOfTick(at: number, timeZone: string): string {
  const query = new URLSearchParams({ from: localDate(at, timeZone), tick: new Date(at).toISOString() });
  return `#/timetable?${query}`;
}
