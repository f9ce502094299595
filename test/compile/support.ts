import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

const AT_ROOT = /^(etlcraft\.|macros\/|seeds\/)/;

/** A project whose files lie under `transforms/`, but for the project file, macros and seeds. */
export function projectOf(files) {
  const placed = Object.entries(files).map(([file, content]) => [
    AT_ROOT.test(file) ? file : `transforms/${file}`,
    content,
  ]);
  return project(Object.fromEntries(placed));
}

/** The project file, with these lines after its name. */
export function settings(lines) {
  return { 'etlcraft.yml': `name: test\n${lines}\n` };
}

/** `code file:line:column`, without the leading `transforms/`. */
export function located({ code, file, line, column }) {
  return `${code ? `${code} ` : ''}${file.replace(/^transforms\//, '')}:${line}:${column}`;
}

export async function manifestOf(files, flags = []) {
  const subject = projectOf(files);
  const { diagnostics } = await subject.json(['compile', ...flags]);
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  return JSON.parse(subject.read('.etlcraft/manifest.json'));
}

/** Each case is a name, files, all the diagnostics that they give, and what the first one says. */
export function testDiagnostics(severity, cases) {
  test.each(cases)('%s', async (_, files, expected, words) => {
    const { status, json } = await projectOf(files).cli('compile --format json');
    expect(json.diagnostics.map(located)).toEqual([expected].flat());
    const [first] = json.diagnostics;
    expect([first.severity, status, json.ok]).toEqual(
      severity === 'error' ? ['error', 2, false] : ['warning', 0, true],
    );
    expect(first.help).toMatch(/\w/);
    expect(`${first.message}\n${first.help}`).toMatch(words);
  });
}

/** Each case is a name, and files that compile without a warning. */
export function testClean(cases) {
  test.each(cases)('%s', async (_, files) => {
    expect(await projectOf(files).json('compile --strict')).toEqual({ ok: true, diagnostics: [] });
  });
}
