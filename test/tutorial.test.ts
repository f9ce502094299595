// Follows pages of the manual as a reader would, in a shell with the built command.
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { TestProject } from './support/project.ts';

/** Each fenced block, with the last line of prose before it. */
function blocksOf(page: string) {
  const blocks = page.matchAll(/([^\n]*)\n\n```(\w+)\n(.*?)```/gs);
  return [...blocks].map(([, lead, language, text]) => ({ lead, language, text }));
}

function withoutTimes(text: string) {
  return text
    .replace(/\d\d:\d\d:\d\d|(?<=for )[\d-]{10}(?=,)/g, 'TIME')
    .replace(/\b[\d.]+m?s\b/g, 'DURATION');
}

/** A line of three dots stands for any lines. */
function patternOf(shown: string) {
  const escaped = withoutTimes(shown).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`^${escaped.replaceAll('\\.\\.\\.\n', '(.*\n)*')}$`);
}

/** Starts in an empty folder, with `etlcraft` on the PATH and a name for git. */
class Reader {
  commandsCompared = 0;
  #cwd: string;
  #env: Record<string, string>;

  constructor() {
    const { root } = new TestProject().write({
      'bin/etlcraft': `#!/bin/sh\nexec '${process.execPath}' '${inject('etlcraft')}' "$@"\n`,
      '.gitconfig': '[user]\nname = Reader\nemail = reader@example.com\n',
    });
    chmodSync(join(root, 'bin/etlcraft'), 0o755);
    this.#env = { HOME: root, PATH: join(root, 'bin') + delimiter + process.env.PATH };
    this.#cwd = join(root, 'work');
    mkdirSync(this.#cwd);
  }

  follow(page: string) {
    for (const { lead, language, text } of blocksOf(page)) {
      if (language === 'sh') this.type(text);
      else if (language === 'console') this.compare(text);
      else this.save(/Save this as `(.+)`:$/.exec(lead)[1], text);
    }
  }

  save(file: string, text: string) {
    writeFileSync(join(this.#cwd, file), text);
  }

  /** Every command must succeed, and a `cd` lasts. */
  type(commands: string) {
    const { status, stdout } = this.#shell(`${commands}pwd`);
    expect(status, stdout).toBe(0);
    this.#cwd = stdout.trim().split('\n').at(-1);
  }

  /** Each command after a `$` must print the lines under it. */
  compare(transcript: string) {
    for (const [, command, shown] of transcript.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      expect(withoutTimes(this.#shell(command).stdout), command).toMatch(patternOf(shown));
      this.commandsCompared++;
    }
  }

  #shell(script: string) {
    return spawnSync('sh', ['-ec', `exec 2>&1\n${script}`], {
      cwd: this.#cwd,
      env: this.#env,
      encoding: 'utf8',
    });
  }
}

test("the README's SQL gives the output that it shows", () => {
  const [files, transcript] = blocksOf(readFileSync('README.md', 'utf8'));
  const reader = new Reader();
  for (const [, file, sql] of files.text.matchAll(/^-- (\S+)\n((?:.+\n)+)/gm)) reader.save(file, sql);
  reader.compare(transcript.text);
  expect(reader.commandsCompared).toBe(1);
});

test('the tutorial works as written', { timeout: 120_000 }, () => {
  const reader = new Reader();
  reader.follow(readFileSync('docs/tutorial.md', 'utf8'));
  expect(reader.commandsCompared).toBeGreaterThan(15);
});

test("the first section of the environments' guide works as written", () => {
  const reader = new Reader();
  reader.follow(readFileSync('docs/environments.md', 'utf8').split('\n## ')[1]);
  expect(reader.commandsCompared).toBeGreaterThan(3);
});
