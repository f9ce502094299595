import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { type Compiled, compile } from '../../compile/index.ts';
import { PROJECT_FILES } from '../../compile/load/files.ts';
import { readManifest } from '../../compile/saved-manifest.ts';
import { formatPlace } from '../../diagnostics/diagnostic.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { plural } from '../../diagnostics/words.ts';
import { MANIFEST_PATH } from '../../manifest/file.ts';
import type { Manifest, Vars } from '../../manifest/types.ts';
import { type Env, recording, redact } from '../../template/index.ts';
import { Repository } from './git.ts';

interface BaseOptions {
  /** The project's folder, and the one that a manifest's path starts from. */
  root: string;
  cwd: string;
  /** The project as it is now. A git ref is compiled for the same target. */
  head: Manifest;
  vars: Vars;
  env: Env;
}

const MOST_ERRORS_QUOTED = 3;

/** The project to compare with: a manifest, a folder that holds one, or a git ref. */
export function readBase(ref: string, options: BaseOptions): Manifest {
  const path = resolve(options.cwd, ref);
  const file = manifestNamed(ref, options.cwd);
  if (file !== undefined) return readManifest(file, options.env);
  if (ref.endsWith('.json'))
    throw new UsageError(`there is no manifest ${path}`, `\`etlcraft compile\` writes ${MANIFEST_PATH}.`);
  const repository = Repository.around(options.root, options.env);
  if (!repository) {
    throw new UsageError(
      `\`${ref}\` is no manifest file, and git finds no repository at ${options.root}`,
      'Check that `git status` works there, or give a manifest that `etlcraft compile` wrote.',
    );
  }
  const commit = repository.commitOf(ref);
  const folder = mkdtempSync(join(tmpdir(), 'etlcraft-base-'));
  try {
    return compileBase(ref, repository.extract(commit, folder), options);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function manifestNamed(ref: string, cwd: string): string | undefined {
  const path = resolve(cwd, ref);
  const isFile = (file: string) => existsSync(file) && statSync(file).isFile();
  return ref === '' ? undefined : [path, join(path, 'manifest.json')].find(isFile);
}

/**
 * Lends `work` a folder with the base's seed files. A manifest holds only their digests, so it gets those that
 * have not changed since.
 */
export async function withSeedsOf<T>(
  base: Manifest,
  ref: string,
  { root, cwd, env, head }: Omit<BaseOptions, 'vars'>,
  work: (root: string) => Promise<T>,
): Promise<T> {
  const seeds = Object.values(base.seeds);
  const digests = new Map(Object.values(head.seeds).map(({ file, digest }) => [file, digest]));
  const unchanged = seeds.filter(({ file, digest }) => digest !== undefined && digests.get(file) === digest);
  if (unchanged.length === seeds.length) return work(root);
  const folder = mkdtempSync(join(tmpdir(), 'etlcraft-base-'));
  try {
    const repository = manifestNamed(ref, cwd) === undefined ? Repository.around(root, env) : undefined;
    if (repository) return await work(repository.extract(repository.commitOf(ref), folder));
    for (const { file } of unchanged) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      copyFileSync(join(root, file), join(folder, file));
    }
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function compileBase(ref: string, root: string, { head, vars, env }: BaseOptions): Manifest {
  // The change that adds the project adds every transform.
  if (!PROJECT_FILES.some((name) => existsSync(join(root, name))))
    return { ...head, seeds: {}, groups: {}, transforms: {} };
  const secrets = new Set<string>();
  let compiled: Compiled;
  try {
    compiled = compile({ root, target: head.target.name, vars, env: recording(env, secrets) });
  } catch (cause) {
    if (!(cause instanceof UsageError)) throw cause;
    throw new UsageError(`at ${ref}, ${cause.message}`, 'Name a target that both sides have with --target.');
  }
  if (compiled.manifest) return compiled.manifest;
  const errors = compiled.diagnostics.filter(({ severity }) => severity === 'error');
  const quoted = errors
    .slice(0, MOST_ERRORS_QUOTED)
    .map((found) => `  ${formatPlace(found)}: ${redact(found.message, secrets)}`);
  throw new UsageError(
    [`the project does not compile at ${ref}: ${plural(errors.length, 'error')}`, ...quoted].join('\n'),
    'Compare with a commit that compiles, or with a saved manifest. If this change mends it, `etlcraft check` is enough.',
  );
}
