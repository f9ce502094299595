// Makes a long history out of one run, in an audit store on SQLite or PostgreSQL.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { generate } from './cases.mjs';
import { layeredGraph } from './projects.mjs';

/** The layered project, and a group `gated` that has a gate on its first group. */
export function gatedProject(count) {
  const cwd = generate(count, 'plain');
  mkdirSync(join(cwd, 'transforms/gated'), { recursive: true });
  writeFileSync(join(cwd, 'transforms/gated/_group.yml'), `depends_on: [${layeredGraph(count)[0].group}]\n`);
  writeFileSync(join(cwd, 'transforms/gated/report.sql'), 'select 1 as one\n');
  return cwd;
}

export function sqliteStore(cwd) {
  const file = new Sqlite(join(cwd, '.etlcraft/dev.db'));
  return {
    execute: (text) => file.exec(text),
    columnsOf: (table) => file.pragma(`table_info(${table})`).map(({ name }) => name),
    close: () => file.close(),
  };
}

export async function postgresStore(url) {
  const client = new pg.Client({ connectionString: url, options: '-c search_path=etlcraft_audit' });
  await client.connect();
  return {
    execute: (text) => client.query(text),
    columnsOf: async (table) =>
      (await client.query(`select * from ${table} limit 0`)).fields.map(({ name }) => name),
    async close() {
      // As autovacuum would have, over the years.
      await client.query('vacuum analyze');
      await client.end();
    },
  };
}

/** Adds copies of run 1, each of which has judged and consumed itself as run 1 did. */
export async function repeatFirstRun(store, runs) {
  async function copy(table, key, changed, generated) {
    const columns = (await store.columnsOf(table)).filter((name) => name !== generated);
    await store.execute(`
      with recursive copies (n) as (select 2 union all select n + 1 from copies where n < ${runs})
      insert into ${table} (${columns})
      select ${columns.map((name) => changed[name] ?? name)} from copies cross join ${table} where ${key} = 1`);
  }
  await copy('runs', 'id', { id: 'n' });
  await copy('unit_runs', 'run', {
    run: 'n',
    result_order: 'result_order + (n - 1) * (select sequence from scopes)',
  });
  await copy('attempts', 'run', { run: 'n', id: "n || '_' || id" });
  await copy('gate_decisions', 'run', { run: 'n' }, 'id');
  await copy('consumptions', 'run', { run: 'n', upstream_run: 'n' });
  await store.execute(`update scopes set sequence = sequence * ${runs}`);
}
