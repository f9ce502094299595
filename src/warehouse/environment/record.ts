// What an environment keeps about itself. Later releases must open this table; docs/warehouse-records.md describes it.
import { randomBytes } from 'node:crypto';
import { quoteLiteral } from '../../sql/index.ts';
import type { Session } from '../session.ts';
import type { EnvironmentObject } from './types.ts';

/** Rows are only ever added, since not every Trino connector can delete. */
const RECORD_TABLE = 'record';

type Event = 'created' | 'used' | 'schema' | 'routines' | 'built' | 'copied' | 'dropped';

export interface EnvironmentRecord {
  spelling: string | undefined;
  lastUsed: number | undefined;
  /** The schemas that it has made, or was about to make. */
  schemas: Set<string>;
  /** Whether a job has set out to create a routine. */
  hasRoutines: boolean;
  /** By the tables' names in the warehouse. */
  written: Map<string, EnvironmentObject['written']>;
  /** By the same names, when a script last dropped each. It may have been written since. */
  dropped: Map<string, number>;
}

/**
 * Fails if the record exists, so that of two spellings only one can have the name. It is filled under another
 * name, because without transactions a table may be seen before its rows.
 */
export async function createRecord(session: Session, spelling: string, at: number): Promise<void> {
  const { dialect, ownSchema } = session;
  const aside = `${ownSchema}._etlcraft_new_${randomBytes(6).toString('hex')}`;
  await session.run(`create table ${aside} as select cast('created' as varchar) as event,
    cast(${quoteLiteral(spelling, dialect)} as varchar) as name, cast(${Math.floor(at)} as bigint) as written_at`);
  try {
    await session.run(session.spelling.rename('table', aside, [ownSchema, RECORD_TABLE]));
  } catch (cause) {
    await session.run(`drop table if exists ${aside}`);
    throw cause;
  }
}

export function insertEvents(session: Session, event: Event, names: string[], at: number): string {
  return insertTimedEvents(
    session,
    event,
    names.map((name) => [name, at]),
  );
}

export function insertTimedEvents({ dialect, ownSchema }: Session, event: Event, times: [string, number][]) {
  const rows = times.map(([name, at]) => `('${event}', ${quoteLiteral(name, dialect)}, ${Math.floor(at)})`);
  return `insert into ${ownSchema}.${RECORD_TABLE} (event, name, written_at) values ${rows.join(', ')}`;
}

/** The statement, if one is needed, that records these tables as built. */
export function recordBuilt(session: Session, tables: string[], at: number): string[] {
  return session.environment && tables.length > 0 ? [insertEvents(session, 'built', tables, at)] : [];
}

/** Undefined if there is none. Events of later releases count only as a use. */
export async function readRecord(
  session: Session,
  ownSchema: string,
): Promise<EnvironmentRecord | undefined> {
  if (!(await session.columns(`${ownSchema}.${RECORD_TABLE}`))) return undefined;
  const { rows } = await session.rows(`select event, name, max(written_at)
    from ${ownSchema}.${RECORD_TABLE} group by event, name order by 3, 1 desc`);
  const record: EnvironmentRecord = {
    spelling: undefined,
    lastUsed: undefined,
    schemas: new Set(),
    hasRoutines: false,
    written: new Map(),
    dropped: new Map(),
  };
  for (const [event, name, time] of rows) {
    const at = Number(time);
    record.lastUsed = at;
    if (event === 'routines') record.hasRoutines = true;
    if (!name) continue;
    if (event === 'created') record.spelling ??= name;
    if (event === 'schema') record.schemas.add(name);
    if (event === 'dropped') record.dropped.set(name, at);
    if (event === 'built' || event === 'copied') record.written.set(name, { how: event, at });
  }
  return record;
}
