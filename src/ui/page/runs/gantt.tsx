import { useState } from 'preact/hooks';
import { formatDuration } from '../../../diagnostics/words.ts';
import type { RunTransform } from '../../data/runs.ts';
import { UnitLink } from '../parts/links.tsx';
import { StatusMark } from '../parts/status.tsx';
import { transformUnit } from '../units.ts';
import { Axis, lengthOf, type Stretch, stretchesOf } from './timeline.ts';

const ROWS_AT_FIRST = 200;

interface Row {
  transform: RunTransform;
  stretches: Stretch[];
}

const executing = ({ stretches }: Row) => stretches.filter(({ kind }) => kind !== 'waiting');
const waiting = ({ stretches }: Row) => stretches.filter(({ kind }) => kind === 'waiting');
const firstStart = ({ transform }: Row) => transform.attempts[0]?.startedAt ?? Number.MAX_SAFE_INTEGER;
const isDone = ({ transform }: Row) => Number(transform.status === 'success');

const ORDERS = {
  'By start': (a: Row, b: Row) => firstStart(a) - firstStart(b),
  'Slowest first': (a: Row, b: Row) => lengthOf(executing(b)) - lengthOf(executing(a)),
  'Successes last': (a: Row, b: Row) => isDone(a) - isDone(b) || firstStart(a) - firstStart(b),
};
type Order = keyof typeof ORDERS;

export function Gantt({ transforms, now }: { transforms: RunTransform[]; now: number }) {
  // In a long run, what failed or is executing would lie beyond the rows that are shown.
  const [order, setOrder] = useState<Order>(
    transforms.length > ROWS_AT_FIRST ? 'Successes last' : 'By start',
  );
  const [showsAll, setShowsAll] = useState(false);
  const rows = transforms.map((transform) => ({ transform, stretches: stretchesOf(transform, now) }));
  const axis = new Axis(rows.flatMap(({ stretches }) => stretches));
  const shown = rows.sort(ORDERS[order]).slice(0, showsAll ? undefined : ROWS_AT_FIRST);
  return (
    <div class="card gantt">
      <div class="toolbar">
        <div class="segmented">
          {(Object.keys(ORDERS) as Order[]).map((name) => (
            <button key={name} type="button" aria-pressed={name === order} onClick={() => setOrder(name)}>
              {name}
            </button>
          ))}
        </div>
        <Legend
          hasCuts={axis.cuts.length > 0}
          hasCancelled={rows.some(({ stretches }) => stretches.some(({ kind }) => kind === 'cancelled'))}
        />
      </div>
      <table>
        <thead>
          <tr>
            <th class="who">Transform</th>
            <th class="track" aria-label="Time">
              {axis.marks().map((ms) => (
                <span key={ms} class="axis-mark" style={{ left: percent(ms / axis.length) }}>
                  {ms === 0 ? '0' : formatDuration(ms).replace(/ 0[sm]$/, '')}
                </span>
              ))}
            </th>
            <th class="number">Waiting</th>
            <th class="number">Executing</th>
            <th class="number">Rows</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <GanttRow key={row.transform.id} row={row} axis={axis} />
          ))}
        </tbody>
      </table>
      {shown.length < rows.length && (
        <button type="button" class="plain" onClick={() => setShowsAll(true)}>
          Show all {rows.length.toLocaleString('en-US')}
        </button>
      )}
    </div>
  );
}

function GanttRow({ row, axis }: { row: Row; axis: Axis }) {
  const { id, status, rows, because } = row.transform;
  const total = (stretches: Stretch[]) => stretches.length > 0 && formatDuration(lengthOf(stretches));
  return (
    <tr>
      <th scope="row" class="who">
        <span class="marked">
          <StatusMark status={status} /> <UnitLink unit={transformUnit(id)} />
        </span>
      </th>
      <td class="track">
        <div class="bars">
          {row.stretches.map(({ kind, start, end }) => (
            <span
              key={`${kind} ${start}`}
              class={`bar ${kind}`}
              title={`${kind}: ${formatDuration(end - start)}`}
              style={{ left: percent(axis.position(start)), width: percent((end - start) / axis.length) }}
            />
          ))}
          {axis.cuts.map((cut) => (
            <span key={cut} class="cut" style={{ left: percent(cut) }} />
          ))}
        </div>
        {because && status !== 'failed' && <p class="muted small">{`${status}: ${because}`}</p>}
      </td>
      <td class="number muted">{total(waiting(row))}</td>
      <td class="number">{total(executing(row))}</td>
      <td class="number">{rows?.toLocaleString('en-US')}</td>
    </tr>
  );
}

function Legend({ hasCuts, hasCancelled }: { hasCuts: boolean; hasCancelled: boolean }) {
  return (
    <ul class="legend" aria-label="Legend">
      <li>
        <span class="bar waiting" /> waiting
      </li>
      <li>
        <span class="bar running" /> executing
      </li>
      <li>
        <span class="bar success" /> succeeded
      </li>
      <li>
        <span class="bar failed" /> failed attempt
      </li>
      {hasCancelled && (
        <li>
          <span class="bar cancelled" /> cancelled
        </li>
      )}
      {hasCuts && (
        <li>
          <span class="cut" /> time until a retry, left out
        </li>
      )}
    </ul>
  );
}

function percent(fraction: number): string {
  return `${100 * fraction}%`;
}
