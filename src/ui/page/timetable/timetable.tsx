import { useRef } from 'preact/hooks';
import { formatCount, listed, plural } from '../../../diagnostics/words.ts';
import { addDays, dayName, isDate, localClock, localDate, weekdayOf } from '../../../schedule/time.ts';
import type { TickData, WeekData } from '../../data/timetable.ts';
import { Empty, Pending } from '../parts/messages.tsx';
import { useProject } from '../project.ts';
import { IS_FILE, useResource } from '../resources.ts';
import { hrefOf, type Route } from '../route.ts';
import { append } from '../units.ts';
import { WeekNotes } from './notes.tsx';
import { OutcomeLabel } from './outcome.tsx';
import { countHeld, planOf, schedulesOf, TickPanel } from './tick.tsx';

/** The answer that `etlcraft plan` gives for a week, and what became of the ticks that are past. */
export function TimetableView({ route }: { route: Route }) {
  const { index, status, timezone } = useProject();
  const from = route.query.get('from') ?? '';
  const { data, problem } = useResource('timetable', from);
  // The last week stays while the next one loads, so that the date picker keeps the focus.
  const shown = useRef(data);
  if (data || problem) shown.current = data;
  const week = shown.current;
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
    ticks.find(({ at }) => at === asked) ?? ticks.find(({ at }) => at > status.now) ?? ticks.at(-1);
  return (
    <div class="split">
      <div class="sheet">
        <header class="title">
          <h1>Timetable</h1>
          <span class="muted">
            {plural(ticks.length, 'tick')} in the week from {week.from} · times in {timezone}
          </span>
          {!IS_FILE && <WeekPicker from={from || week.from} />}
        </header>
        {week.isAllPaused && (
          <p class="message skipped">Every schedule is paused, so no tick runs anything.</p>
        )}
        {index.outline.environment && <p class="muted">No scheduler works in an environment.</p>}
        {selected && (
          <div class="week-grid">
            <Week week={week} from={from} selected={selected} />
          </div>
        )}
        {!selected && !week.isAllPaused && <NoTicks />}
        <WeekNotes week={week} />
      </div>
      {selected && (
        <TickPanel key={selected.at} tick={selected} week={week} isChosen={selected.at === asked} />
      )}
    </div>
  );
}

function WeekPicker({ from }: { from: string }) {
  // A year is typed digit by digit, so most values on the way are no date.
  const pick = (date: string) => {
    if (isDate(date)) location.hash = hrefOf('timetable', '', { from: date });
  };
  return (
    <nav class="week-picker" aria-label="Weeks">
      <input
        type="date"
        aria-label="First day"
        min="1000-01-01"
        max="2999-12-31"
        value={from}
        onChange={({ currentTarget }) => pick(currentTarget.value)}
      />
      <div class="segmented">
        <a href={hrefOf('timetable', '', { from: addDays(from, -7) })}>Earlier</a>
        <a href="#/timetable">Today</a>
        <a href={hrefOf('timetable', '', { from: addDays(from, 7) })}>Later</a>
      </div>
    </nav>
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
      <TickSummary tick={tick} week={week} />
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

function TickSummary({ tick, week }: { tick: TickData; week: WeekData }) {
  const { index, status } = useProject();
  const names = schedulesOf(tick, week).map(({ kind, name }) =>
    kind === 'group' ? name : (index.find(name)?.name ?? name),
  );
  // Today's plan is not what a past tick did.
  const plan = tick.at > status.now || tick.outcomes.length === 0 ? planOf(tick, week) : undefined;
  const held = plan ? countHeld(plan) : 0;
  const labels = new Map(tick.outcomes.map((each) => [each.is === 'ran' ? each.run?.id : each.is, each]));
  return (
    <>
      <strong title={listed(names)}>{names.length > 1 ? plural(names.length, 'schedule') : names[0]}</strong>
      {plan && <span>runs {formatCount(plan.transforms.length)}</span>}
      {held > 0 && <span class="holds">holds {formatCount(held)}</span>}
      {[...labels].map(([key, outcome]) => (
        <OutcomeLabel key={key} outcome={outcome} />
      ))}
    </>
  );
}
