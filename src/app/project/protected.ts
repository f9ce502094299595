import { UsageError } from '../../diagnostics/failure.ts';
import type { Setup } from '../../manifest/types.ts';
import type { Project } from './project.ts';

export class WrongTargetName extends UsageError {}

/** The name that a person must type before a change. Undefined if there is no need. */
export function nameToConfirm({ target, environment }: Setup): string | undefined {
  return target.protected && !environment ? target.name : undefined;
}

/**
 * Call it before a person's command changes a target's tables or records. `action` completes "about to", as does
 * "run 3 transforms". Throws unless the target is unprotected, an environment takes the change, or it is confirmed.
 */
export async function confirmWrite(
  { options, host }: Pick<Project, 'options' | 'host'>,
  setup: Setup,
  action: string,
): Promise<void> {
  const name = nameToConfirm(setup);
  if (name === undefined || options.yes) return;
  if (!host.ask) {
    throw new UsageError(
      `the target ${name} is protected, and this would ${action} there`,
      'Add --yes if you mean that, or -e NAME to work in an environment.',
    );
  }
  const answer = await host.ask(
    `About to ${action} on the protected target ${name}. Type its name to go on: `,
  );
  if (answer.trim() === name) return;
  throw new WrongTargetName(
    `that is not the name of the target ${name}, so nothing was changed`,
    'Type the name exactly.',
  );
}
