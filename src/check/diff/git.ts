import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../diagnostics/failure.ts';
import { suggest } from '../../diagnostics/suggest.ts';
import { shellWord } from '../../diagnostics/words.ts';
import type { Env } from '../../template/index.ts';

interface Entry {
  isLink: boolean;
  object: string;
  /** From the top of the repository. */
  path: string;
}

const PROJECT_FILE = /\.(sql|ya?ml)$|(^|\/)seeds\/.*\.csv$/is;
const TRANSFORMS_OUTSIDE = /\btransforms["']?\s*:\s*["']?(\.\/)?\.\./;

/** The git repository around a project. It reads objects only, so no hook or filter ever runs. */
export class Repository {
  /** The project's folder from the top of the repository: empty, or ending in a slash. */
  readonly prefix: string;
  readonly #root: string;
  readonly #env: Env;

  /** Undefined if git is not installed, or the folder is in no repository. */
  static around(root: string, env: Env): Repository | undefined {
    const { status, stdout } = spawnSync('git', ['rev-parse', '--show-prefix'], { cwd: root, env });
    return status === 0 ? new Repository(root, env, String(stdout).replace(/\n$/, '')) : undefined;
  }

  private constructor(root: string, env: Env, prefix: string) {
    this.#root = root;
    this.#env = env;
    this.prefix = prefix;
  }

  commitOf(ref: string): string {
    const found = this.#try(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
    if (found.status === 0) return String(found.stdout).trim();
    const branch = ref.replace(/^origin\//, '');
    const refs = String(this.#run(['for-each-ref', '--format=%(refname:short)'])).split('\n');
    const missing = `\`${ref}\` is neither a git ref nor a manifest file`;
    if (refs.includes(`origin/${ref}`)) throw new UsageError(missing, `Did you mean \`origin/${ref}\`?`);
    if (String(this.#run(['rev-parse', '--is-shallow-repository'])).trim() === 'true') {
      const fetch = /^HEAD|[~^]|^[0-9a-f]{7,}$/.test(ref)
        ? '`git fetch --unshallow`'
        : `\`git fetch origin ${shellWord(`${branch}:refs/remotes/origin/${branch}`)}\` and compare with origin/${branch}`;
      throw new UsageError(
        `this clone is shallow and does not have \`${ref}\``,
        `Run ${fetch}. In GitHub Actions, give actions/checkout \`fetch-depth: 0\`.`,
      );
    }
    const help = 'Name a branch, a tag, a commit or a manifest; `git fetch` brings those of the remote.';
    throw new UsageError(missing, suggest(ref, refs, help));
  }

  /** Copies what compiling needs of a commit into an empty folder, and gives the project's place in it. */
  extract(commit: string, folder: string): string {
    const all = this.#entries(commit);
    const inside = all.filter(({ path }) => path.startsWith(this.prefix));
    const hasLinks = inside.some((entry) => entry.isLink);
    const settings = inside.filter(({ path }) => /^etlcraft\.ya?ml$/.test(path.slice(this.prefix.length)));
    const reachesOut =
      hasLinks || this.#contents(settings).some((text) => TRANSFORMS_OUTSIDE.test(`${text}`));
    const wanted = (reachesOut ? all : inside).filter(
      ({ isLink, path }) => isLink || PROJECT_FILE.test(path) || (hasLinks && /\.csv$/i.test(path)),
    );
    // Folders first and links last, so that nothing is ever written through a link.
    wanted.sort((a, b) => Number(a.isLink) - Number(b.isLink));
    const parents = new Set(wanted.map(({ path }) => dirname(path)));
    for (const parent of parents) mkdirSync(join(folder, parent), { recursive: true });
    for (const [index, content] of this.#contents(wanted).entries()) {
      const { isLink, path } = wanted[index] as Entry;
      const destination = join(folder, path);
      if (!isLink) writeFileSync(destination, content);
      else if (!existsSync(destination)) symlinkSync(String(content), destination);
    }
    return join(folder, this.prefix);
  }

  #entries(commit: string): Entry[] {
    const lines = String(this.#run(['ls-tree', '-r', '-z', '--full-tree', commit])).split('\0');
    return lines.flatMap((line) => {
      const [, mode, object = '', path = ''] = /^(\d+) blob (\w+)\t(.+)$/s.exec(line) ?? [];
      if (mode === undefined || path.split(/[/\\]/).includes('..')) return [];
      return { isLink: mode === '120000', object, path };
    });
  }

  #contents(entries: Entry[]): Buffer[] {
    const output = this.#run(['cat-file', '--batch'], entries.map(({ object }) => `${object}\n`).join(''));
    let at = 0;
    return entries.map(({ path }) => {
      const start = output.indexOf('\n', at) + 1;
      const size = Number(output.toString('latin1', at, start).split(' ')[2]);
      if (Number.isNaN(size))
        throw new UsageError(`git does not have the content of ${path}`, 'Fetch the ref without --filter.');
      at = start + size + 1;
      return output.subarray(start, start + size);
    });
  }

  #try(words: string[], input = '') {
    return spawnSync('git', words, { cwd: this.#root, env: this.#env, input, maxBuffer: Infinity });
  }

  #run(words: string[], input?: string): Buffer {
    const { status, stdout, stderr } = this.#try(words, input);
    if (status === 0) return stdout;
    throw new UsageError(`git ${words[0]} failed: ${String(stderr).trim()}`, 'Check it with `git fsck`.');
  }
}
