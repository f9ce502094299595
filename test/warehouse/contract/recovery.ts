import { expect, test } from 'vitest';
import { type Bench, never } from '../bench.ts';
import type { Engine } from '../contract.ts';

function append(bench: Bench, value: number) {
  return bench.job(
    `select ${value} as x`,
    bench.output('t', { materialize: 'incremental', increment: true }),
  );
}

export function recoveryContract(engine: Engine): void {
  test('settles a job that committed and one that failed', async () => {
    const bench = await engine.open();
    const jobs = [
      append(bench, 1),
      bench.job('create view v as select 1 as x'),
      bench.job('insert into t values (2), (3)', { transaction: false }),
      bench.job('select nope', bench.output('t')),
    ];
    const settlements = [];
    for (const job of jobs) {
      await bench.connection.apply(job, never);
      settlements.push(await bench.connection.settle(job.marker));
    }
    expect(settlements).toEqual([
      { status: 'committed', rows: 1 },
      { status: 'committed', rows: null },
      { status: 'committed', rows: 2 },
      { status: 'not-committed' },
    ]);
  });

  test.each([true, false])(
    'a job settled before its start cannot commit (transaction: %s)',
    async (transaction) => {
      const bench = await engine.open();
      const job = bench.job('create table t as select 1 as x', { transaction });
      expect(await bench.connection.settle(job.marker)).toEqual({ status: 'not-committed' });
      expect(await bench.connection.apply(job, never)).toMatchObject({
        status: 'failed',
        partial: false,
        error: { message: expect.stringContaining('taken over') },
      });
      expect(await bench.connection.settle(job.marker)).toEqual({ status: 'not-committed' });
      expect(await bench.tables()).toEqual([]);
    },
  );

  test.each(['executed', 'marked', 'committed'] as const)(
    'rows arrive once after a freeze at %s',
    async (step) => {
      const bench = await engine.open();
      await bench.connection.apply(append(bench, 1), never);
      const job = append(bench, 2);
      const thaw = await bench.freeze(job, step);
      const settlement = await bench.connection.settle(job.marker);
      if (step !== 'marked')
        expect(settlement.status).toBe(step === 'executed' ? 'not-committed' : 'committed');
      if (settlement.status !== 'committed') await bench.connection.apply(append(bench, 2), never);
      expect(await bench.rows('select * from t')).toEqual(['1', '2']);
      const outcome = await thaw();
      expect(outcome.status === 'committed').toBe(settlement.status === 'committed');
      expect(await bench.connection.settle(job.marker)).toEqual(settlement);
      expect(await bench.rows('select * from t')).toEqual(['1', '2']);
      expect(await bench.tables()).toEqual(['t']);
    },
  );

  test('a job frozen outside a transaction is unknown, and stays so', async () => {
    const bench = await engine.open();
    const job = bench.job('create table t as select 1 as x', { transaction: false });
    const thaw = await bench.freeze(job, 'executed');
    expect(await bench.connection.settle(job.marker)).toEqual({ status: 'unknown' });
    expect((await thaw()).status).not.toBe('committed');
    expect(await bench.connection.settle(job.marker)).toEqual({ status: 'unknown' });
  });

  test("removes only this store's old markers", async () => {
    const bench = await engine.open();
    const markers = [
      { store: bench.store, attempt: 'old', at: 1000 },
      { store: bench.store, attempt: 'kept', at: 1000 },
      { store: bench.store, attempt: 'recent', at: 3000 },
      { store: `${bench.store}_other`, attempt: 'old', at: 1000 },
    ];
    await bench.connection.removeMarkers(bench.store, 2000, []);
    for (const marker of markers) await bench.commit('select 1 as x', { ...bench.output('t'), marker });
    await bench.connection.removeMarkers(bench.store, 2000, ['kept']);
    const statuses = [];
    for (const marker of markers) statuses.push((await bench.connection.settle(marker)).status);
    expect(statuses).toEqual(['not-committed', 'committed', 'committed', 'committed']);
  });

  if (!engine.endlessQueriesRunning) return;
  test('settling ends a query that was left running', async () => {
    const bench = await engine.open();
    const job = bench.job(engine.endlessQuery, bench.output('t'));
    const outcome = bench.connection.apply(job, never);
    const running = () => engine.endlessQueriesRunning?.(bench);
    await expect.poll(running, { timeout: 60_000 }).toBe(1);
    expect(await bench.connection.settle(job.marker)).toEqual({ status: 'not-committed' });
    expect((await outcome).status).not.toBe('committed');
    await expect.poll(running, { timeout: 60_000 }).toBe(0);
    expect(await bench.tables()).toEqual([]);
  });
}
