import { join } from 'node:path';
import type { Colors } from 'picocolors/types.js';
import { escapeControls } from './controls.ts';
import { type Diagnostic, formatPlace, type Place } from './diagnostic.ts';
import { sideBySide } from './differences.ts';
import { type Kind, whereabouts } from './kinds.ts';
import { readSource } from './source.ts';
import { formatCount } from './words.ts';

/** The text of the line at a place, if it can be had. */
export type LineLookup = (place: Place) => string | undefined;

const EXCERPT_WIDTH = 140;

export function lineLookup(root: string): LineLookup {
  const files = new Map<string, string[]>();
  return ({ file, line }) => {
    if (!files.has(file)) {
      try {
        files.set(file, (readSource(join(root, file)) ?? '').split('\n'));
      } catch {
        files.set(file, []);
      }
    }
    const text = files.get(file)?.[line - 1];
    return text !== undefined && /\.ya?ml$/i.test(file) ? maskSecrets(text) : text;
  };
}

/** Hides what may be a secret in a line of YAML, keeping its columns. */
function maskSecrets(line: string): string {
  const stars = (_: string, before: string, secret: string) => before + '*'.repeat(secret.length);
  return line
    .replace(/(:\/\/[^:/@\s]*:)(\S+)(?=@)/g, stars)
    .replace(/(https?:\/\/[^/\s]+\/)([^\s"']+)/gi, stars)
    .replace(
      /((?:pas+w\w*|web_?hook\w*|heart_?beat|token|secret)["']?\s*[:=]\s*)(?!\s|["']?\{\{)(.+)/gi,
      stars,
    );
}

export function labelOf({ severity, code }: Diagnostic, colors: Colors): string {
  const paint = { error: colors.red, warning: colors.yellow, note: colors.cyan }[severity];
  return paint(`${severity}[${code}]`);
}

/** Stands for all of a kind but the first few, which have been printed. `remedy` mends the whole kind. */
export function printRest(kind: Kind, printed: number, remedy: string | undefined, colors: Colors): string[] {
  const rest = kind.slice(printed);
  const count = `${formatCount(rest.length)} more like these, ${formatCount(kind.length)} in all`;
  return [
    colors.bold(`${labelOf(kind[0], colors)}: ${count}`),
    `  ${colors.dim('-->')} ${whereabouts(rest)}`,
    ...(remedy ? [`  ${colors.bold('help')}: ${remedy}`] : []),
  ];
}

export function printDiagnostic(diagnostic: Diagnostic, lineAt: LineLookup, colors: Colors): string[] {
  const label = labelOf(diagnostic, colors);
  const lines = [colors.bold(`${label}: ${diagnostic.message}`), ...printExcerpt(diagnostic, lineAt, colors)];
  lines.push(...sideBySide(diagnostic).map((line) => `    ${line}`));
  for (const note of diagnostic.notes ?? []) {
    lines.push(`  ${colors.bold('note')}: ${note.message}`, ...printExcerpt(note, lineAt, colors));
  }
  lines.push(`  ${colors.bold('help')}: ${diagnostic.help}`);
  return lines;
}

export function printExcerpt(place: Place, lineAt: LineLookup, colors: Colors): string[] {
  return [`  ${colors.dim('-->')} ${formatPlace(place)}`, ...excerptLines(place, lineAt, colors.dim)];
}

/** The line at a place, and a caret under its column. */
export function excerptLines(place: Place, lineAt: LineLookup, dim = (text: string) => text): string[] {
  const line = lineAt(place);
  if (!line?.trim()) return [];
  const from = line.length > EXCERPT_WIDTH ? Math.max(0, place.column - EXCERPT_WIDTH / 2) : 0;
  const shownUpTo = (end: number) => escapeControls(line.slice(from, end).replaceAll('\t', ' '));
  const column = Math.max(from, place.column - 1);
  const indent = shownUpTo(column).length + Math.max(0, column - line.length);
  const number = String(place.line).padStart(5);
  return [
    `${dim(`${number} |`)} ${shownUpTo(from + EXCERPT_WIDTH)}`,
    `${dim(`${' '.repeat(number.length)} |`)} ${' '.repeat(indent)}^`,
  ];
}
