// The process in which `etlcraft check` gives untrusted SQL to PostgreSQL. PGlite is PostgreSQL as WebAssembly: its
// files are in memory, and it can start no program. It ignores `statement_timeout`, so only killing stops it.
import { readFileSync } from 'node:fs';
import Module from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { PGlite, protocol } from '@electric-sql/pglite';

// PGlite holds this thread for as long as a statement takes, so another watches the memory and the parent.
const WATCHDOG = `setInterval(() => {
  if (process.memoryUsage.rss() > 2 * 1024 ** 3 || process.ppid !== ${process.ppid})
    process.kill(process.pid, 'SIGKILL');
}, 50)`;
const SETTINGS = ['wal_level=minimal', 'max_wal_senders=0', 'max_wal_size=32MB', 'shared_buffers=32MB'];
const TWO_STATEMENTS = 'cannot insert multiple commands into a prepared statement';

const die = () => process.kill(process.pid, 'SIGKILL');
process.on('disconnect', die);
new Worker(WATCHDOG, { eval: true });

// V8 would spend longer optimizing PGlite than a check takes. This keeps that for code that is a hundred times busier.
setFlagsFromString('--wasm-tiering-budget=200000000');

const read = (path) => readFileSync(new URL(path, import.meta.url));
const version = JSON.parse(read('../package.json')).dependencies['@electric-sql/pglite'];
const database = await PGlite.create({
  loadDataDir: new Blob([read(`data/pglite-${version}.tgz`)], { type: 'application/gzip' }),
  startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ['-c', setting])],
});
// Its only way to a socket is a package that it would load on first use.
Module.prototype.require = (name) => {
  throw new Error(`${name} is not available`);
};

// PGlite hides a crash, such as a stack overflow, and cannot be trusted after one.
const step = database.Module._PostgresMainLoopOnce;
database.Module._PostgresMainLoopOnce = () => {
  try {
    step();
  } catch (cause) {
    if (cause instanceof RangeError || cause instanceof WebAssembly.RuntimeError) die();
    throw cause;
  }
};

const { serialize } = protocol;

/** Gives the rows as text, or throws PostgreSQL's error. */
async function exchange(...requests) {
  const { messages } = await database.execProtocol(Buffer.concat(requests), { syncToFs: false });
  // It also drops a statement that it cannot carry out, such as COPY TO PROGRAM, with neither result nor error.
  if (!messages.some(({ name }) => /Complete$|^emptyQuery$/.test(name))) die();
  return messages.filter(({ name }) => name === 'dataRow').map(({ fields }) => fields);
}

const rows = (sql) => exchange(serialize.query(sql));
const bind = (sql) => exchange(serialize.parse({ text: sql }), serialize.sync());

const actions = {
  rows,
  try: rows,
  bind,
  async run(sql) {
    await rows(sql);
  },
  /** Two statements are refused after they are parsed, and before any name in them is looked up. */
  async parse(sql) {
    const first = 'select;';
    await bind(first + sql).catch((cause) => {
      if (cause.message === TWO_STATEMENTS) return;
      cause.position &&= cause.position - first.length;
      throw cause;
    });
  },
  async reconnect(sql) {
    for (const statement of ['rollback', 'discard all', sql]) await rows(statement);
  },
};

process.on('message', async ({ action, sql }) => {
  try {
    process.send({ rows: await actions[action](sql) });
  } catch ({ code, message, position, routine, hint }) {
    process.send({ error: JSON.stringify({ code, message, position, routine, hint }) });
  }
});
process.send({});
