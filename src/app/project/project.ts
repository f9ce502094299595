import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import type { Actor } from '../../audit/queries/scheduling/interventions.ts';
import { type Compiled, compile } from '../../compile/index.ts';
import { findRoot, ProjectFiles } from '../../compile/load/files.ts';
import { readProject } from '../../compile/load/project.ts';
import { readManifest } from '../../compile/saved-manifest.ts';
import { type Diagnostic, reworded, withoutNotes } from '../../diagnostics/diagnostic.ts';
import { LocatedErrors, UsageError } from '../../diagnostics/failure.ts';
import { redact } from '../../diagnostics/redact.ts';
import { plural, shellWord } from '../../diagnostics/words.ts';
import { type Environment, environmentNamed } from '../../manifest/environment.ts';
import { Graph } from '../../manifest/graph.ts';
import { withSecretsOf } from '../../manifest/secrets.ts';
import type { Manifest, Setup, Target, Vars } from '../../manifest/types.ts';
import { assertSameTables } from '../../prepare/saved-templates.ts';
import { secretsOf } from '../../run/commands/secrets.ts';
import type { RuntimeOptions } from '../../run/options.ts';
import type { Clock } from '../../schedule/clock.ts';
import { type Env, recording } from '../../template/index.ts';
import type { Context } from '../context.ts';
import type { SharedRuntimes } from '../shared-runtimes.ts';
import { defaultEnvironment, inEnvironment } from './environment.ts';
import { type Assignment, isSecretVar, parseVars, spellingsOf } from './vars.ts';

/** All that a use case knows of the process around it. */
export interface Host extends Pick<RuntimeOptions, 'onStep'> {
  cwd: string;
  env: Env;
  clock: Clock;
  /** Makes relative paths inside SQL resolve from a folder. The library leaves it out. */
  chdir?(folder: string): void;
  /** Puts a question to the person at the terminal. Left out if there is none. */
  ask?: ((question: string) => Promise<string>) | undefined;
  /** Has effect only before Node first uses the pool. */
  sizeThreadPool?(threads: number): void;
  /** Who is asking, if that is not the user of the process. */
  actor?: string | undefined;
  /** Set if use cases may overlap. */
  runtimes?: SharedRuntimes | undefined;
}

export interface ProjectOptions {
  /** The project, or a folder inside it. */
  projectDir?: string | undefined;
  target?: string | undefined;
  /** Replaces the target's `environment`. */
  environment?: string | undefined;
  /** Goes ahead on a protected target without asking. */
  yes?: boolean | undefined;
  /** A file to use instead of compiling. */
  manifest?: string | undefined;
  vars?: Vars | undefined;
  /** Variables as `name=value`. A backfill records them as they were typed. */
  var?: string[] | undefined;
}

/** Which project, target and variables a use case works on. Nothing is read until it is asked for. */
export class Project {
  readonly host: Host;
  readonly options: ProjectOptions;
  /** What compiling took from the environment. It can be part of a table's name, and so of any message. */
  readonly envValues = new Set<string>();
  readonly hideEnv = (text: string): string => redact(text, this.envValues);
  #root: string | undefined;

  constructor(host: Host, options: ProjectOptions) {
    this.host = host;
    this.options = options;
  }

  get env(): Env {
    return this.host.env;
  }

  get clock(): Clock {
    return this.host.clock;
  }

  get vars(): Vars {
    return { ...parseVars(this.options.var), ...this.options.vars };
  }

  /** It reads the target's settings each time. What `load` and `loadSetup` give has the same. */
  get environment(): Environment | undefined {
    const path = this.manifestPath;
    return this.#environmentOf((path === undefined ? this.settings() : this.readManifest(path))?.target);
  }

