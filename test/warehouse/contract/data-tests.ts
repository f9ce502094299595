import { expect, test } from 'vitest';
import { dataTest, never } from '../bench.ts';
import type { Engine } from '../contract.ts';

export function dataTestContract(engine: Engine): void {
  test('counts offending rows of each kind', async () => {
    const bench = await engine.open();
    await bench.commit('select 1 as id', bench.output('parents'));
    await bench.commit(
      `select * from (values (1, 'it''s', 1), (1, 'open', 2), (null, 'lost', null), (null, null, 1))
        as v (id, status, parent)`,
      bench.output('t'),
    );
    const table = bench.table('t');
    const results = await bench.connection.test(
      [
        dataTest({ kind: 'sql', sql: 'select nope from t' }),
        dataTest({ kind: 'unique', table, columns: ['ID'] }),
        dataTest({ kind: 'unique', table, columns: ['id', 'status'] }),
        dataTest({ kind: 'not_null', table, columns: ['id', 'status'] }),
        dataTest({ kind: 'accepted_values', table, column: 'status', values: ["it's", 'open', 3] }),
        dataTest({ kind: 'accepted_values', table, column: 'parent', values: [1] }),
        dataTest({ kind: 'relationships', table, column: 'parent', to: bench.table('parents'), field: 'id' }),
        dataTest({ kind: 'sql', sql: 'select a.id from t a, t b; -- all' }),
      ],
      never,
    );
    expect(results.map((result) => result.count)).toEqual([0, 1, 0, 2, 1, 1, 1, 16]);
    expect(results.map((result) => result.error).filter(Boolean)).toEqual([expect.stringContaining('nope')]);
    expect(results[1]?.sample).toEqual({ columns: ['id', 'occurrences'], rows: [['1', '2']] });
    expect(results[7]?.sample?.rows).toHaveLength(5);
  });

  test.each(['bare query', 'script', 'script in BEGIN and COMMIT'])(
    'a failure keeps the old table: %s',
    async (form) => {
      const bench = await engine.open();
      await bench.commit('select 1 as x', bench.output('t'));
      const tests = [
        dataTest({ kind: 'unique', table: bench.table('t'), columns: ['x'] }),
        dataTest({ kind: 'sql', sql: 'select t.x from t where t.x = 2' }),
      ];
      const query = 'select 2 as x union all select 2';
      const script = `create or replace table t as ${query}`;
      const outcome = await (form === 'bare query'
        ? bench.apply(query, { ...bench.output('t'), tests })
        : bench.apply(form === 'script' ? script : `begin; ${script}; commit;`, { tests }));
      expect(outcome).toMatchObject({
        status: 'tests-failed',
        partial: false,
        tests: [{ count: 1 }, { count: 2 }],
      });
      expect(await bench.rows('select * from t')).toEqual(['1']);
      expect(await bench.tables()).toEqual(['t']);
    },
  );

  test('an increment is tested together with the rows before it', async () => {
    const bench = await engine.open();
    const tests = [dataTest({ kind: 'unique', table: bench.table('t'), columns: ['x'] })];
    const job = { ...bench.output('t', { materialize: 'incremental', increment: true }), tests };
    await bench.commit('select 1 as x', job);
    expect(await bench.apply('select 1 as x', job)).toMatchObject({ status: 'tests-failed' });
    expect(await bench.rows('select * from t')).toEqual(['1']);
  });

  test('a warning commits, but a test that cannot run does not', async () => {
    const bench = await engine.open();
    const warn = (sql: string) => ({
      ...bench.output('t'),
      tests: [dataTest({ kind: 'sql', sql, severity: 'warn' })],
    });
    expect(await bench.apply('select 1 as x', warn('select * from t'))).toMatchObject({
      status: 'committed',
      tests: [{ count: 1, sample: { rows: [['1']] } }],
    });
    expect(await bench.apply('select 2 as x', warn('select nope from t'))).toMatchObject({
      status: 'tests-failed',
      tests: [{ error: expect.stringContaining('nope') }],
    });
    expect(await bench.rows('select * from t')).toEqual(['1']);
  });
}
