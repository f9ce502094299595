import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf, statusesOf } from '../support/pipeline.ts';

keepWarehousesOpen();

const SECOND = 1000;

describe.each(['group', 'transform'])('a waiting %s gate', (kind) => {
  function gated(target = {}) {
    const entries = ['a', 'b'].map((on) =>
      kind === 'group' ? { group: on } : { transform: `${on}.${on}`, gate: true },
    );
    const [group, transform] =
      kind === 'group' ? [{ depends_on: entries }, {}] : [{}, { depends_on: entries }];
    return pipeline({
      target,
      groups: { down: { schedule: { at: '01:00' }, ...group } },
      transforms: { 'a.a': {}, 'b.b': {}, 'down.report': transform, 'other.free': {} },
    });
  }

  async function withAverageOf1000s(target = {}) {
    const project = await gated(target);
    const first = await project.startHeld('run -s a.a', 'a');
    project.clock.advance(1000 * SECOND);
    await first.release();
    await project.cli('run -s b.b');
    return project;
  }

  /** Lets `count` looks pass, and gives the waits in seconds as they were announced. */
  async function takeLooks(project, waiter, count) {
    const waits = [];
    for (let look = 1; look <= count; look++) {
      const [, text] = await waiter.printed(new RegExp(`(?:next look in (.*)\\n[\\s\\S]*?){${look}}`));
      const [, minutes = 0, seconds = 0] = /(?:(\d+)m)? ?(?:([\d.]+)s)?/.exec(text);
      waits.push(minutes * 60 + Number(seconds));
      project.clock.advance(waits.at(-1) * SECOND);
    }
    return waits;
  }

  test.each([
    [100, [600, 100, 100]],
    [950, [1, 1, 1, 47]],
  ])('with an average of 1,000 s and %i s gone looks after %j s', async (gone, expected) => {
    const project = await withAverageOf1000s();
    const upstream = await project.startHeld('run -s a.a', 'a');
    project.clock.advance(gone * SECOND);
    const waiter = project.start('run -s report --format json');
    expect(await takeLooks(project, waiter, expected.length)).toEqual(expected);
    await upstream.release();
    expect((await waiter.done).json.status).toBe('success');
  });

  test('assumes 300 s with no history, and never looks past the deadline', async () => {
    const project = await gated({ gate_wait_minutes: 4.25 });
    await project.startHeld('run -s a.a', 'a');
    const waiter = project.start('run -s report --format json');
    expect(await takeLooks(project, waiter, 3)).toEqual([210, 30, 15]);
    expect(resultOf((await waiter.done).json, 'report').reason).toContain('has no finished run');
  });

  test('has 30 looks in all, across its dependencies, and then judges the latest finished run', async () => {
    const project = await gated();
    await project.cli('run -s a.a b.b');
    const a = await project.startHeld('run -s a.a', 'a');
    await project.startHeld('run -s b.b', 'b');
    const waiter = project.start('run -s report --format json');
    await takeLooks(project, waiter, 20);
    await waiter.printed(/(next look[\s\S]*){21}/);
    // This wakes the check early, which costs no look.
    await a.release();
    for (let look = 1; look <= 10; look++) {
      await waiter.printed(new RegExp(`(waits for \\w* ?b.*\\n[\\s\\S]*?){${look}}`));
      project.clock.advance(SECOND);
    }
    expect((await waiter.done).json.status).toBe('success');
    expect(waiter.stderr.match(/next look/g)).toHaveLength(31);
    const { consumed } = await project.json(`history --run ${waiter.json.run}`);
    expect(consumed.map(({ upstream_run }) => upstream_run).sort()).toEqual([1, 2]);
  });

  test('holds no connection, is recorded as held, and `why` says what it waits for', async () => {
    const project = await gated({ connections: 1 });
    await project.cli('run -s b.b');
    const upstream = await project.startHeld('run -s a.a', 'a');
    const waiter = project.start('run -s report free --format json');
    await waiter.printed(/next look/);
    await waiter.printed(/success +other.free/);
    expect((await project.cli('why report')).stdout).toMatch(/gate is waiting for .*a to end in run 2/);
    await upstream.release();
    await waiter.done;
    const { gates } = await project.json('history --run 3');
    expect(gates.map(({ decision }) => decision)).toEqual(['held', 'satisfied', 'satisfied']);
  });

  test('skips nothing if it is stopped, and resumes with what is left of its budget', async () => {
    const project = await gated({ gate_wait_minutes: 4.25 });
    await project.tick('00:59');
    project.clock.set('01:00');
    await project.startHeld('run -s a.a', 'a');
    const stopped = project.start('tick --format json');
    await takeLooks(project, stopped, 1);
    await stopped.printed(/next look in 30s/);
    stopped.signal('SIGTERM');
    expect((await stopped.done).json.runs.map(statusesOf)).toEqual([{ report: 'cancelled' }]);
    const resumed = project.start('tick --format json');
    project.clock.advance(30 * SECOND);
    expect(await takeLooks(project, resumed, 1)).toEqual([15]);
    expect((await resumed.done).json.runs).toMatchObject([{ run: 2, status: 'skipped' }]);
  });
});
