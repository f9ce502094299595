// Holds the import to what dbt really did with fixtures/dbt/project. The fixture's README says how that was recorded.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readTables, writeTables } from '../../scripts/duckdb-tables.mjs';
import { FakeClock } from '../support/clock.ts';
import { copyOf, TestProject } from '../support/project.ts';

const fixture = (file) => readFileSync(join('fixtures/dbt', file), 'utf8');
const recorded = (file) => JSON.parse(fixture(`recorded/${file}`));
const FIRST_DAY = recorded('first-day.json');
const SECOND_DAY = recorded('second-day.json');
const BY_HAND = ['main.first_cities', 'main.forecast', 'main.masked_customers'];
const EPHEMERAL = 'main.priced_orders';
const RUN = 'run --exclude tag:by_hand';

async function imported({ bothForms = true } = {}) {
  const dbt = copyOf('fixtures/dbt/project').write({
    'target/manifest.json': fixture('recorded/manifest.json'),
    'full.json': fixture('recorded/full-refresh-manifest.json'),
  });
  cpSync(join(dbt.root, 'packages'), join(dbt.root, 'dbt_packages'), { recursive: true });
  const bakery = new TestProject();
  bakery.env.BAKERY_BRANCH = 'branch-from-the-environment';
  bakery.clock = new FakeClock();
  const second = bothForms ? ['--full-refresh-manifest', 'full.json'] : [];
  const report = await dbt.json(['import', 'dbt', '.', '--output', bakery.root, ...second]);
  return { bakery, report, database: join(bakery.root, 'warehouse.duckdb') };
}

/** The import, over the tables that dbt built, and later than the times in its snapshots. */
async function importedOver(tables) {
  const result = await imported();
  await writeTables(result.database, tables);
  const afterRecording = Date.parse(recorded('manifest.json').metadata.generated_at) + 3_600_000;
  result.bakery.clock.advance(afterRecording - result.bakery.clock.now());
  return result;
}

const namesOf = (entries) => entries.flatMap(({ node }) => node?.split('.')[2] ?? []).sort();

async function succeed(bakery, command) {
  const { status, stdout, stderr } = await bakery.cli(command);
  expect(status, stdout + stderr).toBe(0);
}

/** What must be equal: all but how a view is spelled, and the clock's times in the snapshot that has no `updated_at`. */
function comparable(tables) {
  const kept = Object.entries(tables).filter(([name]) => ![...BY_HAND, EPHEMERAL].includes(name));
  const result = Object.fromEntries(kept.map(([name, table]) => [name, { ...table, view: 'view' in table }]));
  const history = result['main_history.customer_history'];
  history.rows = history.rows.map(([id, name, city, ...times]) => [id, name, city, times.map(Boolean)]);
  return result;
}

test('on an empty warehouse, it builds the tables, types and rows that dbt built', async () => {
  const { bakery, database } = await imported();
  await bakery.query(fixture('first-day.sql'));
  bakery.clock.set('2026-01-06 00:00');
  await succeed(bakery, RUN);
  expect(comparable(await readTables(database))).toEqual(comparable(FIRST_DAY));
});

test("over dbt's first day, incremental tables and snapshots go on to dbt's second", async () => {
  const { bakery, database } = await importedOver(FIRST_DAY);
  await bakery.query(fixture('second-day.sql'));
  await succeed(bakery, RUN);
  expect(comparable(await readTables(database))).toEqual(comparable(SECOND_DAY));
});

test("in an environment, compare finds dbt's tables the same, but for what a hook appends", async () => {
  const { bakery, database } = await importedOver(SECOND_DAY);
  const before = await readTables(database);
  await succeed(bakery, `${RUN} -e trial`);
  const { stdout } = await bakery.cli('compare -e trial');
  const differing = stdout.match(/^\w+\.\w+(?=: (?!the same))/gm);
  expect(differing.sort()).toEqual([EPHEMERAL, 'main_marts.builds']);
  expect(stdout).toContain('history.order_history: the same; 8 rows');
  expect(await readTables(database)).toMatchObject(before);
});

