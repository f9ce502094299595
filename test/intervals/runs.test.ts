import { expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { resultOf } from '../support/pipeline.ts';
import { APPEND, BETWEEN, BY_TIME, COPY, counts, hourly, runAt, spanOf } from './support.ts';

keepWarehousesOpen();

const SCRIPT = `create table if not exists ev (id bigint, t timestamp); insert into ev ${COPY}`;

test.each([
  ['time_column', BY_TIME],
  ['an append', APPEND],
  ['a script', { sql: SCRIPT }],
  ['a script outside a transaction', { sql: SCRIPT, transaction: false }],
])('each interval starts where the last ended, with no warning: %s', async (_, ev) => {
  const project = await hourly({ 'g.ev': ev });
  expect(spanOf(await runAt(project, '04:00'))).toBe('1970 / 01-05 04:00');
  const second = await runAt(project, '06:10');
  expect(spanOf(second)).toBe('01-05 04:00 / 01-05 06:10');
  expect(resultOf(second, 'ev')).toMatchObject({ rows: 2, reason: '' });
  expect(await counts(project)).toEqual([30, 30]);
  const stored = await project.json('history --run 2');
  expect(stored.transforms[0].sql).toContain("t >= '2026-01-05 04:00:00+00:00'");
  expect(stored.transforms[0].attempts[0].interval_end).toBe('2026-01-05T06:10:00.000Z');
  expect((await project.cli('history ev')).stdout).toContain('2026-01-05 04:00 to 06:10');
});

test('a tick ends the interval, never later than now, and a covered one is empty', async () => {
  const project = await hourly({ 'g.ev': { ...BY_TIME, lookback: '2h', start: '2026-01-05' } });
  expect(spanOf(await runAt(project, '04:20', 'run --at 01:00'))).toBe('01-05 00:00 / 01-05 01:00');
  expect(spanOf(await project.json('run --at 09:00'))).toBe('01-05 00:00 / 01-05 04:20');
  expect(spanOf(await project.json('run --at 03:00'))).toBe('01-05 04:20 / 01-05 04:20');
  expect(spanOf(await runAt(project, '05:00', 'run --date 2020-01-01'))).toBe('01-05 02:20 / 01-05 05:00');
  expect(await counts(project)).toEqual([5, 5]);
});

test('the retry of an old run adds nothing that a later one has', async () => {
  const project = await hourly({ 'g.ev': APPEND });
  await runAt(project, '04:00');
  await runAt(project.break('ev'), '05:00');
  expect(spanOf(await runAt(project.mend('ev'), '06:00'))).toBe('01-05 04:00 / 01-05 06:00');
  const retried = await runAt(project, '07:00', 'retry 2');
  expect(retried.status).toBe('success');
  expect(spanOf(retried)).toBe('01-05 06:00 / 01-05 06:00');
  expect(await counts(project)).toEqual([30, 30]);
});

test('lookback picks up a late row, and drops one that the source has lost', async () => {
  const project = await hourly({ 'g.ev': { ...BY_TIME, lookback: '2h' } });
  await runAt(project, '04:00');
  await project.query("insert into src values (100, '2026-01-05 02:00'); delete from src where id = 27");
  await runAt(project, '05:00');
  expect((await project.query('select id from ev where id > 25 order by 1')).flat()).toEqual([26, 28, 100]);
});

test('rows outside the interval are left out and counted, in a first build too', async () => {
  const sql = 'select * from src union all select 99, null';
  const project = await hourly({ 'g.ev': { ...BY_TIME, sql, start: '2026-01-05' } });
  expect(resultOf(await runAt(project, '04:00'), 'ev')).toMatchObject({
    rows: 4,
    reason: expect.stringContaining('left out 69 rows'),
  });
  expect(resultOf(await runAt(project, '05:00'), 'ev')).toMatchObject({
    rows: 1,
    reason: expect.stringContaining('left out 72 rows'),
  });
  expect(await counts(project)).toEqual([5, 5]);
});

test('with unique_key, a row that has moved in time replaces its old self', async () => {
  const project = await hourly({ 'g.ev': { ...BY_TIME, unique_key: 'id' } });
  await runAt(project, '04:00');
  await project.query("update src set t = '2026-01-05 04:10' where id = 0");
  await runAt(project, '05:00');
  expect(await counts(project)).toEqual([29, 29]);
});

test("a column of dates is rebuilt by whole days of the project's zone", async () => {
  const sql = `select cast(t at time zone 'UTC' at time zone 'Asia/Tokyo' as date) as day, count(*) as n
    from src where ${BETWEEN} group by 1`;
  const ev = { ...BY_TIME, sql, time_column: 'day', start: '2026-01-05' };
  const project = await hourly({ 'g.ev': ev }, { timezone: 'Asia/Tokyo' });
  await runAt(project, '04:00');
  expect(spanOf(await runAt(project, '17:00'))).toBe('01-04 15:00 / 01-05 17:00');
  await project.json('run --at 12:00');
  await project.json('backfill -s ev --from 2026-01-05T03:00 --to 2026-01-05T04:00 --step 1h');
  expect(await project.query('select day::text, n from ev order by 1')).toEqual([
    ['2026-01-05', 24],
    ['2026-01-06', 2],
  ]);
});

test.each([
  ['hour', '01-05 03:30'],
  ['day', '01-04 18:30'],
  ['month', '12-31 18:30'],
])('grain: %s rounds the start down in a zone that is half an hour off', async (grain, start) => {
  const project = await hourly({ 'g.ev': { ...BY_TIME, grain } }, { timezone: 'Asia/Kolkata' });
  await runAt(project, '04:00');
  expect(spanOf(await runAt(project, '06:00'))).toBe(`${start} / 01-05 06:00`);
  expect(await counts(project)).toEqual([30, 30]);
});

test('a table with rows and no record is refused until `start` says where to go on', async () => {
  const project = await hourly({ 'g.ev': APPEND });
  await project.query("create table ev as from src where t < '2026-01-05'");
  const refused = await project.cli('run');
  expect(refused.status).toBe(1);
  expect(refused.stdout).toContain('Set `start`');
  const adopted = await runAt(project.define('g.ev', { ...APPEND, start: '2026-01-05' }), '04:00');
  expect(resultOf(adopted, 'ev').reason).toContain('goes on from `start`');
  expect(await counts(project)).toEqual([28, 28]);
});

test('the record is not trusted once the table has been built without intervals', async () => {
  const project = await hourly({ 'g.ev': APPEND });
  await runAt(project, '04:00');
  await runAt(project.define('g.ev', { sql: 'from src' }), '05:00');
  expect(resultOf(await runAt(project.define('g.ev', APPEND), '06:00'), 'ev').reason).toContain('no record');
});

test.each([
  ['drop table ev', 'run'],
  ['delete from ev', 'run'],
  ['select 1', 'run --full-refresh'],
])('after `%s`, `%s` begins again', async (sql, command) => {
  const project = await hourly({ 'g.ev': APPEND });
  await runAt(project, '04:00');
  await project.query(sql);
  expect(spanOf(await runAt(project, '05:00', command))).toBe('1970 / 01-05 05:00');
  expect(await counts(project)).toEqual([29, 29]);
});

test('a table that has had no rows yet goes on from its last end', async () => {
  const project = await hourly({ 'g.ev': { ...APPEND, start: '2026-01-05' } });
  await runAt(project, '00:10');
  expect(spanOf(await runAt(project, '01:00'))).toBe('01-05 00:10 / 01-05 01:00');
});

test('--full-refresh does not double the rows of a script that only appends', async () => {
  const project = await hourly({ 'g.ev': { sql: SCRIPT } });
  await runAt(project, '04:00');
  expect(resultOf(await runAt(project, '05:00', 'run --full-refresh'), 'ev').reason).toContain(
    'empty it first',
  );
  expect(await counts(project)).toEqual([29, 29]);
});

test('after a script has stopped half way outside a transaction, the next run warns', async () => {
  const project = await hourly({
    'g.ev': { sql: `${SCRIPT}; select error('no')`, transaction: false, writes: [] },
  });
  await project.query('create table ev as from src limit 0');
  await runAt(project, '04:00');
  project.define('g.ev', { sql: SCRIPT, start: '2026-01-01' });
  expect(resultOf(await runAt(project, '05:00'), 'ev').reason).toContain('run 1 stopped half way');
});

test('the last end follows a moved transform, and a table that a script renames', async () => {
  const project = await hourly({ 'g.ev': APPEND });
  await runAt(project, '04:00');
  project.write({ 'transforms/g/ev.sql': null, 'transforms/g/ev.yml': null }).define('h.ev', APPEND);
  expect(spanOf(await runAt(project, '05:00'))).toBe('01-05 04:00 / 01-05 05:00');
  project.write({ 'transforms/h': null }).define('once.move', { sql: 'alter table ev rename to events' });
  await project.cli('run');
  project.write({ 'transforms/once': null }).define('g.events', APPEND);
  expect(spanOf(await runAt(project, '06:00'), 'events')).toBe('01-05 05:00 / 01-05 06:00');
});

test('two transforms that fill one table each have their own last end', async () => {
  const half = (rest) => ({ sql: `insert into ev ${COPY} and id % 2 = ${rest}`, start: '2026-01-04' });
  const project = await hourly({ 'g.even': half(0), 'g.odd': half(1) });
  await project.query('create table ev as from src limit 0');
  await runAt(project, '02:00');
  await runAt(project, '06:00', 'run -s even');
  await runAt(project, '08:00');
  expect(await counts(project)).toEqual([32, 32]);
});

test.each(['table', 'view'])('it never passes an upstream, through a plain %s', async (materialize) => {
  const project = await hourly({
    'g.ev': BY_TIME,
    'g.mid': { sql: 'from ev', materialize },
    'g.last': { ...APPEND, sql: `from mid where ${BETWEEN}` },
  });
  await runAt(project, '04:00');
  const held = await runAt(project, '05:00', 'run -s last');
  expect(spanOf(held, 'last')).toBe('01-05 04:00 / 01-05 04:00');
  expect(resultOf(held, 'last').reason).toContain('may not pass');
  const end = materialize === 'view' ? '06:00' : '04:00';
  expect(spanOf(await runAt(project, '06:00', 'run -s ev last'), 'last')).toBe(`01-05 04:00 / 01-05 ${end}`);
  await runAt(project, '07:00');
  expect(await counts(project, 'last')).toEqual([31, 31]);
});

test('it never passes an upstream in a group on which its own has a gate', async () => {
  const project = await hourly({
    'g.ev': BY_TIME,
    'h.log': { ...APPEND, sql: `select * from ev where ${BETWEEN}` },
  });
  project.setGroup('h', { schedule: '30 * * * *', depends_on: [{ group: 'g' }] });
  for (const time of ['03:50', '04:00']) await project.tick(time);
  expect(spanOf((await project.tick('04:30'))[0], 'log')).toBe('1970 / 01-05 04:00');
  await project.tick('05:00');
  expect(spanOf((await project.tick('05:30'))[0], 'log')).toBe('01-05 04:00 / 01-05 05:00');
  expect(await counts(project, 'log')).toEqual([29, 29]);
});

test("a command's variables follow `start`, `lookback` and a backfill's steps", async () => {
  const project = await hourly({ 'g.ev': APPEND });
  const command = 'echo "$ETLCRAFT_INTERVAL_START / $ETLCRAFT_INTERVAL_END" >> given';
  project.write({ 'transforms/g/load.yml': { command, start: '2026-01-05 01:00+01:00', lookback: '1h' } });
  await runAt(project, '04:00', 'run -s load');
  await project.cli('backfill -s load --from 2026-01-04T10:00 --to 2026-01-04T11:30 --step 1h');
  await runAt(project, '06:00', 'run -s load');
  expect(project.read('given').trim().split('\n')).toEqual([
    '2026-01-05 00:00:00+00:00 / 2026-01-05 04:00:00+00:00',
    '2026-01-04 10:00:00+00:00 / 2026-01-04 11:00:00+00:00',
    '2026-01-04 11:00:00+00:00 / 2026-01-04 11:30:00+00:00',
    '2026-01-05 03:00:00+00:00 / 2026-01-05 06:00:00+00:00',
  ]);
});

test('two runs at once do not take the same interval', async () => {
  const project = await hourly({ 'g.ev': APPEND });
  await runAt(project, '04:00');
  project.clock.set('06:00');
  const first = await project.startHeld('run', 'ev');
  const second = project.start('run --format json');
  await second.printed(/waits while run 2/);
  await first.release();
  project.clock.advance(60_000);
  expect(spanOf((await second.done).json)).toBe('01-05 06:00 / 01-05 06:00');
  expect(await counts(project)).toEqual([30, 30]);
});

test('an environment starts where the copied table ends, and moves only its own end', async () => {
  const project = await hourly({ 'g.ev': APPEND });
  await runAt(project, '04:00');
  expect(spanOf(await runAt(project, '06:00', 'run -e me --dry-run'))).toBe('01-05 04:00 / 01-05 06:00');
  expect(spanOf(await project.json('run -e me'))).toBe('01-05 04:00 / 01-05 06:00');
  expect(spanOf(await runAt(project, '07:00'))).toBe('01-05 04:00 / 01-05 07:00');
  expect(spanOf(await runAt(project, '08:00', 'run -e me'))).toBe('01-05 06:00 / 01-05 08:00');
  expect(await counts(project, 'main__me.ev')).toEqual([32, 32]);
});

test('a dry run and `show` give the next interval, and move nothing', async () => {
  const project = await hourly({ 'g.ev': BY_TIME, 'g.last': { ...APPEND, sql: `from ev where ${BETWEEN}` } });
  await runAt(project, '04:00');
  const dry = await runAt(project, '06:00', 'run --dry-run');
  expect(spanOf(dry, 'last')).toBe('01-05 04:00 / 01-05 06:00');
  expect(dry.transforms[0].sql).toContain("t < '2026-01-05 06:00:00+00:00'");
  expect((await project.json('show ev --increment')).rows.map(([id]) => id)).toEqual(['28', '29']);
  expect((await project.json('show ev --limit 99')).rows).toHaveLength(30);
  expect(spanOf(await project.json('run'))).toBe('01-05 04:00 / 01-05 06:00');
});

test('merged ticks leave no gap, and ask for no backfill', async () => {
  const project = await hourly({ 'g.ev': APPEND });
  await project.tick('03:50');
  await project.tick('04:05');
  project.clock.set('2026-01-06 02:05');
  const { json, stderr } = await project.cli('tick --format json');
  expect(spanOf(json.runs[0])).toBe('01-05 04:00 / 01-06 02:00');
  expect(stderr).not.toContain('backfill');
});

const PRINT = [
  'node',
  '-p',
  "process.env.ETLCRAFT_INTERVAL_START + ' / ' + process.env.ETLCRAFT_INTERVAL_END",
];

test.each([[[]], [['src']], [['elsewhere.loaded']]])(
  'a command that writes %j has intervals, and limits what follows',
  async (writes) => {
    const project = await hourly({ 'g.ev': { ...APPEND, depends_on: ['load'] } });
    const load = (command) => project.write({ 'transforms/g/load.yml': { command, writes } });
    await runAt(load(PRINT), '04:00');
    await runAt(load('exit 1'), '05:00');
    expect(spanOf(await project.json('run -s ev'))).toBe('01-05 04:00 / 01-05 04:00');
    load(PRINT).clock.set('06:00');
    expect((await project.cli('run')).stderr).toContain(
      '2026-01-05 04:00:00+00:00 / 2026-01-05 06:00:00+00:00',
    );
    expect(await counts(project)).toEqual([30, 30]);
  },
);

test('a reader that has missed an interval of a table which keeps only its latest is warned', async () => {
  const project = await hourly({
    'g.batch': { sql: COPY },
    'g.ev': { ...APPEND, sql: `from batch where ${BETWEEN}` },
  });
  await runAt(project, '04:00');
  expect(resultOf(await runAt(project, '05:00'), 'ev')).toMatchObject({ rows: 1, reason: '' });
  await runAt(project, '06:00', 'run -s batch');
  expect(resultOf(await runAt(project, '07:00'), 'ev').reason).toContain('main.batch holds only its latest');
});

test('after a kill that followed the commit, the next run goes on with no talk of doubled rows', async () => {
  const project = await hourly({ 'g.ev': APPEND });
  project.clock.set('04:00');
  await project.killAt('committed', 'g.ev', 'run');
  project.clock.set('05:00');
  const { json, stderr } = await project.cli('run --format json');
  expect(spanOf(json)).toBe('01-05 04:00 / 01-05 05:00');
  expect(stderr).not.toContain('append');
});

test.each([
  ['run -s ev', {}, true],
  ['run -s ev', { lookback: '1h' }, false],
  ['run -s ev', { sql: `select * from seen where ${BETWEEN} and id in (select id from src)` }, false],
  ['run -s +ev', {}, false],
])('`%s` with %j, past the build of a plain upstream, warns: %s', async (command, settings, warns) => {
  const project = await hourly({
    'g.staged': { sql: 'from src' },
    'g.seen': { sql: 'from staged', materialize: 'view' },
    'g.ev': { ...BY_TIME, sql: `select * from seen where ${BETWEEN}`, ...settings },
  });
  await runAt(project, '04:00');
  project.clock.set('04:40');
  const { status, stderr } = await project.cli(command);
  expect(status).toBe(0);
  expect(stderr.includes('built before its interval ends, by g.staged')).toBe(warns);
});
