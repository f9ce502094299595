import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TestProject } from '../support/project.ts';

test('init copies a template that compiles without a warning', async () => {
  const folder = new TestProject();
  expect((await folder.cli(['init', 'my shop'])).stdout).toContain("Next: cd 'my shop' && etlcraft run");
  expect(folder.read('my shop/.gitignore')).toContain('.etlcraft/');
  expect((await folder.cli(['compile', '--strict', '--project-dir', 'my shop'])).status).toBe(0);
});

test('init overwrites nothing, and says what it kept', async () => {
  const folder = new TestProject().write({ 'README.md': 'mine', '.gitignore': 'mine' });
  expect((await folder.cli('init')).stdout).toContain('Kept your .gitignore and README.md');
  expect([folder.read('README.md'), folder.read('.gitignore')]).toEqual(['mine', 'mine']);
});

test.each([
  [{ 'etlcraft.yaml': 'name: mine' }, 'init', 'is a project already'],
  [{ shop: 'a file' }, 'init shop', 'cannot create a project'],
])('init refuses %j', async (files, command, words) => {
  const folder = new TestProject().write(files);
  const { status, stderr } = await folder.cli(command);
  expect([status, stderr]).toEqual([2, expect.stringContaining(words)]);
  expect(readdirSync(folder.root)).toEqual(Object.keys(files));
});

test.each([
  [{ 'a.sql': 'select 1', 'mart/b.SQL': 'from a' }, 'default.a\nmart.b\n'],
  [{ 'transforms/g/a.sql': 'select 1', 'macros/m.sql': '1', 'ci.yml': '' }, 'g.a\n'],
  [{ 'g/a.sql': 'select 1', 'g/a.yml': 'name: b', 'compose.yml': 'x: 1', 'ops/[prod].yaml': '' }, 'g.b\n'],
  [
    {
      'dbt_project.yml': '',
      'models/g/a.sql': 'select 1',
      'models/g/schema.yml': 'x: 1',
      'target/a.sql': '',
    },
    'g.a\n',
  ],
])('in a folder of SQL, init writes only a project file that compiles: %j', async (files, ids) => {
  const folder = new TestProject().write(files);
  const before = readdirSync(folder.root, { recursive: true });
  await folder.cli('init');
  expect(readdirSync(folder.root, { recursive: true }).sort()).toEqual([...before, 'etlcraft.yml'].sort());
  expect(await folder.cli('ls')).toMatchObject({ stdout: ids, stderr: '' });
});
