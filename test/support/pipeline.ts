import { inject } from 'vitest';
import { createDatabase } from '../servers/postgres-server.ts';
import { FakeClock } from './clock.ts';
import { TestProject } from './project.ts';

/**
 * A project on a fake clock, described by its graph. A transform's key is `group.name`; it has `from` (the
 * names that it reads) or `sql`, and any keys of its YAML. The audit store is PostgreSQL if the test run has one.
 */
export async function pipeline({ groups = {}, transforms, target = {}, ...settings }) {
  const server = inject('postgresUrl');
  const audit = server && { audit: { type: 'postgres', url: await createDatabase(server) } };
  // The lease outlasts the jumps of the clock.
  const dev = { warehouse: { type: 'duckdb' }, lease_seconds: 86_400, ...audit, ...target };
  const project = new Pipeline().write({ 'etlcraft.yml': { name: 'test', ...settings, targets: { dev } } });
  for (const [name, yaml] of Object.entries(groups)) project.setGroup(name, yaml);
  for (const [id, transform] of Object.entries(transforms)) project.define(id, transform);
  return project;
}

class Pipeline extends TestProject {
  clock = new FakeClock();
  #transforms = new Map();

  setGroup(name, yaml) {
    return this.write({ [`transforms/${name}/_group.yml`]: yaml });
  }

  define(id, { from = [], sql, ...yaml }) {
    const path = `transforms/${id.replace('.', '/')}`;
    const reads = from.map((table) => `\nunion select n from ${table}`).join('');
    this.#transforms.set(id.split('.')[1], { path, sql: sql ?? `select 1 as n${reads}` });
    return this.write({ [`${path}.yml`]: yaml }).mend(id.split('.')[1]);
  }

  mend(name) {
    return this.#rewrite(name, (sql) => sql);
  }

  break(name) {
    return this.#rewrite(name, (sql) => `${sql}\nunion select error('${name} is broken')`);
  }

  /** Makes it succeed with no rows. */
  empty(name) {
    return this.#rewrite(name, (sql) => `${sql}\nlimit 0`);
  }

  #rewrite(name, edit) {
    const { path, sql } = this.#transforms.get(name);
    return this.write({ [`${path}.sql`]: edit(sql) });
  }

  /** Runs a command that makes one run, and gives the status of each transform by name. */
  async statuses(command) {
    return statusesOf(await this.json(command));
  }

  /** Calls `tick` at a time, and gives the runs. */
  async tick(time) {
    this.clock.set(time);
    return (await this.json('tick')).runs;
  }

  /** Starts a command, and resolves when the transform has reached a step. It stays there until `release`. */
  async startHeld(command, name, at = 'started') {
    const reached = deferred();
    const released = deferred();
    const onStep = async (step, id) => {
      if (step !== at || !id.endsWith(`.${name}`)) return;
      reached.resolve();
      await released.promise;
    };
    const running = this.start(`${command} --format json`, { onStep });
    this.beforeRemoval(released.resolve);
    const endedEarly = running.done.then(() => {
      throw new Error(`${name} never was ${at}:\n${running.stderr}`);
    });
    await Promise.race([reached.promise, endedEarly]);
    const release = () => {
      released.resolve();
      return running.done;
    };
    return Object.assign(running, { release });
  }
}

export function statusesOf({ transforms }) {
  return Object.fromEntries(transforms.map(({ id, status }) => [id.split('.')[1], status]));
}

export function resultOf({ transforms }, name) {
  return transforms.find(({ id }) => id.endsWith(`.${name}`));
}

function deferred() {
  let resolve = () => {};
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
