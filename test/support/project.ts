import { spawn } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { main } from '../../src/cli/main.ts';
import { systemClock } from '../../src/schedule/clock.ts';
import { openInstance, releaseWarehouses } from './open-warehouses.ts';

/** A throwaway project. A file's content is text, bytes, or an object to be written as YAML. */
export function project(files = {}) {
  return new TestProject().write({ 'etlcraft.yml': 'name: test\n', ...files });
}

/** A throwaway copy of the template, or of another project in this repository. */
export function copyOf(folder = 'project-template') {
  const copy = new TestProject();
  cpSync(folder, copy.root, { recursive: true, filter: (path) => !/\.(etlcraft|duckdb)\b/.test(path) });
  return copy;
}

/** A command that is under way. */
class Running {
  /** Set if it is a process of its own. */
  pid: number | undefined;
  stdout = '';
  stderr = '';
  status: number | null | undefined;
  done: Promise<Running>;
  signal: (name: string) => void;
  #changed: (() => void)[] = [];

  get json() {
    return JSON.parse(this.stdout);
  }

  add(stream, text) {
    this[stream] += text;
    for (const wake of this.#changed.splice(0)) wake();
  }

  end(status) {
    this.status = status;
    this.add('stdout', '');
    return this;
  }

  /** Resolves with the match once the command has printed it. */
  async printed(pattern: RegExp) {
    for (;;) {
      const match = pattern.exec(this.stdout + this.stderr);
      if (match) return match;
      if (this.status !== undefined)
        throw new Error(`ended without ${pattern}:\n${this.stdout}${this.stderr}`);
      await new Promise<void>((wake) => this.#changed.push(wake));
    }
  }
}

export class TestProject {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'etlcraft-')));
  env: Record<string, string | undefined> = { PATH: process.env.PATH };
  clock = systemClock;
  #running: Running[] = [];
  #cleanups: (() => void)[] = [];

  constructor() {
    onTestFinished(async () => {
      for (const cleanup of this.#cleanups) cleanup();
      for (const running of this.#running) {
        if (running.status === undefined) running.signal('SIGKILL');
      }
      await Promise.all(this.#running.map((running) => running.done));
      rmSync(this.root, { recursive: true, force: true });
    });
  }

  /** Lets go of what would keep a command from ending with the test. */
  beforeRemoval(cleanup) {
    this.#cleanups.push(cleanup);
  }

  /** `null` deletes a file. */
  write(files) {
    for (const [file, content] of Object.entries(files)) {
      const path = join(this.root, file);
      if (file.endsWith('.duckdb')) releaseWarehouses();
      mkdirSync(dirname(path), { recursive: true });
      if (content === null) rmSync(path, { recursive: true });
      else
        writeFileSync(
          path,
          typeof content === 'string' || Buffer.isBuffer(content) ? content : stringify(content),
        );
    }
    return this;
  }

  read(file) {
    return readFileSync(join(this.root, file), 'utf8');
  }

  /** Runs a command line in this process. A string is split at spaces. */
  cli(command: string | string[]) {
    return this.start(command).done;
  }

  async json(command: string | string[]) {
    return (await this.cli([...words(command), '--format', 'json'])).json;
  }

  /** Starts a command line in this process, on this project's clock. */
  start(command: string | string[], hooks = {}) {
    const running = new Running();
    const handlers = new Set<(name: string) => void>();
    running.signal = (name) => {
      for (const handler of handlers) handler(name === 'SIGKILL' ? 'SIGINT' : name);
    };
    running.done = main(words(command), {
      cwd: this.root,
      env: this.env,
      clock: this.clock,
      stdout: { write: (text) => running.add('stdout', text) },
      stderr: { write: (text) => running.add('stderr', text) },
      onSignal: (handler) => handlers.add(handler),
      ...hooks,
    }).then((status) => running.end(status));
    this.#running.push(running);
    return running;
  }

  /** Starts the built command as a process of its own. */
  spawn(command: string | string[], env = {}, program = inject('etlcraft')) {
    const running = new Running();
    const keepAgain = releaseWarehouses();
    const child = spawn(process.execPath, [program, ...words(command)], {
      cwd: this.root,
      env: { ...this.env, ...env },
    });
    child.on('exit', keepAgain);
    child.stdout.on('data', (data) => running.add('stdout', data));
    child.stderr.on('data', (data) => running.add('stderr', data));
    running.pid = child.pid;
    running.signal = (name) => child.kill(name);
    running.done = new Promise((resolve) => child.on('close', (status) => resolve(running.end(status))));
    this.#running.push(running);
    return running;
  }

  /** Runs a command as a process, and kills it with SIGKILL at a step around a transform's two commits. */
  async killAt(step, id, command) {
    const now = this.clock === systemClock ? {} : { NOW: String(this.clock.now()) };
    const killed = await this.spawn(command, { KILL_AT: `${step} ${id}`, ...now }, inject('killedAtStep'))
      .done;
    if (killed.status !== null) throw new Error(`${id} never was ${step}:\n${killed.stderr}`);
  }

  /** Runs SQL on the default DuckDB warehouse, and gives the rows of its last statement as arrays. */
  async query(sql) {
    const instance = await openInstance(join(this.root, 'warehouse.duckdb'));
    const connection = await instance.connect();
    try {
      const rows = (await connection.runAndReadAll(sql)).getRowsJS();
      return rows.map((row) => row.map((value) => (typeof value === 'bigint' ? Number(value) : value)));
    } finally {
      connection.closeSync();
      instance.closeSync();
    }
  }
}

function words(command: string | string[]) {
  return typeof command === 'string' ? command.split(' ') : command;
}
