import { listed, plural } from '../../diagnostics/words.ts';
import { addDays, dayName, localClock, localDate, weekdayOf } from '../../schedule/time.ts';
import type { PlanData, TickData, WeekData } from '../data/timetable.ts';
import { countHeld, TickPanel } from './panel/tick.tsx';
import { Empty, Pending } from './parts/messages.tsx';
import { useProject } from './project.ts';
import { IS_FILE, useResource } from './resources.ts';
import { hrefOf, type Route } from './route.ts';
import { append } from './units.ts';

/** The answer that `etlcraft plan` gives, for a week. */
export function TimetableView({ route }: { route: Route }) {
  const { status, timezone } = useProject();
  const from = route.query.get('from') ?? '';
  const { data: week, problem } = useResource('timetable', from);
  if (problem === 'missing') {
    return (
      <Empty title={IS_FILE ? 'This file holds only one week' : `${from} is not a date`}>
        <a href="#/timetable">Go to this week</a>
      </Empty>
    );
  }
  if (!week) return <Pending problem={problem} />;

  const ticks = week.days.flatMap((day) => day.ticks);
  const asked = Date.parse(route.query.get('tick') ?? '');
  const selected =
    ticks.find(({ at }) => at === asked) ?? ticks.find(({ at }) => at > status.now) ?? ticks[0];
  const plan = selected && week.plans[selected.plan];
  return (
    <div class="split">
      <div class="sheet">
        <header class="title">
          <h1>Timetable</h1>
          <span class="muted">
            {plural(ticks.length, 'tick')} in the week from {week.from} · times in {timezone}
          </span>
          {!IS_FILE && (
            <nav class="segmented" aria-label="Weeks">
              <a href={hrefOf('timetable', '', { from: addDays(week.from, -7) })}>Earlier</a>
              <a href="#/timetable">Today</a>
              <a href={hrefOf('timetable', '', { from: addDays(week.from, 7) })}>Later</a>
            </nav>
          )}
        </header>
        {selected ? <Week week={week} from={from} selected={selected} /> : <NoTicks />}
      </div>
      {selected && plan && <TickPanel key={selected.at} at={selected.at} plan={plan} ids={week.ids} />}
    </div>
  );
}

function NoTicks() {
  return (
    <Empty title="No schedule fires in this week">
      <p>
        To give a group one, put <code>{'schedule: { at: "04:00" }'}</code> in its <code>_group.yml</code>.
      </p>
    </Empty>
  );
}

function Week({ week, from, selected }: { week: WeekData; from: string; selected: TickData }) {
  const { status, timezone } = useProject();
  const today = localDate(status.now, timezone);
  // When clocks go back, one cell holds two ticks.
  const cells = new Map<string, TickData[]>();
  const clocks = new Set<string>();
  for (const { date, ticks } of week.days) {
    for (const tick of ticks) {
      const clock = localClock(tick.at, timezone);
      clocks.add(clock);
      append(cells, `${date} ${clock}`, tick);
    }
  }
  const tickLink = (tick: TickData) => (
    <a
      key={tick.at}
      class={tick.at <= status.now ? 'tick past' : 'tick'}
      href={hrefOf('timetable', '', { from, tick: new Date(tick.at).toISOString() })}
      aria-current={tick === selected}
    >
      <PlanSummary plan={week.plans[tick.plan]} />
    </a>
  );
  return (
    <table class="week">
      <thead>
        <tr>
          <td class="corner" />
          {week.days.map(({ date }) => (
            <th key={date} scope="col" aria-current={date === today ? 'date' : undefined}>
              <strong class="day">{date === today ? 'Today' : dayName(weekdayOf(date))}</strong>{' '}
              {date.slice(5)}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {[...clocks].sort().map((clock) => (
          <tr key={clock}>
            <th scope="row">{clock}</th>
            {week.days.map(({ date }) => (
              <td key={date}>{cells.get(`${date} ${clock}`)?.map(tickLink)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function PlanSummary({ plan }: { plan: PlanData | undefined }) {
  const { index } = useProject();
  if (!plan) return null;
  const names = plan.schedules.map(({ kind, name }) =>
    kind === 'group' ? name : (index.find(name)?.name ?? name),
  );
  const held = countHeld(plan);
  return (
    <>
      <strong title={listed(names)}>{names.length > 1 ? plural(names.length, 'schedule') : names[0]}</strong>
      <span>runs {plan.transforms.length.toLocaleString('en-US')}</span>
      {held > 0 && <span class="holds">holds {held.toLocaleString('en-US')}</span>}
    </>
  );
}
