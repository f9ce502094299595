import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyOf } from '../support/project.ts';
import { manifestOf, projectOf, testDiagnostics } from './support.ts';

const MANIFEST = '.etlcraft/manifest.json';

test.each([
  ['Windows line ends', (text) => text.replaceAll('\n', '\r\n')],
  ['old Mac line ends', (text) => text.replaceAll('\n', '\r')],
  ['a byte order mark', (text) => `\uFEFF${text}`],
])('SQL and YAML with %s give the same manifest', async (_, save) => {
  const subject = copyOf();
  await subject.cli('compile');
  const clean = subject.read(MANIFEST);
  const files = readdirSync(subject.root, { recursive: true }).filter((file) => /\.(sql|yml)$/.test(file));
  subject.write(Object.fromEntries(files.map((file) => [file, save(subject.read(file))])));
  expect((await subject.write({ [MANIFEST]: null }).cli('compile')).status).toBe(0);
  expect(subject.read(MANIFEST)).toBe(clean);
});

test('extensions and stems in any case, and names in any script', async () => {
  const { transforms } = await manifestOf({
    'Sales/Orders.SQL': 'select 1',
    'Sales/orders.YAML': 'tags: found',
    'Sales/_Group.YML': 'retries: 1',
    'Sales/größe 2.sql': 'SELECT\u00a0*\u00a0FROM\tORDERS;\n\n',
    'Sales/._Orders.SQL': '\0',
    'Sales/Orders.SQL~': '(',
  });
  expect(transforms).toMatchObject({
    'Sales.Orders': { writes: ['main.orders'], tags: ['found'], retries: 1 },
    'Sales.größe 2': { reads: ['main.orders'], writes: ['main."größe 2"'] },
  });
});

test('a name with an accent is the same however the file system spells it', async () => {
  const { transforms } = await manifestOf({ 'cafe\u0301.sql': 'select 1', 'b.sql': 'from caf\u00e9' });
  expect(transforms['default.b'].dependencies).toMatchObject([{ transform: 'default.caf\u00e9' }]);
});

test('YAML may be empty, or use a document marker, anchors and merges', async () => {
  const { transforms } = await manifestOf({
    '_group.yml': '# nothing yet\n',
    'a.sql': 'select 1',
    'a.yml': '---\ntests:\n  - &warn { unique: a, severity: warn }\n  - { <<: *warn, unique: b }\n',
  });
  expect(transforms['default.a'].tests[1]).toMatchObject({ columns: ['b'], severity: 'warn' });
});

const TEXT = 'select 1\n-- café';

// biome-ignore format: one case a line
testDiagnostics('error', [
  ['UTF-16', { 'a.sql': Buffer.from(`\uFEFF${TEXT}`, 'utf16le') }, 'unreadable-file a.sql:1:1', 'encoding UTF-8'],
  ['UTF-16 without a mark', { 'a.sql': Buffer.from('select 1', 'utf16le') }, 'invalid-sql a.sql:1:2', 'UTF-16'],
  ['YAML in UTF-16 without a mark', { 'a.sql': 'select 1', 'a.yml': Buffer.from('tags: a', 'utf16le') }, 'invalid-config a.yml:1:2', 'UTF-16'],
  ['Windows-1252', { 'a.sql': Buffer.from(TEXT, 'latin1') }, 'unreadable-file a.sql:1:1', 'encoding UTF-8'],
  ['a position after a mark and Windows line ends', { 'a.sql': '\uFEFFselect\r\n\r\n (' }, 'invalid-sql a.sql:3:2', 'never closed'],
  ['a key in capitals', { 'a.sql': 'select 1', 'a.yml': 'Tags: a' }, 'invalid-config a.yml:1:1', 'Did you mean `tags`?'],
  ['a no-break space in YAML', { 'a.sql': 'select 1', 'a.yml': 'schedule:\n\u00a0 at: "04:00"' }, 'invalid-config a.yml:2:1', 'no-break space'],
  ['a merge conflict', { 'a.sql': 'select 1', 'a.yml': '<<<<<<< HEAD\ntags: a\n=======\n' }, 'invalid-config a.yml:1:1', 'not valid YAML'],
]);

test('symbolic links are followed, a loop ends, and a broken one is reported', async () => {
  const subject = projectOf({ 'g/a.sql': 'select 1' }).write({ 'shared/b.sql': 'select 1' });
  const link = (target, path) => symlinkSync(target, join(subject.root, 'transforms', path));
  link('../shared', 'h');
  link('..', 'g/loop');
  link('self', 'self');
  expect((await subject.cli('ls')).stdout).toBe('g.a\nh.b\n');
  link('gone.sql', 'c.sql');
  expect((await subject.cli('ls')).stderr).toContain('cannot read transforms/c.sql');
});
