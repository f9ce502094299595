import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_FILES, ProjectFiles } from '../compile/files.ts';
import { Failure, Unavailable } from '../diagnostics/failure.ts';
import { MANIFEST_PATH, writeManifest } from '../manifest/file.ts';
import { Graph } from '../manifest/graph.ts';
import type { Manifest } from '../manifest/types.ts';
import type { Cli } from './cli.ts';
import { InvalidProject, type Loaded, type LoadOptions, load, loadManifest, projectAt } from './load.ts';

/** Like `load`, but if the project does not compile it warns and gives the last manifest that did. */
export function loadOrLastGood(cli: Cli, options: LoadOptions, inMemory?: Loaded): Loaded {
  try {
    return load(cli, options);
  } catch (cause) {
    if (!(cause instanceof Failure)) throw cause;
    const isInvalid = cause instanceof InvalidProject;
    const lastGood = inMemory ?? (isInvalid ? readLastGood(cli) : undefined);
    if (!lastGood) throw cause;
    if (isInvalid) cli.printDiagnostics(cause.diagnostics);
    cli.report('warning', `${cause.message}; going on with the last good manifest`, cause.help);
    return lastGood;
  }
}

function lastGoodPath(cli: Cli): string {
  const { target } = cli.options;
  const name = target === undefined ? 'last-good' : `last-good.${encodeURIComponent(target)}`;
  return join(cli.root, '.etlcraft', `${name}.json`);
}

/** The newer of what a scheduler kept and what `compile` wrote, if it is for this target. */
function readLastGood(cli: Cli): Loaded | undefined {
  const { root } = cli;
  const target = cli.options.target ?? projectAt(cli, root, undefined)?.target.name;
  const paths = target === undefined ? [lastGoodPath(cli)] : [lastGoodPath(cli), join(root, MANIFEST_PATH)];
  const newestFirst = paths.filter(existsSync).sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  for (const path of newestFirst) {
    try {
      const manifest = loadManifest(cli, root, path);
      if ((target ?? manifest.target.name) === manifest.target.name)
        return { root, graph: new Graph(manifest) };
    } catch (cause) {
      if (!(cause instanceof Failure)) throw cause;
    }
  }
  return undefined;
}

function keepAsLastGood(cli: Cli, manifest: Manifest): void {
  try {
    writeManifest(lastGoodPath(cli), manifest);
  } catch (cause) {
    // A project on a read-only disk cannot be edited either.
    if (!(cause instanceof Unavailable)) throw cause;
  }
}

/** The project that `tick` and `scheduler` run: loaded again when its files change, if they compile. */
export class WatchedProject {
  readonly #cli: Cli;
  readonly #options: LoadOptions;
  #loaded: Loaded | undefined;
  #folder: string | undefined;
  #stamp = '';

  constructor(cli: Cli, options: LoadOptions) {
    this.#cli = cli;
    this.#options = options;
  }

  current(): Loaded {
    const cli = this.#cli;
    const before = this.#loaded;
    if (before && this.#stampNow(before.root) === this.#stamp) return before;
    if (this.#options.manifest === undefined) {
      const root = before?.root ?? cli.root;
      this.#folder = projectAt(cli, root, cli.options.target)?.folder ?? this.#folder;
      this.#stamp = this.#stampNow(root);
    } else {
      this.#stamp = this.#stampNow(cli.io.cwd);
    }
    const loaded = loadOrLastGood(cli, this.#options, before);
    this.#loaded = loaded;
    if (loaded === before) return loaded;
    if (before) cli.log('The project has changed, and was loaded again.');
    if (this.#options.manifest === undefined) keepAsLastGood(cli, loaded.graph.manifest);
    return loaded;
  }

  /** Changes whenever a file that is compiled does. */
  #stampNow(root: string): string {
    const { manifest } = this.#options;
    const paths = manifest === undefined ? this.#sourceFiles(root) : [this.#cli.resolve(manifest)];
    const stampOf = (path: string) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return `${path} ${stats?.ctimeMs} ${stats?.size}`;
    };
    return paths.map(stampOf).join('\n');
  }

  #sourceFiles(root: string): string[] {
    const files = new ProjectFiles(root);
    const listed = ['macros', 'seeds', this.#folder ?? 'transforms'].flatMap((folder) => files.list(folder));
    const sources = listed.filter((file) => /\.(sql|ya?ml|csv)$/i.test(file));
    return [...PROJECT_FILES, ...sources].map((file) => join(root, file));
  }
}
