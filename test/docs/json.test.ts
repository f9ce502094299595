import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { program } from './command-line.ts';
import { codeBlocksOf, codeIn, proseOf, rowsWith } from './markdown.ts';

const PAGE = 'docs/json.md';
const ROWS = rowsWith('Command', proseOf(PAGE));
const RUN = codeBlocksOf(PAGE).find(({ text }) => text.includes('"revision"'));

function fieldsOf(command: string): Set<string> {
  const cell = ROWS.find((row) => codeIn(row.Command).includes(command))?.Fields;
  return new Set(cell?.startsWith('[A run]') ? Object.keys(JSON.parse(RUN?.text ?? '')) : codeIn(cell));
}

test('every command has a row', () => {
  const listed = ROWS.flatMap((row) => codeIn(row.Command)).filter((code) => !code.includes(' '));
  const names = program().commands.map((command) => command.name());
  expect(listed.sort()).toEqual(names.sort());
});

// Left out are those that serve until they are stopped, or need a live run, a dbt project or the built page.
const LINES = [
  ...['init other', 'compile', 'ls', 'check', 'diff .etlcraft/manifest.json', 'graph', 'lineage orders.id'],
  ...['run', 'test', 'show orders', 'sources', 'debug', 'compare -e alice', 'clean', 'retry -s orders'],
  ...[
    'plan',
    'tick',
    'pause orders',
    'resume orders',
    'backfill -s orders --from 2026-01-01 --to 2026-01-01',
  ],
  ...['status', 'why orders', 'history', 'freshness', 'prune --keep 90d', 'confirm'],
  'mark orders --status success --reason test',
];

test('each command prints the fields of its row', async () => {
  const shop = project({
    'transforms/orders.sql': 'select 1 as id',
    'transforms/orders.yml': { materialize: 'incremental', unique_key: 'id' },
  });
  for (const line of LINES) {
    const [command = ''] = line.split(' ');
    expect.soft(new Set(Object.keys(await shop.json(line))), line).toEqual(fieldsOf(command));
  }
});