  #environmentOf(target: Target | undefined): Environment | undefined {
    const { environment } = this.options;
    if (environment !== undefined) return environmentNamed(environment);
    return target && defaultEnvironment(target, this.env);
  }

  /** A target's setup or manifest as this command uses it: in the environment, if there is one. */
  withEnvironment<T extends Setup>(setup: T): T {
    const environment = this.#environmentOf(setup.target);
    return environment ? inEnvironment(setup, environment) : setup;
  }

  get manifestPath(): string | undefined {
    return this.options.manifest === undefined ? undefined : this.resolve(this.options.manifest);
  }

  /** The folder that the project's relative paths start from. A manifest needs no etlcraft.yml in it. */
  get root(): string {
    if (this.#root !== undefined) return this.#root;
    const folder = this.resolve(this.options.projectDir ?? '.');
    if (!existsSync(folder)) throw new UsageError(`there is no folder ${folder}`, 'Check --project-dir.');
    this.#root = findRoot(folder) ?? (this.manifestPath === undefined ? undefined : folder);
    if (this.#root !== undefined) return this.#root;
    throw new UsageError(
      `there is no etlcraft.yml in ${folder} or any folder above it`,
      'Go to a project, name one with --project-dir, or start one with `etlcraft init`.',
    );
  }

  now(): number {
    return this.clock.now();
  }

  /** A path that the user gave. */
  resolve(path: string): string {
    return resolve(this.host.cwd, path);
  }

  /** A command to suggest, for the same project, target, environment and manifest. */
  command(words: string): string {
    const { projectDir, target, environment, manifest } = this.options;
    const common = { '--project-dir': projectDir, '--target': target };
    const given = words === 'compile' ? common : { ...common, '-e': environment, '--manifest': manifest };
    const flags = Object.entries(given).flatMap(([flag, value]) =>
      value === undefined ? [] : `${flag} ${shellWord(value)}`,
    );
    return ['etlcraft', words, ...flags].join(' ');
  }

  /** Who is stepping in, for the record. */
  actor(note?: string): Actor {
    const user = this.env.USER ?? this.env.USERNAME ?? 'someone';
    return { actor: this.host.actor ?? `${user}@${hostname()}`, note };
  }

  /** Those that look like secrets. Without a manifest, less is known of the environment's. */
  secretVars(assignments: Assignment[], manifest: Manifest | undefined): Assignment[] {
    if (assignments.length === 0) return [];
    const secrets = new Set([...this.envValues, ...(manifest ? secretsOf(manifest, this.env) : [])]);
    return assignments.filter((assignment) => isSecretVar(assignment, secrets));
  }

  /** From now on, `hideEnv` masks their values too. */
  hideVars(assignments: Assignment[]): void {
    for (const value of assignments.flatMap(spellingsOf)) this.envValues.add(value);
  }

  /** In memory. */
  compile(vars = this.vars, target = this.options.target): Compiled {
    const compiled = compile({ root: this.root, target, vars, env: recording(this.env, this.envValues) });
    return { ...compiled, diagnostics: compiled.diagnostics.map((each) => reworded(each, this.hideEnv)) };
  }

  /** Compiles and emits the warnings, or reads the manifest that was named. */
  load(context: Context, vars = this.vars): Graph {
    return new Graph(this.withEnvironment(this.#loadManifest(context, vars)));
  }

  /** Like `load`, for what uses no warehouse and so needs no environment. */
  loadTarget(context: Context): Graph {
    return new Graph(this.#loadManifest(context, this.vars));
  }

  #loadManifest({ emit }: Context, vars: Vars): Manifest {
    if (this.manifestPath !== undefined) {
      const manifest = this.readManifest(this.manifestPath);
      assertSameTables(manifest, vars, this.env);
      return manifest;
    }
    const { manifest, diagnostics } = this.compile(vars);
    if (!manifest) throw new InvalidProject(diagnostics);
    // Notes are for `compile` and `check`, and would be noise before every other command.
    emit({ type: 'diagnostics', diagnostics: withoutNotes(diagnostics) });
    return manifest;
  }

  /** Needs only etlcraft.yml, so that the records stay in reach while the SQL does not compile. */
  loadSetup(context: Context): Setup {
    const settings = this.manifestPath === undefined ? this.settings() : undefined;
    if (!settings) return this.load(context, {}).manifest;
    const { name, dialect, timezone, target } = settings;
    return this.withEnvironment({ project: name, dialect, timezone, target });
  }

  /** A manifest holds no secrets, so they are taken from etlcraft.yml if that is at hand. */
  readManifest(path: string): Manifest {
    const manifest = readManifest(path, this.env);
    const { name } = manifest.target;
    if ((this.options.target ?? name) !== name) {
      const help = `Run \`${this.command('compile')}\` for one.`;
      throw new UsageError(`${path} was compiled for the target ${name}, not ${this.options.target}`, help);
    }
    const settings = this.settings(name);
    if (!settings) return manifest;
    // A manifest that is older than these two safeguards must not get round them.
    const { protected: isProtected, environment } = settings.target;
    const safeguards = {
      ...(isProtected && { protected: true }),
      ...(environment !== undefined && { environment }),
    };
    return { ...manifest, target: { ...withSecretsOf(manifest.target, settings.target), ...safeguards } };
  }

  /** etlcraft.yml alone, if it is there and valid. */
  settings(target = this.options.target) {
    const files = new ProjectFiles(this.root, this.env);
    try {
      return readProject(files, target, this.env);
    } catch (cause) {
      if (cause instanceof UsageError) return undefined;
      throw cause;
    }
  }
}

export class InvalidProject extends LocatedErrors {
  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics, `the project does not compile: ${countDiagnostics(diagnostics)}`);
  }
}

export function diagnosticsOf(failure: unknown): Diagnostic[] {
  return failure instanceof LocatedErrors ? failure.diagnostics : [];
}

export function countDiagnostics(diagnostics: Diagnostic[]): string {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  return `${plural(errors, 'error')}, ${plural(withoutNotes(diagnostics).length - errors, 'warning')}`;
}
