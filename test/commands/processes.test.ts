import { expect, onTestFinished, test } from 'vitest';
import { FakeClock } from '../support/clock.ts';
import { project } from '../support/project.ts';
import { isAlive, leadsGroup, statuses, withCommand } from './support.ts';

const pidsOf = async (running) => (await running.printed(/\| pids ([\d ]+)\n/))[1].split(' ').map(Number);

test('a timeout ends every process, also those in other groups and sessions', async () => {
  const shop = withCommand(
    'sleep 600 & a=$!; timeout 600 sleep 600 & b=$!; setsid sleep 600 & echo pids $$ $a $b $!; wait',
    { timeout: '10m' },
  );
  const clock = new FakeClock();
  shop.clock = clock;
  const running = shop.start('run --format json');
  const pids = await pidsOf(running);
  // One that left its session at the very moment of the timeout would count as a daemon.
  await expect.poll(() => pids.slice(2).every(leadsGroup), { timeout: 20_000 }).toBe(true);
  clock.advance(600_000);
  expect((await running.done).json.transforms).toMatchObject([
    { status: 'failed', reason: 'it was stopped at its timeout of 10m 0s', output: { omitted: 0 } },
  ]);
  expect(pids.filter(isAlive)).toEqual([]);
});

test('what ignores SIGTERM is killed after five seconds', async () => {
  const shop = withCommand("trap '' TERM; sleep 600 & echo pids $$ $!; wait", { timeout: '10s' });
  const clock = new FakeClock();
  shop.clock = clock;
  const running = shop.start('run');
  const pids = await pidsOf(running);
  clock.advance(10_000);
  await clock.awaited(5000);
  expect(pids.filter(isAlive)).toEqual(pids);
  clock.advance(5000);
  expect((await running.done).status).toBe(1);
  expect(pids.filter(isAlive)).toEqual([]);
});

test('Ctrl-C lets it clean up, and a plain retry does not repeat it', async () => {
  const shop = withCommand(
    "trap 'echo tidied; exit 0' TERM; echo x >> starts; sleep 600 & echo pids $$ $!; wait",
  );
  const running = shop.spawn('run --format json');
  const pids = await pidsOf(running);
  running.signal('SIGINT');
  const { status, json } = await running.done;
  expect(status).toBe(130);
  expect(json.transforms[0]).toMatchObject({
    status: 'cancelled',
    output: { lines: [expect.anything(), 'tidied'] },
  });
  expect(pids.filter(isAlive)).toEqual([]);
  await shop.cli('retry');
  expect(shop.read('starts')).toBe('x\n');
});

test('`cancel` ends it', async () => {
  const shop = withCommand('sleep 600 & echo pids $$ $!; wait', { writes: 'loaded' });
  const running = shop.spawn('run --format json');
  const pids = await pidsOf(running);
  expect((await shop.cli('cancel 1')).status).toBe(0);
  expect((await running.done).json.status).toBe('cancelled');
  expect(pids.filter(isAlive)).toEqual([]);
});

test('what it leaves in the background is ended, with a warning', async () => {
  const running = withCommand('sleep 600 & echo pids $!').start('run --format json');
  const pids = await pidsOf(running);
  expect((await running.done).json.transforms).toMatchObject([
    { status: 'success', reason: expect.stringContaining('left processes running') },
  ]);
  expect(pids.filter(isAlive)).toEqual([]);
});

test('a daemon that keeps the pipe open does not hold up the run', async () => {
  const running = withCommand('setsid sleep 600 & echo pids $!').start('run');
  const [daemon] = await pidsOf(running);
  onTestFinished(() => void (isAlive(daemon) && process.kill(daemon, 'SIGKILL')));
  expect((await running.done).status).toBe(0);
});

test('it does not outlive a killed runner, and is in doubt until a person names it', async () => {
  const shop = withCommand("test -e mended && exit; trap '' TERM; sleep 600 & echo pids $$ $!; wait", {
    writes: 'loaded',
  });
  const running = shop.spawn('run');
  const pids = await pidsOf(running);
  running.signal('SIGKILL');
  await running.done;
  await expect.poll(() => pids.filter(isAlive), { timeout: 20_000 }).toEqual([]);
  shop.write({ mended: '' });
  expect((await shop.json('retry')).transforms).toMatchObject([
    { status: 'failed', reason: expect.stringContaining('not repeated unasked') },
  ]);
  expect(statuses(await shop.json('retry 1 -s load'))).toEqual({ 'g.load': 'success' });
});

test('killed in a backfill, the advice names it, and finishes every date', async () => {
  const shop = withCommand(
    'true',
    {},
    {
      'transforms/g/days.sql': "select '{{ run_date }}' as day",
      'transforms/g/days.yml': { materialize: 'incremental', unique_key: ['day'], depends_on: ['load'] },
    },
  );
  await shop.killAt('started', 'g.load', 'backfill -s load+ --from 2026-01-01 --to 2026-01-02');
  const { stdout, stderr } = await shop.cli('retry');
  expect(stdout).toMatch(/If it is safe to repeat: etlcraft retry 1 -s g.load\+\n$/);
  const [, advice] = /Look at the tables of g.load. If it is safe to repeat: (.*)/.exec(stderr);
  for (const command of advice.split(' && '))
    expect(await shop.cli(command.replace('etlcraft ', ''))).toMatchObject({ status: 0 });
  expect(await shop.query('from days order by day')).toEqual([['2026-01-01'], ['2026-01-02']]);
});

test('killed after its marker, it has succeeded, with its rows', async () => {
  const shop = withCommand('echo 7 > "$ETLCRAFT_ROWS_FILE"');
  await shop.killAt('committed', 'g.load', 'run');
  expect((await shop.json('history --run 1')).transforms).toMatchObject([{ status: 'success', rows: 7 }]);
});

test('a scheduler runs other ticks while a command hangs and floods, and after its timeout', async () => {
  const shop = project({
    'transforms/slow/load.yml': { command: 'yes', timeout: '90m', schedule: { at: '00:00' } },
    'transforms/quick/report.sql': 'select 1 as n',
    'transforms/quick/report.yml': { schedule: { at: ['01:00', '02:00'] } },
  });
  const clock = new FakeClock();
  shop.clock = clock;
  const scheduler = shop.start('scheduler');
  await scheduler.printed(/load \| y/);
  for (const [time, ending] of [
    ['01:00', /Run 2 succeeded/],
    ['01:30', /Run 1 failed/],
    ['02:00', /Run 3 succeeded/],
  ]) {
    await clock.awaited(5000);
    clock.set(time);
    await scheduler.printed(ending);
  }
  scheduler.signal('SIGTERM');
  expect((await scheduler.done).status).toBe(0);
});

test('after a crash, no tick repeats the run, and the next one runs as usual', async () => {
  const shop = withCommand('echo $ETLCRAFT_RUN_DATE >> dates', { schedule: { at: '04:00' } });
  await shop.killAt('executed', 'g.load', 'tick --now 2026-01-05T04:00');
  await shop.cli('tick --now 2026-01-05T04:10');
  await shop.cli('tick --now 2026-01-06T04:00');
  expect(shop.read('dates')).toBe('2026-01-05\n2026-01-06\n');
});
