import { relative } from 'node:path';
import type { Project } from '../../app/project/project.ts';
import { type Assignment, assignmentsIn } from '../../app/project/vars.ts';
import type { RunSettings } from '../../audit/schema/records.ts';
import { shellWord } from '../../diagnostics/words.ts';
import { commandWords, type Remedy, type RemedyCommand } from '../../explain/remedies.ts';
import { toUnit, type Unit } from '../../manifest/graph.ts';
import type { Manifest } from '../../manifest/types.ts';
import { backfillCommand } from '../../run/backfill.ts';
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
  const vars = varFlags(project, manifest, served);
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

function varFlags(project: Project, manifest: Manifest | undefined, served: Served | undefined): string {
  const given = assignmentsIn(project.options.var);
  // A file may be published. And until the project compiles, there is no telling which values are secrets.
  const withheld = served && manifest ? project.secretVars(given, manifest) : given;
  return given
    .map((each) =>
      withheld.includes(each) ? placeholderFor(each) : flag('--var', `${each.name}=${each.text}`),
    )
    .join('');
}

/**
 * A shell refuses this until the variable is set, where `***` would be taken for the value. Without the prefix,
 * `user` or `path` would get a value that every shell has.
 */
function placeholderFor({ name }: Assignment): string {
  return ` --var "${name}=\${VAR_${name.toUpperCase().replaceAll('-', '_')}:?}"`;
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
