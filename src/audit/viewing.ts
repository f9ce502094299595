import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { sql } from 'kysely';
import { type Unit, unitKey } from '../manifest/graph.ts';
import type { Manifest } from '../manifest/types.ts';
import { withEnv } from '../template/index.ts';
import type { Driver } from './driver.ts';
import { identify } from './migrations.ts';
import { toUnitRun, type UnitRun } from './records.ts';
import { inBatches, type Reader, type StoreOptions } from './store.ts';
import type { Tables } from './tables.ts';

// For those who only look on, as the web page does. Nothing here creates, migrates or waits for a store.

/** A reader, and a text that differs after every write to its records. */
export interface View extends Reader {
  version: string;
}

/** Opens the store for one piece of work, which gets no view if nothing is recorded for this target yet. */
export async function viewStore<T>(
  manifest: Manifest,
  options: StoreOptions,
  work: (view: View | undefined) => Promise<T>,
): Promise<T> {
  const driver = await existingDriver(manifest, options);
  if (!driver) return work(undefined);
  try {
    return await work(await viewOf(driver, manifest));
  } catch (cause) {
    throw driver.explain(cause)?.failure ?? cause;
  } finally {
    await driver.close();
  }
}

async function existingDriver(
  { target }: Manifest,
  { root, env, clock }: StoreOptions,
): Promise<Driver | undefined> {
  const audit = withEnv(target.audit, env);
  if (audit.type === 'postgres') {
    return (await import('./postgres.ts')).postgresDriver(audit.url, target.lease_seconds);
  }
  const path = resolve(root, audit.path);
  return existsSync(path) ? (await import('./sqlite.ts')).sqliteDriver(path, clock) : undefined;
}

async function viewOf(driver: Driver, { project, target }: Manifest): Promise<View | undefined> {
  const { db } = driver;
  const store = await identify(db, driver);
  if (!store) return undefined;
  const scope = await db
    .selectFrom('scopes')
    .select(['id', 'sequence'])
    .where('project', '=', project)
    .where('target', '=', target.name)
    .executeTakeFirst();
  if (!scope) return undefined;
  return { db, scope: scope.id, leaseTime: driver.leaseTime(), version: `${store.id}.${scope.sequence}` };
}

/** What `lastRunOf` gives for each of these units, in a few statements. */
export async function lastRunsOf({ db, scope }: Reader, units: Unit[]): Promise<UnitRun[]> {
  const found: UnitRun[] = [];
  for (const batch of inBatches(units)) {
    const keys = sql.join(batch.map((unit) => sql`(${unitKey(unit)})`));
    const { rows } = await sql<Tables['unit_runs']>`
      with wanted (unit) as (values ${keys})
      select latest.* from wanted cross join unit_runs latest
      where latest.unit = wanted.unit and latest.run = (
        select run from unit_runs u
        where u.scope = ${scope} and u.unit = wanted.unit
          and (select kind from runs where runs.id = u.run) != 'backfill'
        order by run desc limit 1)`.execute(db);
    found.push(...rows.map(toUnitRun));
  }
  return found;
}

/** The unit's share of its newest run, other than a backfill, that has one of these statuses. */
export async function lastRunWith(
  { db, scope }: Reader,
  unit: Unit,
  statuses: readonly UnitRun['status'][],
): Promise<UnitRun | undefined> {
  const row = await db
    .selectFrom('unit_runs')
    .innerJoin('runs', 'runs.id', 'unit_runs.run')
    .selectAll('unit_runs')
    .where('unit_runs.scope', '=', scope)
    .where('unit', '=', unitKey(unit))
    .where('unit_runs.status', 'in', statuses)
    .where('kind', '!=', 'backfill')
    .orderBy('run', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row && toUnitRun(row);
}
