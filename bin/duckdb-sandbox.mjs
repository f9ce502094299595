// The process in which `etlcraft check` gives untrusted SQL to DuckDB. It is a process of its own because
// DuckDB cannot be interrupted, or held to its memory limit, while it folds constants: only killing is sure.
import { createRequire } from 'node:module';

// `import` would first scan each of the package's many files for its exports.
const { DuckDBInstance } = createRequire(import.meta.url)('@duckdb/node-api');

const MOST_BYTES = 2 * 1024 ** 3;

// Exiting would wait for the query that is in the way.
const die = () => process.kill(process.pid, 'SIGKILL');
process.on('disconnect', die);
setInterval(() => process.memoryUsage.rss() > MOST_BYTES && die(), 50);

const instance = await DuckDBInstance.create(':memory:', {
  threads: '1',
  memory_limit: '1GB',
  temp_directory: '',
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  allow_persistent_secrets: 'false',
  enable_external_access: 'false',
});
let connection = await instance.connect();
await connection.run(
  "set errors_as_json = true; set allowed_configs = ['errors_as_json', 'delim_join_as_cte']; set lock_configuration = true",
);

const actions = {
  async run(sql) {
    await connection.run(sql);
  },
  async bind(sql) {
    (await connection.prepare(sql)).destroySync();
  },
  async parse(sql) {
    await connection.extractStatements(sql);
  },
  async rows(sql) {
    return (await connection.runAndReadAll(sql)).getRowsJson();
  },
  try: (sql) => actions.rows(sql),
  async reconnect(sql) {
    connection.closeSync();
    connection = await instance.connect();
    await connection.run(`set errors_as_json = true; ${sql}`);
  },
};

process.on('message', async ({ action, sql }) => {
  try {
    process.send({ rows: await actions[action](sql) });
  } catch (cause) {
    process.send({ error: String(cause?.message ?? cause) });
  }
});
process.send({});
