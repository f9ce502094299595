import { describe, expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf, statusesOf } from '../support/pipeline.ts';

keepWarehousesOpen();

/** `report` has gates on these groups or on their one transform, which is named like its group. */
function gated(kind, gates, { target = {}, needs = undefined } = {}) {
  const entries = gates.map(({ on, ...rest }) =>
    kind === 'group' ? { group: on, ...rest } : { transform: `${on}.${on}`, gate: true, ...rest },
  );
  const upstreams = Object.fromEntries(gates.map(({ on }) => [`${on}.${on}`, {}]));
  return pipeline({
    target,
    groups: kind === 'group' ? { down: { depends_on: entries } } : {},
    transforms: { ...upstreams, 'down.report': kind === 'group' ? {} : { depends_on: entries, needs } },
  });
}

const report = async (project, flags = '') => resultOf(await project.json(`run -s report${flags}`), 'report');
const decisions = async (project, run) =>
  (await project.json(`history --run ${run}`)).gates.map(({ decision }) => decision);
const consumed = async (project, run) =>
  (await project.json(`history --run ${run}`)).consumed.map((row) => [
    row.upstream_run,
    row.upstream_revision,
  ]);

describe.each(['group', 'transform'])('a %s gate', (kind) => {
  const onFx = (gate = {}, options = {}) => gated(kind, [{ on: 'fx', ...gate }], options);

  test('skips while the upstream has never run, says so, and exits 0', async () => {
    const project = await onFx();
    const { status, stdout } = await project.cli('run -s report');
    expect(status).toBe(0);
    expect(stdout).toMatch(/asks for a new successful run of .*fx, and it has no finished run/);
    expect(stdout).toContain('--gates off');
    expect((await project.json('history --run 1')).status).toBe('skipped');
  });

  test('lets each upstream run through once, and stores the evidence', async () => {
    const project = await onFx();
    await project.cli('run -s fx.fx');
    expect((await report(project)).status).toBe('success');
    expect((await report(project)).reason).toContain('run 1, was already used by run 2');
    await project.cli('run -s fx.fx');
    expect((await report(project)).status).toBe('success');
    const evidence = { type: 'success', upstream_run: 1, upstream_revision: 1 };
    expect((await project.json('history --run 2')).gates).toMatchObject([
      { ...evidence, decision: 'satisfied' },
    ]);
    expect((await project.json('history --run 3')).gates).toMatchObject([
      { ...evidence, decision: 'not_satisfied' },
    ]);
    expect([await consumed(project, 2), await consumed(project, 3), await consumed(project, 5)]).toEqual([
      [[1, 1]],
      [],
      [[4, 1]],
    ]);
  });

  test('judges the latest finished run and no older one', async () => {
    const project = await onFx();
    await project.cli('run -s fx.fx');
    await project.break('fx').cli('run -s fx.fx');
    expect((await report(project)).reason).toContain('its latest, run 2, failed');
  });

  test.each([
    ['success', 'success', 'success', 'skipped'],
    ['has_data', 'success', 'skipped', 'skipped'],
    ['failure', 'skipped', 'skipped', 'success'],
    ['always', 'success', 'success', 'success'],
  ])('of type %s gives %s after rows, %s after none, %s after a failure', async (type, ...expected) => {
    const project = await onFx({ type });
    const found = [];
    for (const change of ['mend', 'empty', 'break']) {
      await project[change]('fx').cli('run -s fx.fx');
      found.push((await report(project)).status);
    }
    expect(found).toEqual(expected);
  });

  test.each([
    [true, 'success', [[1, 2]]],
    [false, 'skipped', []],
  ])('with consume_repairs %s, a repair of a used run gives %s', async (consume_repairs, status, rows) => {
    const project = await onFx({ consume_repairs });
    await project.cli('run -s fx.fx');
    await report(project);
    expect((await project.json('retry 1 -s fx.fx')).revision).toBe(2);
    expect((await report(project)).status).toBe(status);
    expect(await consumed(project, 3)).toEqual(rows);
    expect((await report(project)).status).toBe('skipped');
  });

  test('consumes nothing when the downstream fails', async () => {
    const project = await onFx();
    await project.cli('run -s fx.fx');
    expect((await report(project.break('report'))).status).toBe('failed');
    expect(await consumed(project, 2)).toEqual([]);
    expect((await report(project.mend('report'))).status).toBe('success');
  });

  test('consumes the run that it judged at admission, though a newer one has ended since', async () => {
    const project = await onFx();
    await project.cli('run -s fx.fx');
    const downstream = await project.startHeld('run -s report', 'report');
    await project.cli('run -s fx.fx');
    await downstream.release();
    expect(await consumed(project, 2)).toEqual([[1, 1]]);
    expect((await report(project)).status).toBe('success');
  });

  test('reserves the upstream run until the downstream ends', async () => {
    const project = await onFx();
    await project.cli('run -s fx.fx');
    const first = await project.startHeld('run -s report', 'report');
    expect((await report(project)).reason).toContain('is being used by run 2');
    expect((await first.release()).json.status).toBe('success');
  });

  test('admits one of several racing runs', async () => {
    const project = await onFx();
    await project.cli('run -s fx.fx');
    const results = await Promise.all([1, 2, 3, 4].map(() => report(project)));
    expect(results.map(({ status }) => status).sort()).toEqual(['skipped', 'skipped', 'skipped', 'success']);
    expect((await Promise.all([2, 3, 4, 5].map((run) => consumed(project, run)))).flat()).toEqual([[1, 1]]);
  });

  test('waits for an upstream in the same run', async () => {
    const project = await onFx();
    expect(await project.statuses('run')).toEqual({ fx: 'success', report: 'success' });
    expect(await consumed(project, 1)).toEqual([[1, 1]]);
  });

  test('stops at the first that does not pass', async () => {
    const project = await gated(kind, [{ on: 'a' }, { on: 'b' }, { on: 'c' }]);
    await project.cli('run -s a.a c.c');
    expect((await report(project)).status).toBe('skipped');
    expect(await decisions(project, 2)).toEqual(['satisfied', 'not_satisfied']);
    expect(await consumed(project, 2)).toEqual([]);
  });

  test('under `warn` is checked, and consumes only what was satisfied', async () => {
    const project = await gated(kind, [{ on: 'a' }, { on: 'b' }], { target: { gates: 'warn' } });
    await project.cli('run -s b.b');
    const { stderr, json } = await project.cli('run -s report --format json');
    expect(json.status).toBe('success');
    expect(stderr).toMatch(/bypassed.*has no finished run/);
    expect(await decisions(project, 2)).toEqual(['bypassed', 'satisfied']);
    expect(await consumed(project, 2)).toEqual([[1, 1]]);
  });

  test('under `off` is neither checked nor waited for, and consumes nothing', async () => {
    const project = await onFx();
    await project.cli('run -s fx.fx');
    const upstream = await project.startHeld('run -s fx.fx', 'fx');
    expect((await report(project, ' --gates off')).status).toBe('success');
    await upstream.release();
    expect(await decisions(project, 3)).toEqual(['bypassed']);
    expect(await consumed(project, 3)).toEqual([]);
  });

  test('does not judge a manual run that a gate turned away', async () => {
    const project = await onFx();
    const entry = kind === 'group' ? { group: 'down' } : { transform: 'report', gate: true };
    project.define('last.last', kind === 'group' ? {} : { depends_on: [entry] });
    if (kind === 'group') project.setGroup('last', { depends_on: [entry] });
    await project.cli('run -s fx.fx report');
    expect((await report(project)).status).toBe('skipped');
    expect(await project.statuses('run -s last.last')).toEqual({ last: 'success' });
  });

  test('is judged again by a retry, against which its own consumption does not count', async () => {
    const project = await onFx();
    await report(project);
    await project.cli('run -s fx.fx');
    expect(await project.statuses('retry 1')).toEqual({ report: 'success' });
    expect(await project.json('retry 1 -s report')).toMatchObject({ status: 'success', revision: 3 });
    expect(await consumed(project, 1)).toEqual([[2, 1]]);
    await project.break('fx').cli('run -s fx.fx');
    expect(await project.statuses('retry 1 -s report')).toEqual({ report: 'skipped' });
  });

  test('is not checked by a backfill, and never sees one', async () => {
    const project = await onFx();
    const backfill = 'backfill --from 2026-01-01 --to 2026-01-01 -s';
    expect((await project.json(`${backfill} report`)).runs.map(statusesOf)).toEqual([{ report: 'success' }]);
    await project.cli(`${backfill} fx.fx`);
    expect((await report(project)).reason).toContain('has no finished run');
    await project.cli('run -s fx.fx');
    await project.break('fx').cli(`${backfill} fx.fx`);
    const live = await project.mend('fx').startHeld(`${backfill} fx.fx`, 'fx');
    expect((await report(project)).status).toBe('success');
    await live.release();
  });

  test('takes a mark for a run', async () => {
    const project = await onFx({ type: 'has_data' });
    const mark = `mark ${kind === 'group' ? 'group:fx' : 'fx.fx'} --status success --reason elsewhere`;
    await project.cli(mark);
    expect((await report(project)).reason).toContain('changed no rows');
    await project.cli(`${mark} --rows 5`);
    expect((await report(project)).status).toBe('success');
    expect(await project.query("select table_name from duckdb_tables() where schema_name = 'main'")).toEqual([
      ['report'],
    ]);
  });
});

