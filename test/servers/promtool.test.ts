import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { eventfulProject } from '../support/eventful.ts';
import { project } from '../support/project.ts';
import { serve } from '../ui/support.ts';

function promtool(input: string) {
  const { error, status, stdout, stderr } = spawnSync('promtool', ['check', 'metrics'], {
    input,
    encoding: 'utf8',
  });
  if (error)
    throw new Error("No promtool on the PATH. Debian's prometheus package has it.", { cause: error });
  return { status, said: stdout + stderr };
}

const scrape = async (made) => (await (await serve(made)).ask('/metrics')).body;

test('promtool accepts a sample of every gauge', async () => {
  const metrics = await scrape(await eventfulProject());
  const names = (pattern) => new Set([...metrics.matchAll(pattern)].map(([, name]) => name));
  expect(names(/^(etlcraft_\w+)/gm)).toEqual(names(/^# TYPE (\w+)/gm));
  expect(promtool(metrics)).toEqual({ status: 0, said: '' });
  // It does read what it is given.
  expect(promtool(metrics.replace('project="test"', 'project="te"st"')).status).not.toBe(0);
});

test.each([
  ['awkward labels', { 'etlcraft.yml': { name: 'the "old" \\ café' }, 'transforms/a.sql': 'select 1' }],
  ['a project that does not compile', { 'transforms/a.sql': 'select {{ nope }}' }],
])('promtool accepts %s', async (_, files) => {
  const metrics = await scrape(project(files));
  expect(metrics).toContain('etlcraft_project_compiles');
  expect(promtool(metrics)).toEqual({ status: 0, said: '' });
});
