// Preloaded into a command: adds up the time that it spends in SQLite, and prints it as it exits.
const Sqlite = require('better-sqlite3');

let total = 0;

function time(prototype, names) {
  for (const name of names) {
    const original = prototype[name];
    prototype[name] = function (...args) {
      const started = performance.now();
      const result = original.apply(this, args);
      total += performance.now() - started;
      return result;
    };
  }
}

time(Object.getPrototypeOf(new Sqlite(':memory:').prepare('select 1')), ['all', 'get', 'run']);
time(Sqlite.prototype, ['prepare', 'exec']);
process.on('exit', () => console.error(`query time: ${total}`));
