// The least that any runner must do: send each statement of a JSON list to DuckDB, on one connection.
import { readFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';

const statements = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const instance = await DuckDBInstance.create('warehouse.duckdb');
const connection = await instance.connect();
let rows = 0;
for (const statement of statements) rows += (await connection.run(statement)).rowsChanged;
connection.closeSync();
instance.closeSync();
console.log(`Wrote ${rows} rows.`);
