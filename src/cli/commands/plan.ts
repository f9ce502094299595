import { listed } from '../../diagnostics/words.ts';
import { currentTimetable } from '../../explain/timetable.ts';
import { append, type Graph, type Node } from '../../manifest/graph.ts';
import { addDays, dayName, localClock, weekdayOf } from '../../schedule/time.ts';
import type { Hold, TickPlan, Timetable } from '../../schedule/timetable.ts';
import { countOf, dateOf } from '../arguments.ts';
import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { type LoadOptions, load } from '../load.ts';
import { readStore } from '../store.ts';

const MOST_GROUPS = 12;

export default async function plan(
  cli: Cli,
  options: LoadOptions & { from?: string; days?: string },
): Promise<number> {
  const loaded = load(cli, options);
  const { timezone } = loaded.graph.manifest;
  const from = dateOf(cli, '--from', options.from, timezone);
  const days = countOf('--days', options.days, 1, 3660) ?? 1;
  const timetable = await readStore(cli, loaded, (reader) => currentTimetable(reader, loaded.graph));
  if (cli.isJson) cli.printJson({ timezone, ticks: [...timetable.plans(from, days)].map(tickJson) });
  else if (timetable.triggers.length > 0) printTimetable(cli, timetable, from, days);
  else
    cli.print(
      'Nothing has a schedule. Give a group one in its _group.yml, such as `schedule: { at: "04:00" }`.',
    );
  return EXIT.done;
}

function tickJson({ at, transforms, held }: TickPlan) {
  return {
    at: new Date(at).toISOString(),
    transforms: transforms.map(({ id }) => id),
    held: held.map(({ node }) => node.id),
    held_by: [...byRoot(held)].map(([root, holds]) => ({
      root: root.id,
      until: new Date((holds[0] as Hold).until).toISOString(),
      transforms: holds.map(({ node }) => node.id),
    })),
  };
}

function byRoot(held: Hold[]): Map<Node, Hold[]> {
  const holds = new Map<Node, Hold[]>();
  for (const hold of held) append(holds, hold.root, hold);
  return holds;
}

function printTimetable(cli: Cli, timetable: Timetable, from: string, days: number): void {
  const { graph } = timetable;
  const { bold, dim } = cli.colors;
  cli.print(dim(`Times are in ${graph.manifest.timezone}.`));
  const earlier = new Map<string, string>();
  for (let day = 0; day < days; day++) {
    const date = addDays(from, day);
    const heading = `${dayName(weekdayOf(date))} ${date}`;
    const lines = [...timetable.plans(date, 1)].flatMap((tick) => tickLines(cli, graph, tick)).join('\n');
    const twin = earlier.get(lines);
    if (lines === '') cli.print(['', `${bold(heading)}  no ticks`]);
    else cli.print(['', twin ? `${bold(heading)}  as on ${twin}` : `${bold(heading)}\n${lines}`]);
    earlier.set(lines, twin ?? heading);
  }
  const paused = graph.nodes.filter((node) => timetable.isPaused(node));
  if (paused.length > 0) cli.print(['', `Paused: ${listed(paused.map(({ id }) => id))}`]);
}

function tickLines({ colors }: Cli, graph: Graph, { at, transforms, held }: TickPlan): string[] {
  const clock = (instant: number) => localClock(instant, graph.manifest.timezone);
  const byGroup = new Map<string, string[]>();
  for (const { transform } of transforms) append(byGroup, transform.group, transform.name);
  const runs = [...byGroup].map(([group, names]) => `runs   ${group}: ${listed(names)}`);
  const holds = [...byRoot(held)].map(([root, holds]) => {
    const names = listed(holds.map(({ node }) => graph.shortName(node.id)));
    const until = clock((holds[0] as Hold).until);
    return colors.dim(`holds  ${names} until ${until}, for ${graph.shortName(root.id)}`);
  });
  const lines = [...atMost(runs, 'groups'), ...atMost(holds, 'roots')];
  return lines.map((line, index) => `  ${index === 0 ? colors.bold(clock(at)) : '     '}  ${line}`);
}

function atMost(lines: string[], noun: string): string[] {
  if (lines.length <= MOST_GROUPS + 1) return lines;
  const rest = `       and ${lines.length - MOST_GROUPS} more ${noun}; --format json lists them all`;
  return [...lines.slice(0, MOST_GROUPS), rest];
}
