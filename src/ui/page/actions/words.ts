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
  return `${VERBS[action.kind]} ${'run' in action ? `run ${action.run}` : describeUnit(action.subject)}`;
}
