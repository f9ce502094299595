import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, inject, test } from 'vitest';
import { pipeline } from '../support/pipeline.ts';

async function withOneRun() {
  const project = await pipeline({ transforms: { 'g.log': { materialize: 'incremental' } } });
  await project.cli('run');
  return { project, store: join(project.root, '.etlcraft/dev.db') };
}

test.each([
  ['no database', (path) => writeFileSync(path, 'notes '.repeat(1000)), /damaged/],
  ['cut short', (path) => writeFileSync(path, readFileSync(path).subarray(0, 10_000)), /damaged/],
  [
    'from a newer version',
    (path) => new Sqlite(path).exec('update store set version = 999').close(),
    /version 999[\s\S]*Upgrade/,
  ],
])('a store that is %s gives exit status 3, and is left as it was', async (_, damage, message) => {
  const { project, store } = await withOneRun();
  damage(store);
  const before = readFileSync(store);
  for (const command of ['run', 'history', 'tick', 'prune --keep 1d'])
    expect(await project.cli(command)).toMatchObject({ status: 3, stderr: expect.stringMatching(message) });
  expect(readFileSync(store).equals(before)).toBe(true);
  expect(await project.query('from log')).toEqual([[1]]);
});

// A limit on the size of files refuses writes as a full disk does.
test.each([8, 64, 128])(
  'with room for %i blocks, a run gives exit status 3 and loses nothing',
  async (blocks) => {
    const { project } = await withOneRun();
    const command = [
      '-c',
      `trap '' XFSZ; ulimit -f ${blocks}; exec "$@"`,
      'sh',
      process.execPath,
      inject('etlcraft'),
      'run',
    ];
    const { status, stderr } = spawnSync('sh', command, { cwd: project.root, encoding: 'utf8' });
    expect([status, stderr]).toEqual([3, expect.stringContaining('free space')]);
    await project.cli('retry');
    const { runs } = await project.json('history');
    expect(runs.map((run) => run.status)).toEqual(runs.map(() => 'success'));
    expect(await project.query('select count(*) from log')).toEqual([[runs.length]]);
  },
);
