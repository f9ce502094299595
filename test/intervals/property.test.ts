import fc from 'fast-check';
import { expect, inject, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline } from '../support/pipeline.ts';
import { APPEND, BETWEEN, BY_TIME } from './support.ts';

keepWarehousesOpen();

const MINUTE = 60_000;
/** When Berlin's clocks go forward, and back. */
const CHANGES = [Date.parse('2026-03-29T01:00Z'), Date.parse('2026-10-25T01:00Z')];
const iso = (instant) => new Date(instant).toISOString();

/** `ev` replaces by time, `log` only appends and reads it through a plain table, and `daily` totals by local day. */
function hourlyProject(catch_up, lookback) {
  const day = "cast(t at time zone 'Europe/Berlin' as date)";
  return pipeline({
    timezone: 'Europe/Berlin',
    groups: { g: { schedule: '0 * * * *', catch_up } },
    transforms: {
      'g.ev': { ...BY_TIME, lookback },
      'g.mid': { sql: 'select * from ev' },
      'g.log': { ...APPEND, sql: `select * from mid where ${BETWEEN}` },
      'g.daily': {
        ...BY_TIME,
        time_column: 'day',
        sql: `select ${day} as day, count(*) as n from ev where ${BETWEEN} group by 1`,
      },
    },
  });
}

const name = fc.constantFrom('ev', 'mid', 'log', 'daily');
const step = (kind, details = {}) =>
  fc.record({
    action: fc.record({ kind: fc.constant(kind), ...details }),
    minutes: fc.constantFrom(7, 35, 60, 60, 150),
  });
/** Every kind of action, in any order. */
const steps = fc
  .tuple(
    step('tick'),
    step('tick'),
    step('fail', { name }),
    step('kill', {
      name: fc.constantFrom('ev', 'log'),
      at: fc.constantFrom('started', 'executed', 'committed', 'recorded'),
    }),
    step('pause', { name }),
    step('run', { flags: fc.constantFrom('', ' -s ev', ' -s log', ' -s ev log', ' --full-refresh') }),
    step('retry', { run: fc.integer({ min: 1, max: 4 }) }),
    step('backfill', { byStep: fc.boolean() }),
  )
  .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));

const ACTIONS = {
  tick: (project) => project.cli('tick'),
  async fail(project, { name }) {
    await project.break(name).cli('tick');
    project.mend(name);
  },
  kill(project, { name, at }) {
    const env = { KILL_AT: `${at} g.${name}`, NOW: String(project.clock.now()) };
    return project.spawn('tick', env, inject('killedAtStep')).done;
  },
  async pause(project, { name }) {
    for (const command of [`pause ${name}`, 'tick', `resume ${name}`]) await project.cli(command);
  },
  run: (project, { flags }) => project.cli(`run${flags}`),
  retry: (project, { run }) => project.cli(`retry ${run}`),
  async backfill(project, { byStep }) {
    const now = project.clock.now();
    const range = byStep
      ? `--from ${iso(now - 100 * MINUTE)} --to ${iso(now + 20 * MINUTE)} --step 1h`
      : `--from ${iso(now).slice(0, 10)} --to ${iso(now).slice(0, 10)}`;
    expect((await project.cli(`backfill -s ev daily ${range}`)).status).toBe(0);
  },
};

const HISTORIES = Number(process.env.ETLCRAFT_INTERVAL_HISTORIES ?? 4);
const histories = fc
  .sample(
    fc.record({
      catchUp: fc.constantFrom('merge', 'merge', 'each', 'none'),
      lookback: fc.constantFrom('0s', '90m'),
      steps,
    }),
    { seed: 16, numRuns: HISTORIES },
  )
  .map((history, index) => ({ ...history, change: CHANGES[index % 2] }));

test.each(histories)(
  'every source row arrives exactly once (%#)',
  async ({ catchUp, lookback, steps, change }) => {
    const project = await hourlyProject(catchUp, lookback);
    const begin = change - 250 * MINUTE;
    await project.query('create table src (id bigint, t timestamptz)');
    // A row every ten minutes, also on the hour. None is there before its time, so an end that is too late loses it.
    const pass = async (minutes) => {
      project.clock.advance(minutes * MINUTE);
      await project.query(`insert into src select range, to_timestamp(range / 1000)
      from range(${begin}, ${project.clock.now()}, ${10 * MINUTE}) where range not in (select id from src)`);
    };
    project.clock.advance(begin - project.clock.now());
    await project.cli('tick');
    for (const { action, minutes } of steps) {
      await pass(minutes);
      await ACTIONS[action.kind](project, action);
    }
    // On past the change of the clocks, to a full hour.
    const hours = Math.max(2, Math.ceil((change - project.clock.now()) / (60 * MINUTE)) + 2);
    await pass(hours * 60 - ((project.clock.now() / MINUTE) % 60));
    await project.cli('tick');

    const history = JSON.stringify({ catchUp, lookback, steps });
    const ids = (table) => project.query(`select id from ${table} order by 1`);
    const expected = await ids('src');
    expect(expected.length).toBeGreaterThan(30);
    expect(await ids('ev'), history).toEqual(expected);
    expect(await ids('log'), history).toEqual(expected);
    expect(await project.query('select day::text, n from daily order by 1'), history).toEqual(
      await project.query(
        "select (t at time zone 'Europe/Berlin')::date::text, count(*) from src group by 1 order by 1",
      ),
    );
  },
);
