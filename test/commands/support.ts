import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { project } from '../support/project.ts';

const DUCKDB = createRequire(import.meta.url).resolve('@duckdb/node-api');

/** A project whose only transform, `g.load`, is this command. */
export function withCommand(command, settings = {}, files = {}) {
  return project({ 'transforms/g/load.yml': { command, ...settings }, ...files });
}

export function node(script) {
  return [process.execPath, '-e', script];
}

/** A command that opens the DuckDB file itself, runs the SQL, and then the script. */
export function loader(sql, afterwards = '') {
  return node(`require(${JSON.stringify(DUCKDB)}).DuckDBInstance.create('warehouse.duckdb').then(async (file) => {
    await (await file.connect()).run(${JSON.stringify(sql)}); ${afterwards} })`);
}

/** A zombie has ended, although nothing has collected it. */
export function isAlive(pid) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export function leadsGroup(pid) {
  const [, group] = /\) \S \d+ (\d+)/.exec(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  return Number(group) === pid;
}

export const statuses = ({ transforms }) =>
  Object.fromEntries(transforms.map(({ id, status }) => [id, status]));
