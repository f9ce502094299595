import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/schedule/clock.ts';
import { gaugesOf, resourcesOf } from '../support/metrics.ts';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline } from '../support/pipeline.ts';

keepWarehousesOpen();

const HOUR = 3_600_000;
const DAY_OF_MONTH = "select day(date '{{ run_date }}') as n";

async function nightly(transforms = { 'g.log': {}, 'g.after': { from: ['log'] } }) {
  const project = await pipeline({ groups: { g: { schedule: { at: '04:00' } } }, transforms });
  await project.tick('00:00');
  project.clock.set('04:00');
  return project;
}

/** The kinds of problem that `status` reports, once /metrics and the page are seen to say the same. */
async function problems(project) {
  const resources = resourcesOf(project);
  const [gauges, page] = [await gaugesOf(resources), await resources.resource('status', '')];
  const { status, json } = await project.cli('status --format json');
  const kinds = json.problems.map(({ kind }) => kind);
  for (const kind of ['failed', 'unfinished'])
    expect(gauges[`problems ${kind}`]).toBe(kinds.filter((each) => each === kind).length);
  expect([status, gauges['group_last_status g failed']]).toEqual(kinds.length > 0 ? [1, 1] : [0, 0]);
  expect(page.problems).toHaveLength(kinds.length);
  return kinds;
}

async function shutDownDuring(project, name, signal = 'SIGINT') {
  const tick = await project.startHeld('tick', name);
  tick.signal(signal);
  await tick.release();
}

describe('a scheduled run that is cut off', () => {
  test('is a problem from its kill, also before anyone has closed it, and stands failed once it is given up', async () => {
    const project = await pipeline({ transforms: { 'g.log': { schedule: { at: '04:00' } } } });
    project.clock = systemClock;
    const now = new Date(Date.now() + 48 * HOUR).toISOString();
    await project.cli('tick');
    await project.killAt('started', 'g.log', `tick --now ${now}`);
    expect(await problems(project)).toEqual(['unfinished']);
    expect((await project.json('why log')).notes.join()).toContain('no scheduler has taken it up');
    for (let kill = 2; kill <= 4; kill++) await project.killAt('started', 'g.log', `tick --now ${now}`);
    expect((await project.json(`tick --now ${now}`)).runs).toEqual([]);
    expect(await problems(project)).toEqual(['failed']);
    expect((await project.json('why log')).remedies[0].commands).toEqual(['etlcraft retry 1']);
    await project.cli('retry 1');
    expect(await problems(project)).toEqual([]);
  });

  test.each(['tick', 'retry 1', 'run', 'cancel 1', 'pause group:g'])(
    'by a shutdown is a problem after five minutes, until `%s`',
    async (command) => {
      const project = await nightly();
      await shutDownDuring(project, 'log');
      expect(await problems(project)).toEqual([]);
      project.clock.set('04:05');
      expect(await problems(project)).toEqual(['unfinished']);
      await project.cli(command);
      expect(await problems(project)).toEqual([]);
    },
  );

  test('and outdated leaves standing what no later run has built', async () => {
    const project = await nightly({
      'g.log': {},
      'g.dated': { sql: `${DAY_OF_MONTH} from log` },
      'g.after': { from: ['log'] },
    });
    await shutDownDuring(project, 'log', 'SIGTERM');
    await project.cli('run -s dated --date 2026-01-20');
    await project.tick('04:01');
    expect(await problems(project)).toEqual(['failed']);
    await project.cli('run -s after');
    expect(await problems(project)).toEqual([]);
  });

  test('outside a transaction stands failed, until it is marked', async () => {
    const project = await nightly({
      'g.log': { sql: 'create table log (n int); insert into log values (1)', transaction: false },
    });
    project.clock = systemClock;
    await project.killAt('executed', 'g.log', 'tick --now 2026-01-05T04:00');
    await project.cli('history');
    const { problems } = await project.json('status');
    expect(problems.filter(({ kind }) => kind === 'failed')).toMatchObject([{ subject: 'g.log' }]);
    await project.cli('mark log --status success --reason checked');
    expect((await project.json('status')).problems.map(({ kind }) => kind)).not.toContain('failed');
  });

  test('and left because of a pause is no problem after it', async () => {
    const project = await nightly();
    await shutDownDuring(project, 'log');
    await project.cli('pause group:g');
    await project.tick('04:10');
    await project.cli('resume group:g');
    expect(await problems(project)).toEqual([]);
  });
});

describe('the status of a group in /metrics', () => {
  test('is success once the retry of an older run has mended it', async () => {
    const project = await nightly();
    await project.break('log').tick('04:00');
    await project.tick('2026-01-06 04:00');
    expect(await problems(project)).toEqual(['failed', 'failed']);
    await project.mend('log').cli('retry 1');
    expect(await problems(project)).toEqual([]);
    expect(await gaugesOf(resourcesOf(project))).toMatchObject({ 'group_last_status g success': 1 });
  });

  test('is failed while any of its transforms stands failed', async () => {
    const project = await nightly();
    await project.break('after').tick('04:00');
    await project.cli('run -s log');
    expect(await problems(project)).toEqual(['failed']);
    expect(await gaugesOf(resourcesOf(project))).toMatchObject({
      'group_standing_failures g': 1,
      'group_last_status g success': 0,
    });
  });
});

describe('the length of a run', () => {
  const taking = (project, ms) => ({
    onStep: (step) => void (step === 'started' && project.clock.advance(ms)),
  });

  test('leaves out the days before its retry', async () => {
    const project = await nightly();
    await project.break('after').start('run', taking(project, 2000)).done;
    project.clock.advance(100 * HOUR);
    const retry = await project.mend('after').start('retry', taking(project, 3000)).done;
    expect(retry.stdout).toContain('succeeded in 7s');
    expect((await project.cli('history')).stdout).toMatch(/ 7s +success/);
    expect((await project.cli('history group:g')).stdout).toContain(' 7s');
    const resources = resourcesOf(project);
    expect(await gaugesOf(resources)).toMatchObject({ 'group_last_duration_seconds g': 7 });
    expect(await resources.resource('run', '1')).toMatchObject({ worked: 7000 });
    expect((await resources.resource('group', 'g')).history).toMatchObject([{ duration: 7000 }]);
  });

  test('leaves out the days before its death is noticed', async () => {
    const project = await nightly();
    project.clock = systemClock;
    await project.killAt('committed', 'g.after', 'run');
    project.clock = { ...systemClock, now: () => Date.now() + 100 * HOUR };
    const [run] = (await project.json('history')).runs;
    expect(run.status).toBe('success');
    expect(run.worked_ms).toBeLessThan(HOUR);
    expect((await project.cli('history after')).stdout).not.toMatch(/\dh/);
  });
});
