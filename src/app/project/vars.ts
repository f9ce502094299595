import { YamlError } from '../../compile/load/yaml/document.ts';
import { parseYaml } from '../../compile/load/yaml/syntax.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import { redact } from '../../diagnostics/redact.ts';
import type { Vars } from '../../manifest/types.ts';
import { looksSecret } from '../../run/commands/secrets.ts';

const ASSIGNMENT = /^([\w-]+)=(.*)$/s;

/** One `--var`, as it was typed. */
export interface Assignment {
  name: string;
  text: string;
}

export function parseVars(assignments: string[] = []): Vars {
  const entries = assignments.map((assignment) => {
    const [, name, text = ''] = ASSIGNMENT.exec(assignment) ?? [];
    if (name === undefined) throw new UsageError('--var takes name=value', 'For example: --var region=emea');
    return [name, parseVar(text)];
  });
  return Object.fromEntries(entries);
}

/** Those words of a command line that have the form `name=value`. */
export function assignmentsIn(words: string[] = []): Assignment[] {
  return words.flatMap((word) => {
    const [, name, text = ''] = ASSIGNMENT.exec(word) ?? [];
    return name === undefined ? [] : { name, text };
  });
}

/** A guess, by its name or because it holds one of the known secrets. */
export function isSecretVar({ name, text }: Assignment, secrets: ReadonlySet<string>): boolean {
  return looksSecret(name.replaceAll('-', '_'), text) || redact(text, secrets) !== text;
}

/** Its value as it was typed, and as a template renders it or the items of its list. */
export function spellingsOf({ text }: Assignment): string[] {
  return [text, ...[parseVar(text)].flat().map(String)];
}

/** What YAML would refuse, cut short or reshape, such as `a # b` or `a: b`, is meant as it was typed. */
function parseVar(text: string): unknown {
  if (text === '' || /(^|\s)[#*&!%|>]/.test(text.replace(/(['"]).*\1/s, ''))) return text;
  try {
    const { value } = parseYaml(text, true);
    return typeof value === 'object' && value !== null && !text.startsWith('[') ? text : value;
  } catch (cause) {
    if (cause instanceof YamlError) return text;
    throw cause;
  }
}
