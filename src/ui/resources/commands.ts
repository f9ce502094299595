import { relative } from 'node:path';
import type { Project } from '../../app/project/project.ts';
import type { RunSettings } from '../../audit/schema/records.ts';
import { redact } from '../../diagnostics/redact.ts';
import { shellWord } from '../../diagnostics/words.ts';
import { commandWords, type Remedy, type RemedyCommand } from '../../explain/remedies.ts';
import { toUnit, type Unit } from '../../manifest/graph.ts';
import type { Manifest } from '../../manifest/types.ts';
import { backfillCommand } from '../../run/backfill.ts';
import { looksSecret, secretsOf } from '../../run/commands/secrets.ts';
import type { Action, OfferedCommand, Subject } from '../data/actions.ts';
import type { CommandOptions } from '../data/project.ts';
import type { WhyData } from '../data/unit.ts';

/** What `ui` was given. The port is the one that it took. */
export interface Served {
  port: number;
  host?: string | undefined;
  allowHost?: string[] | undefined;
  actions?: boolean | undefined;
}

/** The commands are run in the project's folder. A command is given only the options that it takes. */
export function commandOptions(
  project: Project,
  manifest: Manifest | undefined,
  served: Served | undefined,
): CommandOptions {
  const { options, manifestPath, root } = project;
  const target = flag('--target', options.target);
  const saved = flag('--manifest', manifestPath && relative(root, manifestPath));
  const usual = target + flag('-e', options.environment) + saved;
  const vars = varFlags(project, manifest);
  const rendering = usual + vars;
  return {
    usual,
    special: {
      compile: target + vars,
      check: target + vars,
      lineage: target + saved + vars,
      run: rendering,
      retry: rendering,
      backfill: rendering,
      ui: (served ? serveFlags(served) : '') + rendering,
    },
  };
}

function flag(name: string, value: string | undefined): string {
  return value === undefined ? '' : ` ${name} ${shellWord(value)}`;
}

function serveFlags({ port, host, allowHost = [], actions }: Served): string {
  const names = allowHost.map((name) => flag('--allow-host', name)).join('');
  return flag('--port', String(port)) + flag('--host', host) + names + (actions ? ' --actions' : '');
}

function varFlags(project: Project, manifest: Manifest | undefined): string {
  const flags = givenVars(project, manifest).map(({ name, value, isSecret }) =>
    // A shell refuses this until the variable is set, where `***` would be taken for the value.
    isSecret ? ` --var "${name}=\${${shellVariable(name)}:?}"` : flag('--var', `${name}=${value}`),
  );
  return flags.join('');
}

/** The values of `--var` that a reader of the page must not see. */
export function secretVars(project: Project, manifest: Manifest | undefined): string[] {
  return givenVars(project, manifest).flatMap(({ value, isSecret }) => (isSecret ? value : []));
}

function givenVars({ options, env, envValues }: Project, manifest: Manifest | undefined) {
  if (!options.var) return [];
  const secrets = new Set([...envValues, ...(manifest ? secretsOf(manifest, env) : [])]);
  return options.var.map((assignment) => {
    const [name = ''] = assignment.split('=');
    const value = assignment.slice(name.length + 1);
    // Until the project compiles, there is no telling which of the environment's values are secrets.
    const isSecret = !manifest || looksSecret(shellVariable(name), value) || redact(value, secrets) !== value;
    return { name, value, isSecret };
  });
}

function shellVariable(name: string): string {
  return name.toUpperCase().replaceAll('-', '_').replace(/^\d/, '_$&');
}

export function offeredRemedy({ advice, commands }: Remedy): WhyData['remedies'][number] {
  return {
    advice,
    commands: commands.map((command) => ({ words: commandWords(command), action: actionOf(command) })),
  };
}

/** What makes up for the dates that a merged run passed over. */
export function offeredBackfill(merged: NonNullable<RunSettings['merged']>): OfferedCommand {
  const { dates, selectors, excluded } = merged;
  const words = backfillCommand(merged);
  const [subject, ...others] = selectors.map(storedSubject);
  const [from, to] = [dates[0], dates.at(-1)];
  if (!subject || !from || !to) return { words, action: undefined };
  const exclude = excluded.length > 0 ? excluded : undefined;
  return { words, action: { kind: 'backfill', subject, others, with: 'downstream', exclude, from, to } };
}

/** A merged run stores each schedule's owner as `group:name+` or `id+`. */
function storedSubject(selector: string): Subject {
  const name = selector.slice(0, -1);
  return name.startsWith('group:') ? toUnit(name) : { kind: 'transform', name };
}

function actionOf(command: RemedyCommand): Action | undefined {
  switch (command.name) {
    case 'run':
      return { kind: 'run', subject: subjectOf(command.unit), with: command.withUpstream && 'upstream' };
    case 'retry': {
      const { run, only, gates } = command;
      // The page's retry selects transforms alone.
      if (only?.kind === 'group') return undefined;
      return { kind: 'retry', run, select: only && [only.name], gates };
    }
    case 'resume':
      return { kind: 'resume', subject: subjectOf(command.unit) };
    case 'confirm':
      return undefined;
  }
}

/** A step of `why` is a unit with much else besides. */
function subjectOf({ kind, name }: Unit): Subject {
  return { kind, name };
}
