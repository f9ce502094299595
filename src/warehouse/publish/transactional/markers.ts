import { quoteLiteral } from '../../../sql/index.ts';
import { insertTimedEvents } from '../../environment/record.ts';
import { fencedError, SqlError } from '../../errors.ts';
import { createOwnTable, type Schemas } from '../../schemas.ts';
import type { Session } from '../../session.ts';
import type { Marker, Settlement } from '../../types.ts';

/** Later releases must open this table; docs/warehouse-records.md describes it. The key is what fences an attempt. */
const MARKER_COLUMNS = `store varchar, attempt varchar, state varchar not null, row_count bigint,
  written_at bigint not null, primary key (store, attempt)`;

const markersOf = (session: Session) => `${session.ownSchema}.markers`;

type State = 'committed' | 'started' | 'fenced' | 'abandoned';

export async function createMarkerTable(session: Session, schemas: Schemas): Promise<void> {
  const columns = session.environment ? `writes varchar, ${MARKER_COLUMNS}` : MARKER_COLUMNS;
  await schemas.reserve(session, []);
  await schemas.once(markersOf(session), () => createOwnTable(session, markersOf(session), columns));
}

/** An environment's marker also lists what the job `writes`, since a second INSERT would slow every job. */
export function insertMarker(
  session: Session,
  marker: Marker,
  state: State,
  rows: number | null,
  writes: string[] = [],
): string {
  const store = quoteLiteral(marker.store, session.dialect);
  const attempt = quoteLiteral(marker.attempt, session.dialect);
  const [column, value] = session.environment
    ? [', writes', `, ${quoteLiteral(JSON.stringify(writes), session.dialect)}`]
    : ['', ''];
  return `insert into ${markersOf(session)} (store, attempt, state, row_count, written_at${column})
    values (${store}, ${attempt}, '${state}', ${rows}, ${Math.floor(marker.at)}${value})`;
}

/** When each table was last written, as far as an environment's markers tell. */
export async function markedWrites(session: Session, condition = 'true'): Promise<Map<string, number>> {
  const { rows } = await session
    .rows(`select writes, max(written_at) from ${markersOf(session)}
    where ${condition} group by writes order by 2`)
    .catch(async (cause: unknown) => {
      if (await session.columns(markersOf(session))) throw cause;
      return { rows: [] };
    });
  const times = new Map<string, number>();
  for (const [writes, at] of rows) {
    for (const table of JSON.parse(writes ?? '[]')) times.set(table, Number(at));
  }
  return times;
}

/** A clash on the marker's key means that `settle` came first, which the engine's own message would not say. */
export async function throwIfFenced(session: Session, marker: Marker, cause: unknown): Promise<void> {
  if (!(cause instanceof SqlError) || !/duplicate key|primary key/i.test(cause.message)) return;
  if (await readMarker(session, marker).catch(() => undefined)) throw fencedError();
}

/** Completes a `started` marker. */
export async function finishMarker(session: Session, marker: Marker, rows: number | null): Promise<void> {
  const updated = await session.run(`update ${markersOf(session)} set state = 'committed', row_count = ${rows}
    where ${matching(session, marker)} and state = 'started'`);
  if (updated === 0) throw fencedError();
}

export async function settleMarker(session: Session, marker: Marker): Promise<Settlement> {
  await session.run(`${insertMarker(session, marker, 'fenced', null)} on conflict do nothing`);
  await session.run(`update ${markersOf(session)} set state = 'abandoned'
    where ${matching(session, marker)} and state = 'started'`);
  const [state, rows] = (await readMarker(session, marker)) ?? [];
  if (state === 'committed') return { status: 'committed', rows: rows == null ? null : Number(rows) };
  return { status: state === 'fenced' ? 'not-committed' : 'unknown' };
}

export async function listMarkers(session: Session, store: string, since: number): Promise<Marker[]> {
  if (!(await session.columns(markersOf(session)))) return [];
  const { rows } = await session.rows(`select attempt, written_at from ${markersOf(session)}
    where store = ${quoteLiteral(store, session.dialect)} and written_at >= ${Math.floor(since)}
    and state <> 'fenced'`);
  return rows.map(([attempt, at]) => ({ store, attempt: attempt ?? '', at: Number(at) }));
}

export async function removeMarkers(
  session: Session,
  store: string,
  before: number,
  keep: string[],
): Promise<void> {
  if (!(await session.columns(markersOf(session)))) return;
  const kept = keep.map((attempt) => quoteLiteral(attempt, session.dialect));
  const notKept = kept.length > 0 ? `and attempt not in (${kept.join(', ')})` : '';
  const isOld = `store = ${quoteLiteral(store, session.dialect)} and written_at < ${Math.floor(before)} ${notKept}`;
  if (session.environment) {
    const writes = await markedWrites(session, isOld);
    if (writes.size > 0) await session.run(insertTimedEvents(session, 'built', [...writes]));
  }
  await session.run(`delete from ${markersOf(session)} where ${isOld}`);
}

async function readMarker(session: Session, marker: Marker): Promise<(string | null)[] | undefined> {
  const found = await session.rows(
    `select state, row_count from ${markersOf(session)} where ${matching(session, marker)}`,
  );
  return found.rows[0];
}

function matching(session: Session, { store, attempt }: Marker): string {
  return `store = ${quoteLiteral(store, session.dialect)} and attempt = ${quoteLiteral(attempt, session.dialect)}`;
}
