import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pipeline } from '../support/pipeline.ts';

const schemasOf = async (project) =>
  (await project.query(`select schema_name from duckdb_tables() where table_name = 'a' order by 1`)).flat();

test("a branch's name will do, unless it is empty or another spelling has it", async () => {
  const project = await pipeline({ transforms: { 'g.a': {} } });
  expect((await project.cli('run -e Fix/late-rows')).status).toBe(0);
  for (const name of ['', ' ', 'fix-late/rows'])
    expect([name, (await project.cli(['run', '-e', name])).status]).toEqual([name, 2]);
  expect(await schemasOf(project)).toEqual(['main__fix_late_rows']);
});

test("a target's environment is the default, and an unset or empty one never means the target", async () => {
  const project = await pipeline({ target: { environment: '{{ env "WHO" }}' }, transforms: { 'g.a': {} } });
  for (const command of ['compile', 'ls', 'graph']) expect((await project.cli(command)).status).toBe(0);
  const withManifest = 'run --manifest .etlcraft/manifest.json';
  for (const who of [undefined, '']) {
    project.env.WHO = who;
    for (const command of ['run', withManifest, 'history', 'tick']) {
      const { status, stderr } = await project.cli(command);
      expect([command, status]).toEqual([command, 2]);
      expect(stderr).toContain('the target dev works in an environment');
    }
  }
  await project.cli('run -e bob');
  project.env.WHO = 'alice';
  await project.cli(withManifest);
  expect(await schemasOf(project)).toEqual(['main__alice', 'main__bob']);
});

test("the manifest on disk is never an environment's", async () => {
  const project = await pipeline({ transforms: { 'g.a': {} } });
  await project.cli('compile');
  const manifest = project.read('.etlcraft/manifest.json');
  for (const command of ['compile -e alice', 'run -e alice']) await project.cli(command);
  expect(project.read('.etlcraft/manifest.json')).toBe(manifest);
});

test('tick and scheduler refuse an environment', async () => {
  const project = await pipeline({ transforms: { 'g.a': { schedule: { at: '04:00' } } } });
  for (const command of ['tick -e alice', 'scheduler -e alice']) {
    const { status, stderr } = await project.cli(command);
    expect(status).toBe(2);
    expect(stderr).toContain('schedules do not run in an environment');
  }
});

test("its records are its own: no secret of the target's store, no gate and no notice", async () => {
  const project = await pipeline({
    target: {
      audit: { type: 'postgres', url: '{{ env "AUDIT_URL" }}' },
      notify: [{ command: 'touch notified' }],
    },
    groups: { down: { depends_on: [{ group: 'up' }] } },
    transforms: { 'up.a': {}, 'down.b': {}, 'down.c': {} },
  });
  project.break('c');
  const first = await project.cli('run -e alice -s group:down');
  expect(first.stdout).toContain('1 succeeded, 1 failed');
  expect(first.stdout).toContain('etlcraft retry 1 -e alice');
  expect((await project.cli('why c -e alice')).stdout).toContain('etlcraft retry 1 -e alice');
  expect(existsSync(join(project.root, 'notified'))).toBe(false);
  project.mend('c');
  for (const command of [
    'retry',
    'status',
    'test',
    'debug',
    'sources',
    'pause b',
    'resume b',
    'confirm',
    'mark a --status success --reason x',
    'prune --keep 1d',
    'ls -s result:success',
  ]) {
    const { status, stdout, stderr } = await project.cli(`${command} -e alice`);
    expect(status, command + stdout + stderr).toBe(0);
  }
  expect((await project.spawn('docs -e alice').done).status).toBe(0);
  expect(project.read('.etlcraft/docs.html')).toContain('-e alice');
  expect((await project.json('history -e alice')).runs).toHaveLength(2);
  expect((await project.json('history -e bob')).runs).toEqual([]);
});

test('nothing is late or due in an environment', async () => {
  const project = await pipeline({ transforms: { 'g.a': { schedule: { at: '04:00' }, ready_by: '05:00' } } });
  await project.cli('run -e alice');
  project.clock.set('2026-01-07 12:00');
  expect(await project.json('status -e alice')).toMatchObject({ ok: true, groups: [{ next_tick: null }] });
  expect((await project.cli('status -e alice')).stdout).not.toContain('next tick');
  expect((await project.cli('status')).stdout).toContain('next tick');
});

test.each(['-e=', '-e --dry-run'])('`%s` names no environment, and builds nothing', async (flag) => {
  const project = await pipeline({ transforms: { 'g.a': {} } });
  const { status, stderr } = await project.cli(`run ${flag}`);
  expect([status, stderr]).toEqual([2, expect.stringContaining('as in -e alice')]);
  expect(await schemasOf(project)).toEqual([]);
});
