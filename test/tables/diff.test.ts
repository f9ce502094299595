import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

const SNAPSHOT = { materialize: 'snapshot', unique_key: 'id' };
const [OLD, NEW] = ['select 1 as id, 1 as gone', 'select 1::bigint as id, 1 as extra'];

test('diff says what the next run will do to each stored table', async () => {
  const changes = {
    synced: [SNAPSHOT, { ...SNAPSHOT, on_schema_change: 'sync' }],
    added: [{ materialize: 'incremental' }, { materialize: 'incremental', on_schema_change: 'add_columns' }],
    strict: [SNAPSHOT, SNAPSHOT],
    was_plain: [{ materialize: 'table' }, SNAPSHOT],
    is_plain: [SNAPSHOT, { materialize: 'table' }],
    is_incremental: [SNAPSHOT, { materialize: 'incremental', on_schema_change: 'sync' }],
  };
  const files = (side, sql) =>
    Object.fromEntries(
      Object.entries(changes).flatMap(([name, yamls]) => [
        [`transforms/${name}.sql`, sql],
        [`transforms/${name}.yml`, yamls[side]],
      ]),
    );
  const shop = project(files(0, OLD));
  await shop.cli('compile');
  const { stdout } = await shop.write(files(1, NEW)).cli('diff .etlcraft');
  for (const sentence of [
    'alters main.synced: it adds extra; it drops gone, with all stored values; it widens id.',
    'alters main.added: it adds extra; it keeps gone, as null in new rows.',
    'main.added is incremental, and will refuse values that its old types cannot hold',
    'main.strict is never rebuilt, and will refuse its new columns',
    'main.was_plain lacks the columns of this snapshot',
    'main.is_plain is a snapshot no longer. To save its history, runs will refuse it until you drop or rename the table.',
    'main.is_incremental is a snapshot no longer',
  ])
    expect(stdout).toContain(sentence);
});
