import { listed } from '../../../diagnostics/words.ts';
import type { Action } from '../../data/actions.ts';
import { describeUnit } from '../units.ts';

const VERBS: Record<Action['kind'], string> = {
  run: 'Run',
  retry: 'Retry',
  backfill: 'Backfill',
  cancel: 'Cancel',
  pause: 'Pause',
  resume: 'Resume',
};

/** For a button. A bare "Cancel" would read as a way out of the dialog. */
export function verbOf({ kind }: Action): string {
  return kind === 'cancel' ? 'Cancel run' : VERBS[kind];
}

/** Such as "Retry run 3". */
export function headingOf(action: Action): string {
  if ('run' in action) return `${VERBS[action.kind]} run ${action.run}`;
  const together = action.kind === 'run' && action.with ? ` with its ${action.with}` : '';
  const others = ('others' in action && action.others) || [];
  return `${VERBS[action.kind]} ${listed([action.subject, ...others].map(describeUnit), 3)}${together}`;
}
