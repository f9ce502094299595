import { beforeEach, expect, test, vi } from 'vitest';
import * as scripts from '../../src/sql/script.ts';
import { project } from '../support/project.ts';
import { found } from './support.ts';

// No SQL is known whose tables the reader misses, so these tests blind it to one table.
beforeEach(() => {
  const { readScript } = scripts;
  const isSeen = ({ table }) => !table.endsWith('.hidden');
  const blinded = vi.spyOn(scripts, 'readScript').mockImplementation((sql, naming) => {
    const script = readScript(sql, naming);
    const statements = script.statements.map((one) => ({ ...one, mentions: one.mentions.filter(isSeen) }));
    return { ...script, statements, reads: script.reads.filter(isSeen) };
  });
  return () => blinded.mockRestore();
});

test.each([
  ['duckdb', 2],
  ['postgres', 1],
])('in %s, a link that inference missed is a warning until the YAML settles it', async (dialect, line) => {
  const shop = project({
    'etlcraft.yml': { name: 'test', dialect },
    'transforms/hidden.sql': 'select 1 as x',
    'transforms/reader.sql': 'select x\nfrom hidden',
  });
  const result = await shop.json('check');
  expect(result.ok).toBe(true);
  expect(found(result)).toEqual([`unconfirmed-link transforms/reader.sql:${line}`]);
  for (const key of ['reads', 'ignore_reads']) {
    shop.write({ 'transforms/reader.yml': { [key]: ['hidden'] } });
    expect(found(await shop.json('check'))).toEqual([]);
  }
});
