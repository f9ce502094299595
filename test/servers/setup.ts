import type { TestProject } from 'vitest/node';
import { QUICK_SETTINGS, startPostgres } from './postgres-server.ts';
import { runningOrNewTrino, type TrinoTls } from './trino-server.ts';

declare module 'vitest' {
  interface ProvidedContext {
    postgresUrl: string;
    trinoUrl: string;
    trinoTls: TrinoTls;
  }
}

const ON_TRINO = ['trino', 'lakes'];

/** ETLCRAFT_TEST_SERVERS=postgres starts only that one; the tests of the other then fail if they are run. */
export default async function startServers(project: TestProject): Promise<() => Promise<void>> {
  const wanted = (process.env.ETLCRAFT_TEST_SERVERS ?? 'postgres,trino').split(',');
  const started: { stop(): Promise<void> }[] = [];
  const stopAll = async () => {
    await Promise.all(started.map((server) => server.stop()));
  };
  try {
    if (wanted.includes('postgres')) {
      const postgres = await startPostgres({ settings: QUICK_SETTINGS });
      started.push(postgres);
      project.provide('postgresUrl', postgres.url);
    }
    if (wanted.includes('trino') && ON_TRINO.includes(project.name)) {
      const trino = await runningOrNewTrino();
      started.push(trino);
      project.provide('trinoUrl', trino.url);
      project.provide('trinoTls', trino.tls);
    }
  } catch (cause) {
    await stopAll();
    throw cause;
  }
  return stopAll;
}
