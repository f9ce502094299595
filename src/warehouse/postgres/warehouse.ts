import type { PostgresConfig } from '../../manifest/types.ts';
import type { Naming } from '../../sql/types.ts';
import { runTestsAlone } from '../data-tests.ts';
import { diagnose } from '../diagnose.ts';
import { outcomeOf } from '../errors.ts';
import { defaultSchema, Schemas } from '../schemas.ts';
import { loadSeed, type SeedLoad } from '../seeds/load.ts';
import { applyJob } from '../transactional/apply.ts';
import { createMarkerTable, removeMarkers } from '../transactional/markers.ts';
import { storeSeed } from '../transactional/seed.ts';
import type { Connection, Warehouse } from '../types.ts';
import { claimAttempt, settle } from './fence.ts';
import { Pool } from './pool.ts';
import { Server } from './server.ts';

const ONE_SEED_AT_A_TIME = `select pg_advisory_lock(hashtext('etlcraft seeds'))`;

export function postgresWarehouse(config: PostgresConfig, naming: Naming, root: string): Warehouse {
  const pool = new Pool(new Server(config.url), defaultSchema(naming));
  const schemas = new Schemas(naming);
  // Each operation borrows a session, so a connection outlives the loss of one.
  const connection: Connection = {
    apply: (job, signal) =>
      pool
        .use(async (session) => {
          await claimAttempt(session, job.marker);
          return applyJob(session, schemas, job, signal);
        })
        .catch((cause: unknown) => outcomeOf(cause, false)),
    settle: (marker) =>
      pool.use(async (session) => {
        await createMarkerTable(session, schemas);
        return settle(session, marker);
      }),
    removeMarkers: (store, before, keep) =>
      pool.use((session) => removeMarkers(session, store, before, keep)),
    test: (tests, signal) => pool.use((session) => runTestsAlone(session, tests), signal),
    loadSeed: (table, seed, signal) =>
      pool.use(async (session) => {
        await session.run(ONE_SEED_AT_A_TIME);
        session.signal = signal;
        const store: SeedLoad['store'] = (columns, record) => storeSeed(session, table, columns, record);
        return loadSeed(session, schemas, { table, seed, root, store });
      }),
    columns: (table) => pool.use((session) => session.columns(table)),
    isTable: async (table) => (await pool.use((session) => session.kindOf(table))) === 'table',
    diagnose: () => pool.use((session) => diagnose(session, naming)),
    query: (sql) => pool.use((session) => session.rows(sql)),
    release: async () => {},
  };
  return {
    guarantees: { transactions: true, exclusive: false },
    async connect() {
      await pool.warm();
      return connection;
    },
    close: () => pool.close(),
  };
}
