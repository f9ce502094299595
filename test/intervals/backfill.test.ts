import { expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { resultOf } from '../support/pipeline.ts';
import { APPEND, BY_TIME, COPY, counts, hourly, runAt, spanOf } from './support.ts';

keepWarehousesOpen();

const spans = ({ runs }) => runs.map((run) => spanOf(run));

test("its intervals are days of the project's zone, and the next run's start stays", async () => {
  const project = await hourly({ 'g.ev': { ...BY_TIME, lookback: '0s' } }, { timezone: 'Europe/Berlin' });
  await runAt(project, '04:00');
  await project.query('delete from ev where id = 3');
  const done = await runAt(project, '06:00', 'backfill -s ev --from 2026-01-04 --to 2026-01-05');
  expect(spans(done)).toEqual(['01-03 23:00 / 01-04 23:00', '01-04 23:00 / 01-05 06:00']);
  expect(spanOf(await runAt(project, '07:00'))).toBe('01-05 04:00 / 01-05 07:00');
  expect(await counts(project)).toEqual([31, 31]);
});

test('steps go up to --to, and a table that a backfill made is not refused', async () => {
  const project = await hourly({ 'g.ev': BY_TIME });
  const done = await runAt(project, '09:00', 'backfill -s ev --from 01:00 --to 2026-01-05T05:30 --step 2h');
  expect(spans(done)).toEqual([
    '01-05 01:00 / 01-05 03:00',
    '01-05 03:00 / 01-05 05:00',
    '01-05 05:00 / 01-05 05:30',
  ]);
  expect(await counts(project)).toEqual([4, 4]);
  expect(spanOf(await project.json('run'))).toBe('1970 / 01-05 09:00');
});

test('a step that failed is retried with its own interval, and the rest is named', async () => {
  const project = await hourly({ 'g.ev': BY_TIME });
  project.break('ev').clock.set('09:00');
  const rest = 'backfill --from 2026-01-05T02:00:00Z --to 2026-01-05T04:00:00Z --step 1h --select ev';
  expect((await project.cli('backfill -s ev --from 01:00 --to 04:00 --step 1h')).stderr).toContain(rest);
  const retried = await project.mend('ev').cli('retry --format json');
  expect(spanOf(retried.json)).toBe('01-05 01:00 / 01-05 02:00');
  expect(retried.stderr).toContain(rest);
  await project.cli(rest);
  expect((await project.cli('retry 1')).stderr).not.toContain('backfill --from');
});

test('an append that is backfilled past its last end warns of the next run', async () => {
  const project = await hourly({ 'g.ev': APPEND });
  await runAt(project, '04:00');
  const { runs } = await runAt(
    project,
    '09:00',
    'backfill -s ev --from 03:00 --to 05:00 --step 1h --allow-append',
  );
  expect(runs.map((run) => resultOf(run, 'ev').reason)).toEqual([
    '',
    expect.stringContaining('past the last end'),
  ]);
});

test.each([
  ['ev --from 01:00 --to 02:00 --step 0s', 'one or more whole seconds'],
  ['ev --from 01:00 --to 02:00 --step 5', 'one or more whole seconds'],
  ['ev --from 1970-01-01 --to 2026-01-01 --step 1s', 'past the limit of 10,000'],
  ['ev --from 02:00 --to 02:00 --step 1h', 'is not before'],
  ['ev --from 2026-01-01T02:00 --to 2026-01-02', 'add a step'],
  ['batch --from 2026-01-01 --to 2026-01-02', 'keeps only the last'],
])('backfill -s %s is refused', async (flags, message) => {
  const project = await hourly({ 'g.ev': BY_TIME, 'g.batch': { sql: COPY } });
  expect(await project.cli(`backfill -s ${flags}`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});

test("a command's failed step is not taken for done because a later step of its day succeeded", async () => {
  const project = await hourly({ 'g.ev': BY_TIME });
  project.write({ 'transforms/g/load.yml': { command: 'test -f ready' } });
  await runAt(project, '09:00', 'backfill -s load --from 01:00 --to 02:00 --step 1h');
  await project.write({ ready: '' }).cli('backfill -s load --from 02:00 --to 03:00 --step 1h');
  expect(spanOf(await project.json('retry 1'), 'load')).toBe('01-05 01:00 / 01-05 02:00');
});
