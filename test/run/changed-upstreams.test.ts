import { expect, test } from 'vitest';
import { pipeline } from '../support/pipeline.ts';

/** `report` fails its test on a row that `people` has passed on from a seed. */
async function doubledRow(people = {}) {
  const project = await pipeline({
    transforms: {
      'g.people': { sql: "select n from raw_people where '{{ run_date }}' > ''", ...people },
      'g.middle': { from: ['people'], sql: 'select n from people' },
      'g.report': { sql: 'select n from middle', tests: [{ unique: ['n'] }] },
    },
  });
  return project.write({ 'seeds/raw_people.csv': 'n\n1\n1\n' });
}

test.each([
  ['seeds/raw_people.csv', 'n\n1\n', ''],
  ['transforms/g/people.sql', 'select distinct n from raw_people', ''],
  ['transforms/g/people.sql', 'select distinct n from raw_people', ' -e alice'],
])('a retry names the upstream that succeeded before a change to %s (%j%s)', async (file, mended, flags) => {
  const project = await doubledRow();
  await project.cli(`run${flags}`);
  expect((await project.cli(`retry 1${flags}`)).stderr).not.toContain('warning');

  const { status, stderr } = await project.write({ [file]: mended }).cli(`retry 1${flags}`);
  expect(status).toBe(1);
  expect(stderr).toContain(`leaves out g.people, which succeeded in run 1 before a change to ${file}`);
  const [, advised] = /downstream: etlcraft (.*)/.exec(stderr);
  const repaired = await project.cli(advised.replaceAll("'", ''));
  expect(repaired).toMatchObject({ status: 0, stderr: expect.not.stringContaining('warning') });
});

test('an increment is not taken for a change, nor is what a later run has built', async () => {
  const sql = 'select n from raw_people {{#if is_incremental}}where n > 1{{/if}}';
  const project = await doubledRow({ sql, materialize: 'incremental' });
  await project.cli('run');
  await project.cli('run');
  expect((await project.cli('retry 2')).stderr).not.toContain('leaves out');

  await project.write({ 'seeds/raw_people.csv': 'n\n1\n' }).cli('run -s people middle --full-refresh');
  expect(await project.cli('retry 2')).toMatchObject({
    status: 0,
    stderr: expect.not.stringContaining('leaves out'),
  });
});
