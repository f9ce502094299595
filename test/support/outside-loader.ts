import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { releaseWarehouses } from './open-warehouses.ts';

const SCRIPT = `
  const { DuckDBInstance } = require('@duckdb/node-api');
  const [path, sql] = process.argv.slice(1);
  const open = () => DuckDBInstance.create(path).catch(open);
  open().then(async (instance) => {
    const connection = await instance.connect();
    await connection.run(sql);
    console.log('loaded');
    process.stdin.resume().on('end', () => process.exit());
  });`;

/** Runs SQL from another process as soon as the DuckDB file is free. Gives the function that lets go of the file. */
export async function startLoader(project, sql) {
  releaseWarehouses();
  const loader = spawn(process.execPath, ['-e', SCRIPT, join(project.root, 'warehouse.duckdb'), sql]);
  project.beforeRemoval(() => loader.kill());
  await once(loader.stdout, 'data');
  return () => {
    loader.stdin.end();
    return once(loader, 'exit');
  };
}
