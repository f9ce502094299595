import { sql } from 'kysely';
import type { RunKind } from '../../../gates/ending.ts';
import type { Status } from '../../../gates/outcome.ts';
import { toUnit, unitKey } from '../../../manifest/graph.ts';
import { type Run, toRun } from '../../schema/records.ts';
import { inBatches, type Reader } from '../../store.ts';

/** A run must meet all that is given. */
export interface RunFilter {
  group?: string | undefined;
  /** Of the whole run. */
  status?: Status | undefined;
  kind?: RunKind | undefined;
  startedFrom?: number | undefined;
  startedBefore?: number | undefined;
  /** Run ids. */
  before?: number | undefined;
  after?: number | undefined;
}

/** Newest first. With `after`, they are those that directly follow it; otherwise the latest. */
export async function filteredRuns({ db, scope }: Reader, filter: RunFilter, limit: number): Promise<Run[]> {
  const { group, status, kind, startedFrom, startedBefore, before, after } = filter;
  // A group's own index gives its runs in order, however few or old they are.
  const id = group === undefined ? sql`runs.id` : sql`share.run`;
  const source = group === undefined ? sql`runs` : sql`unit_runs share cross join runs`;
  const conditions = [
    sql`runs.scope = ${scope}`,
    group !== undefined &&
      sql`share.scope = ${scope} and share.unit = ${unitKey({ kind: 'group', name: group })} and runs.id = share.run`,
    status !== undefined && sql`runs.status = ${status}`,
    kind !== undefined && sql`runs.kind = ${kind}`,
    startedFrom !== undefined && sql`runs.started_at >= ${startedFrom}`,
    startedBefore !== undefined && sql`runs.started_at < ${startedBefore}`,
    before !== undefined && sql`${id} < ${before}`,
    after !== undefined && sql`${id} > ${after}`,
  ].filter((condition) => condition !== false);
  const { rows } = await sql<Parameters<typeof toRun>[0]>`
    select runs.* from ${source} where ${sql.join(conditions, sql` and `)}
    order by ${id} ${after === undefined ? sql`desc` : sql`asc`} limit ${limit}`.execute(db);
  return rows.map(toRun).sort((a, b) => b.id - a.id);
}

export interface RunContents {
  groups: { name: string; status: Status }[];
  /** How many of its transforms have each status. */
  counts: Partial<Record<Status, number>>;
}

/** By run id. */
export async function contentsOf({ db }: Reader, runs: number[]): Promise<Map<number, RunContents>> {
  const contents = new Map(runs.map((run): [number, RunContents] => [run, { groups: [], counts: {} }]));
  for (const batch of inBatches(runs)) {
    const shares = db.selectFrom('unit_runs').where('run', 'in', batch);
    const groups = shares.select(['run', 'unit', 'status']).where('unit', 'like', 'group:%');
    for (const { run, unit, status } of await groups.orderBy('position').execute())
      contents.get(run)?.groups.push({ name: toUnit(unit).name, status });
    const counts = shares
      .select((column) => ['run', 'status', column.fn.countAll<number>().as('count')])
      .where('unit', 'like', 'transform:%')
      .groupBy(['run', 'status']);
    for (const { run, status, count } of await counts.execute()) {
      const found = contents.get(run);
      if (found) found.counts[status] = count;
    }
  }
  return contents;
}