describe('only a transform gate', () => {
  test('is checked in the order written until `needs` is met, and the rest are not waited for', async () => {
    const project = await gated('transform', [{ on: 'z' }, { on: 'b' }, { on: 'a' }], { needs: 'any' });
    await project.cli('run -s b.b');
    const live = await project.startHeld('run -s a.a', 'a');
    expect((await report(project)).status).toBe('success');
    await live.release();
    expect(await decisions(project, 3)).toEqual(['not_satisfied', 'satisfied']);
  });

  test('counts with declared links towards `needs`', async () => {
    const depends_on = [{ transform: 'a' }, { transform: 'b', gate: true }, { transform: 'c', gate: true }];
    const project = await pipeline({
      transforms: { 'g.a': {}, 'g.b': {}, 'g.c': {}, 'g.report': { depends_on, needs: 2 } },
    });
    expect((await project.statuses('run -s a report')).report).toBe('skipped');
    expect((await project.statuses('run -s a c report')).report).toBe('success');
    expect((await project.break('a').statuses('run -s a b report')).report).toBe('skipped');
    expect((await project.statuses('run')).report).toBe('success');
  });
});

describe('only a group gate', () => {
  const twoAndTwo = (type = 'success') =>
    pipeline({
      groups: { down: { depends_on: [{ group: 'up', type }] } },
      transforms: { 'up.a': {}, 'up.b': {}, 'down.x': {}, 'down.y': {} },
    });

  test('is not checked before a manual run of part of the group', async () => {
    const project = await twoAndTwo();
    expect(await project.statuses('run -s x')).toEqual({ x: 'success' });
    expect(await project.statuses('run -s x y')).toEqual({ x: 'skipped', y: 'skipped' });
  });

  test('never passes over a table that stands failed, unless that is paused', async () => {
    const project = await twoAndTwo();
    await project.break('b').cli('run -s group:up');
    await project.cli('run -s a');
    expect(resultOf(await project.json('run -s group:down'), 'x').reason).toContain(
      'up.b stands failed since run 1',
    );
    await project.cli('pause b');
    expect((await project.json('run -s group:down')).status).toBe('success');
    await project.cli('resume b');
    await project.mend('b').cli('run -s b');
    expect((await project.json('run -s group:down')).status).toBe('success');
  });

  test('has data if any transform has', async () => {
    const project = await twoAndTwo('has_data');
    await project.empty('a').cli('run -s group:up');
    expect((await project.json('run -s group:down')).status).toBe('success');
    await project.empty('b').cli('run -s group:up');
    expect((await project.json('run -s group:down')).status).toBe('skipped');
  });

  test('finds a run new for each transform that has not yet been served by it', async () => {
    const project = await twoAndTwo();
    project
      .define('down.x', { schedule: { at: ['05:00', '07:00'] } })
      .define('down.y', { schedule: { at: '06:00' } });
    await project.cli('run -s group:up');
    expect(await project.statuses('run --at 05:00')).toEqual({ x: 'success' });
    expect(await project.statuses('run --at 06:00')).toEqual({ y: 'success' });
    expect(await project.statuses('run --at 07:00')).toEqual({ x: 'skipped' });
  });

  test('judges the latest group run of which nothing was held', async () => {
    const project = await pipeline({
      groups: {
        up: { schedule: { at: '04:00' } },
        late: { schedule: { at: '09:00' } },
        down: { depends_on: [{ group: 'up' }] },
      },
      transforms: { 'up.a': {}, 'up.b': { from: ['a', 'c'] }, 'late.c': {}, 'down.report': {} },
    });
    expect((await project.json('run --at 04:00')).held).toEqual(['up.b']);
    expect((await report(project)).reason).toContain('has no finished run');
    await project.cli('run --at 09:00');
    expect((await report(project)).status).toBe('success');
  });

  test('keeps its own cadence, while links into it are still judged', async () => {
    const project = await pipeline({
      groups: {
        daily: { schedule: { at: '04:00' } },
        other: { schedule: { at: '05:00' } },
        weekly: { schedule: { at: '10:00', days: ['monday'] }, depends_on: [{ group: 'daily' }] },
      },
      transforms: { 'daily.a': {}, 'other.b': {}, 'weekly.report': { from: ['a', 'b'] } },
    });
    expect(await project.statuses('run --at 04:00')).toEqual({ a: 'success' });
    await project.break('b').cli('run --at 05:00');
    expect(resultOf(await project.json('run --at 10:00'), 'report').reason).toBe('other.b failed');
    await project.mend('b').cli('retry 2');
    expect(await project.statuses('run --at 10:00')).toEqual({ report: 'success' });
  });
});