test('the data tests pass, warn and fail as they did in dbt', async () => {
  const { bakery } = await importedOver(SECOND_DAY);
  // How a failure is called here, where it does not carry dbt's name for the test.
  const dbtNames = {
    'unique(customer_id)': 'unique_stg_customers_customer_id',
    'not_null(city)': 'not_null_stg_customers_city',
    'not_null(region)': 'not_null_customers_region',
    'accepted_values(status)': 'accepted_values_stg_orders_status__placed__baked__returned',
    'relationships(': 'relationships_stg_orders_customer_id__customer_id__ref_stg_customers_',
    'Every penny': 'totals_agree',
    accepted_values_orders_weekday: 'accepted_values_orders_weekday__Mon__Tue__Wed__Thu__Fri__Sat',
  };
  const { secondDay, faults } = recorded('tests.json');
  const statuses = async () => {
    const found = Object.fromEntries(Object.keys(faults).map((name) => [name, 'pass']));
    const { transforms } = await bakery.json('test');
    for (const { test: label, severity, error } of transforms.flatMap(({ failures }) => failures)) {
      expect(error).toBeUndefined();
      const known = Object.keys(dbtNames).find((part) => label.includes(part));
      const name = dbtNames[known] ?? Object.keys(faults).find((each) => label.includes(each)) ?? label;
      if (found[name] !== 'fail') found[name] = severity === 'warn' ? 'warn' : 'fail';
    }
    return found;
  };
  expect(await statuses()).toEqual(secondDay);
  await bakery.query(fixture('faults.sql'));
  expect(await statuses()).toEqual(faults);
});

test("with the sources' columns pasted in, check passes both unit tests", async () => {
  const { bakery } = await importedOver(FIRST_DAY);
  const settings = parse(bakery.read('etlcraft.yml'));
  const { sources } = parse((await bakery.cli('sources')).stdout);
  bakery.write({ 'etlcraft.yml': { ...settings, sources } });
  const result = await bakery.json('check');
  expect(result).toMatchObject({ ok: true, unit_tests: { passed: 2, failed: 0, not_run: [] } });
});

test("what is left for a person fails, and leaves dbt's table as it is", async () => {
  const { bakery, report, database } = await importedOver(FIRST_DAY);
  expect(namesOf(report.needs_person)).toEqual(['first_cities', 'forecast', 'masked_customers']);
  await bakery.query(fixture('second-day.sql'));
  const { transforms } = await bakery.json('run -s tag:by_hand');
  expect(transforms.map(({ status }) => status)).toEqual(['failed', 'failed', 'failed']);
  const tables = await readTables(database);
  for (const name of ['main.first_cities', 'main.forecast']) expect(tables[name]).toEqual(FIRST_DAY[name]);
});

test('without the second manifest, only the incremental model with a macro is left as well', async () => {
  const { report } = await imported({ bothForms: false });
  expect(namesOf(report.needs_person)).toEqual([
    'first_cities',
    'forecast',
    'latest_orders',
    'masked_customers',
  ]);
});

test("the report has every model, what is frozen or left out, and dbt's links", async () => {
  const { report } = await imported();
  const entries = [report.translated, report.expanded, report.needs_person, report.notes].flat();
  const models = Object.keys(recorded('manifest.json').nodes).filter((id) => !/^(test|operation)\./.test(id));
  expect(entries.map(({ node }) => node)).toEqual(
    expect.arrayContaining([...models, 'model.bakery.retired', 'exposure.bakery.morning_dashboard']),
  );
  expect(namesOf(report.expanded.filter(({ frozen }) => frozen))).toEqual(['orders', 'status_counts']);
  expect(report).toMatchObject({ compiles: true, links: { added: 0, only_here: 0 } });
});

test('git is told to ignore what it does in the template', async () => {
  const { bakery } = await imported();
  expect(bakery.read('.gitignore')).toBe(readFileSync('project-template/_gitignore', 'utf8'));
});

test("neither the profile's secret nor a value of env_var is written, and comments and layout stay", async () => {
  const { bakery, report } = await imported();
  expect(fixture('recorded/manifest.json')).toMatch(/salt-from-the-environment/);
  const files = readdirSync(bakery.root, { recursive: true, withFileTypes: true }).filter((file) =>
    file.isFile(),
  );
  const written = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
  expect(written.join() + JSON.stringify(report)).not.toMatch(/from-the-environment|a-password/);
  expect(bakery.read('transforms/staging/stg_customers.sql')).toBe(`-- One row for each customer.
select
    id as customer_id,
    name,   -- as typed at the till
    city,
    -- The till has no flag for this.
    city = {{ literal vars.home_city }} as is_local
from raw.customers
`);
});
